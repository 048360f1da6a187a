-- Set for a job that only takes the profile of this row, on request. It has no part in its comparison's verdict.
alter table jobs add column profiled_row jsonb;

-- A row's profile. One with neither `functions` nor `note` is awaited: while its job is open, or until `due_at`.
create table profiles (
    comparison_id bigint not null references comparisons on delete cascade,
    job_id bigint not null references jobs on delete cascade,
    suite text not null,
    benchmark text not null,
    due_at timestamptz,
    functions jsonb,
    note text,
    -- JSON, compressed with gzip. It is removed with the job's log.
    stacks bytea
);
create index profiles_of_comparison on profiles (comparison_id);
create index profiles_of_job on profiles (job_id);

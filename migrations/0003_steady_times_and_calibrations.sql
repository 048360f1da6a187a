alter table results add column details jsonb not null default '{}';

-- Like raw_values and pairs: the times without the waits for a core, where those were judged.
alter table samples add column steady_values double precision[] not null default '{}';
alter table samples add column steady_pairs integer[] not null default '{}';

-- The rows that a running job has decided. Its report replaces them.
create table early_verdicts (
    job_id bigint not null references jobs on delete cascade,
    attempt integer not null,
    position bigint not null,
    verdict jsonb not null,
    primary key (job_id, attempt, position)
);

create table calibrations (
    runner text not null,
    measured_at timestamptz not null,
    testbed text not null,
    -- Null where it held none.
    threshold text,
    primary key (runner, measured_at)
);

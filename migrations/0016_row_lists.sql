-- The rows of a large comparison, in their usual order. They are kept in parts, so that a page reads only those that
-- it shows. A list never changes. One that has been replaced stays for a while, since a download may be reading it.
create table row_lists (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories on delete cascade,
    -- Null for two commits that were judged on request.
    comparison_id bigint references comparisons on delete cascade,
    -- The list of uploads takes the place of upload_verdicts. That of jobs is derived from verdicts.
    source text not null check (source in ('uploads', 'jobs', 'request')),
    -- The jobs or the runs that it was made from.
    inputs text not null,
    suites jsonb not null,
    tally jsonb not null,
    -- Null while it is its comparison's present list.
    expires_at timestamptz
);
create index row_lists_of_comparison on row_lists (comparison_id);
create index row_lists_expiring on row_lists (expires_at) where expires_at is not null;

create table row_parts (
    list_id bigint not null references row_lists on delete cascade,
    part integer not null,
    -- The rows' names and files in lower case, so that a search can pass over the other parts.
    names text not null,
    -- Gzip, of one line of JSON for each row.
    rows bytea not null,
    primary key (list_id, part)
);
alter table row_parts alter rows set storage external;

-- The jobs whose verdicts count. A rerun is a new comparison, so earlier ones of the same commits are read too.
create function judged_jobs(comparison bigint) returns setof jobs language sql stable as $$
    select j.* from comparisons c join comparisons e on (e.repository_id, e.head_sha) = (c.repository_id, c.head_sha)
        and (e.id = c.id or e.id < c.id and e.base_sha = c.base_sha
             and (e.pull_request_id = c.pull_request_id or e.is_merge_group and c.is_merge_group))
    join jobs j on j.comparison_id = e.id
    where c.id = comparison and j.summary is not null
$$;

-- Each part but the last holds 1,000 benchmarks.
create function benchmark_count(run bigint) returns bigint language sql stable as $$
    select coalesce((select 1000 * part::bigint + jsonb_array_length(benchmarks) from run_benchmarks
                     where run_id = run order by part desc limit 1), 0)
$$;

-- Each batch of new series asks for these.
create index series_set_aside on series (repository_id, suite) where standing <> 'active';

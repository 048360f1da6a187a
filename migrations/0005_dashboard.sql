-- A run's list of benchmarks, in parts. As documents they compress, and are stored in one step.
create table run_benchmarks (
    run_id bigint not null references runs on delete cascade,
    part integer not null,
    benchmarks jsonb not null,
    primary key (run_id, part)
);
insert into run_benchmarks
select run_id, position / 1000, jsonb_agg(jsonb_build_object(
    'name', benchmark, 'file', file, 'outcome', outcome, 'variant', variant, 'method', method, 'details', details
) order by position)
from results group by 1, 2;
drop table results;

-- Checking these two keys would be most of the time of an upload. A trigger keeps the cascade.
alter table samples drop constraint samples_run_id_fkey, drop constraint samples_series_id_fkey;
-- Null stands for an empty list, and takes no room.
alter table samples alter raw_values drop not null, alter pairs drop not null,
    alter steady_values drop not null, alter steady_pairs drop not null;
create function delete_samples() returns trigger language plpgsql as $$
begin
    delete from samples where run_id = old.id;
    return null;
end $$;
create trigger delete_samples after delete on runs for each row execute function delete_samples();

-- Time was always gated, also before the column was.
update samples set gated = true where not gated and series_id in (select id from series where metric = 'time');

alter table series add column standing text not null default 'active' check (standing in ('active', 'ignored', 'archived'));
create index series_by_name on series (repository_id, md5(benchmark));

-- Set where someone chose both commits. The base is then base_hint_sha.
alter table comparisons add column requested text check (requested in ('request', 'backfill'));
create index comparisons_in_order on comparisons (repository_id, id);
create index comparisons_of_base on comparisons (repository_id, base_sha);
create index runs_in_order on runs (repository_id, id);

-- Each run with what its job or its upload says of it.
create view placed_runs as
select r.id, r.repository_id, r.sha, r.testbed_id, r.side, r.job_id, r.created_at, r.problem,
    coalesce(r.suite, j.suite) as suite,
    coalesce(r.branch, case r.side when 'head' then c.head_branch else c.base_branch end) as branch,
    coalesce(r.pull_request, p.number) as pull_request,
    c.id as comparison_id, c.base_sha, c.requested
from runs r left join jobs j on j.id = r.job_id
left join comparisons c on c.id = j.comparison_id left join pull_requests p on p.id = c.pull_request_id;

-- A job's head over its base, for each series: the links of a chain.
create table ratios (
    run_id bigint not null references runs on delete cascade,
    series_id bigint not null,
    factor double precision not null,
    -- Half the interval, as a logarithm.
    error double precision not null,
    -- Null for a metric that gets no verdict.
    is_change boolean,
    primary key (run_id, series_id)
);
create function record_ratios(job bigint) returns void language sql as $$
    insert into ratios
    select h.id, s.id,
        case when v.speedup between 1e-100 and 1e100 then power(v.speedup, case s.better when 'lower' then -1 else 1 end)
             else head.median / base.median end,
        case when v.low > 0 and v.high >= v.low then (ln(v.high) - ln(v.low)) / 2 else 0 end,
        case when head.gated or s.metric = 'time' or v.status is not null
             then coalesce(v.status in ('regression', 'improvement'), false) end
    from placed_runs h join runs b on b.job_id = h.job_id and b.side = 'base'
    join samples head on head.run_id = h.id join series s on s.id = head.series_id
    join samples base on base.run_id = b.id and base.series_id = s.id
    left join (
        select verdict ->> 'name' as name, verdict ->> 'metric' as metric, verdict ->> 'status' as status,
            (verdict ->> 'speedup')::float8 as speedup,
            (verdict #>> '{interval,0}')::float8 as low, (verdict #>> '{interval,1}')::float8 as high
        from verdicts where job_id = job) v on (v.name, v.metric) = (s.benchmark, s.metric)
    where h.job_id = job and h.side = 'head' and h.pull_request is null
        and head.median between 1e-100 and 1e100 and base.median between 1e-100 and 1e100
    on conflict do nothing
$$;
select record_ratios(id) from jobs;

-- A survey derives all below from git and the runs, but for the decisions on steps.
alter table repositories add column default_branch text;
alter table repositories add column surveyed_at timestamptz;

create table refs (
    repository_id bigint not null references repositories on delete cascade,
    name text not null,
    is_tag boolean not null,
    sha text not null,
    -- On the default branch: the number of first parents before it.
    position integer,
    primary key (repository_id, name)
);

-- One suite on one testbed.
create table streams (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories on delete cascade,
    testbed_id bigint not null references testbeds,
    suite text not null,
    in_git_order boolean not null default false,
    newest_commit_at timestamptz,
    -- The position from which its trends and steps are out of date.
    stale_from integer,
    unique (repository_id, testbed_id, suite)
);

create table stream_runs (
    stream_id bigint not null references streams on delete cascade,
    position integer not null,
    run_id bigint not null,
    sha text not null,
    committed_at timestamptz not null,
    -- These two are set for a job's head.
    base_position integer,
    comparison_id bigint,
    -- What has changed in the system or the packages.
    note text,
    primary key (stream_id, position, run_id)
);
create index stream_runs_in_time on stream_runs (stream_id, committed_at) include (position);

create table trends (
    series_id bigint primary key references series on delete cascade,
    stream_id bigint not null references streams on delete cascade,
    gated boolean not null,
    recent_values double precision[] not null,
    recent_positions integer[] not null,
    speedup double precision,
    is_clear boolean not null,
    drift double precision,
    drift_commits integer,
    -- The largest is listed first.
    weight double precision not null
-- Each row is rewritten for each commit. With room on its page, that needs no vacuum.
) with (fillfactor = 40);
create index trends_of_stream on trends (stream_id);

create table steps (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories on delete cascade,
    series_id bigint not null references series on delete cascade,
    position integer not null,
    sha text not null,
    committed_at timestamptz not null,
    value_before double precision not null,
    value_after double precision not null,
    -- Its page, under the repository's path.
    comparison text not null,
    decision text not null default 'open' check (decision in ('open', 'confirmed', 'dismissed')),
    unique (series_id, sha)
);
create index steps_in_order on steps (repository_id, decision, committed_at, position, id);

alter table tasks alter column comparison_id drop not null;
alter table tasks add column repository_id bigint references repositories on delete cascade;
-- Lowest first.
alter table tasks add column priority smallint not null default 0;
insert into tasks (kind, repository_id, key) select 'survey', id, id::text from repositories;

create table repositories (
    id bigint generated always as identity primary key,
    name text not null,
    clone_url text not null,
    public boolean not null,
    -- Serves for commits that have no photofinish.toml.
    fallback_config text,
    created_at timestamptz not null default now()
);
-- GitHub ignores case in names.
create unique index repositories_name on repositories (lower(name));

create table deliveries (
    guid text primary key,
    repository_id bigint not null references repositories on delete cascade,
    event text not null,
    payload bytea not null,
    received_at timestamptz not null default now()
);

create table pull_requests (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories on delete cascade,
    number integer not null,
    title text not null,
    author text,
    closed boolean not null,
    -- By GitHub's clock. It tells a late delivery from a new one.
    updated_at timestamptz,
    unique (repository_id, number)
);

create table commits (
    repository_id bigint not null references repositories on delete cascade,
    sha text not null,
    parents text[] not null,
    author text not null,
    committed_at timestamptz not null,
    subject text not null,
    primary key (repository_id, sha)
);

-- One head of a pull request, or one push to the default branch. A pull request's newest is its current one.
create table comparisons (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories on delete cascade,
    pull_request_id bigint references pull_requests on delete cascade,
    head_sha text not null,
    head_branch text,
    base_branch text,
    -- What the delivery said: the head before this one, and the base branch's commit.
    previous_sha text,
    base_hint_sha text,
    -- Set by planning, as are the next two.
    base_sha text,
    threshold text,
    commit_shas text[] not null default '{}',
    -- 'running' is never stored: it is 'queued' with a job that has started.
    state text not null check (state in ('queued', 'awaiting_approval', 'done', 'failed', 'cancelled')),
    message text,
    -- Copied from the verdicts when the last job ends, so that lists need not read them.
    gate text,
    headline text,
    display text,
    created_at timestamptz not null default now(),
    finished_at timestamptz
);
create index comparisons_of_pull_request on comparisons (pull_request_id, id);
create index comparisons_of_head on comparisons (repository_id, head_sha);

create table jobs (
    id bigint generated always as identity primary key,
    comparison_id bigint not null references comparisons on delete cascade,
    suite text not null,
    plan jsonb not null,
    needs text[] not null,
    -- Lowest first.
    priority smallint not null,
    state text not null check (state in ('queued', 'running', 'done', 'failed', 'cancelled')),
    attempt integer not null default 0,
    lost_leases integer not null default 0,
    runner text,
    lease_expires_at timestamptz,
    progress jsonb,
    summary jsonb,
    created_at timestamptz not null default now(),
    started_at timestamptz,
    finished_at timestamptz
);
create index jobs_of_comparison on jobs (comparison_id);
create index jobs_queued on jobs (priority, id) where state = 'queued';
create index jobs_running on jobs (lease_expires_at) where state = 'running';

create table job_logs (
    job_id bigint not null references jobs on delete cascade,
    attempt integer not null,
    byte_offset bigint not null,
    text text not null,
    primary key (job_id, attempt, byte_offset)
);

create table testbeds (
    id bigint generated always as identity primary key,
    cpu text not null,
    cores integer not null,
    unique (cpu, cores)
);

-- One side of one job.
create table runs (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories on delete cascade,
    job_id bigint not null references jobs on delete cascade,
    side text not null check (side in ('base', 'head')),
    sha text not null,
    testbed_id bigint not null references testbeds,
    system text not null,
    packages jsonb not null,
    problem jsonb,
    created_at timestamptz not null default now(),
    unique (job_id, side)
);
create index runs_of_commit on runs (repository_id, sha);

-- What became of one benchmark in one run.
create table results (
    run_id bigint not null references runs on delete cascade,
    position integer not null,
    benchmark text not null,
    file text,
    outcome jsonb not null,
    primary key (run_id, position)
);

-- The values that belong on one chart.
create table series (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories on delete cascade,
    testbed_id bigint not null references testbeds,
    suite text not null,
    benchmark text not null,
    metric text not null,
    unit text not null,
    better text not null check (better in ('lower', 'higher'))
);
-- A whole name can be too long for an index entry.
create unique index series_key on series (repository_id, testbed_id, suite, md5(benchmark), metric, unit, better);

create table samples (
    run_id bigint not null references runs on delete cascade,
    series_id bigint not null references series on delete cascade,
    median double precision,
    -- The two arrays run in parallel: each raw value, and the number of its pair.
    raw_values double precision[] not null,
    pairs integer[] not null,
    primary key (run_id, series_id)
);
create index samples_of_series on samples (series_id);

-- A comparison's rows as they were judged and published, in the API's JSON form.
create table verdicts (
    job_id bigint not null references jobs on delete cascade,
    position integer not null,
    verdict jsonb not null,
    primary key (job_id, position)
);

-- The server's own background work: planning, and the outbox of statuses.
create table tasks (
    kind text not null,
    comparison_id bigint not null references comparisons on delete cascade,
    -- Tasks with one key are one task: asking again while it runs makes it run once more.
    key text not null,
    generation bigint not null default 1,
    attempts integer not null default 0,
    run_at timestamptz not null default now(),
    leased_until timestamptz,
    last_error text,
    primary key (kind, key)
);

create table sessions (
    token_hash bytea primary key,
    expires_at timestamptz not null
);

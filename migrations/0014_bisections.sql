create table bisections (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories on delete cascade,
    -- The suite's settings, and the commands for a commit that has none of its own.
    plan jsonb not null,
    sought text not null check (sought in ('regression', 'improvement')),
    -- From the good commit to the bad one.
    commits text[] not null,
    bad_sha text not null,
    benchmarks text[] not null,
    pull_request integer,
    -- Someone has asked for it, so it does not wait for the daily budget.
    is_requested boolean not null,
    state text not null default 'queued' check (state in ('queued', 'running', 'done', 'failed', 'cancelled')),
    message text,
    created_at timestamptz not null default now()
);
create index bisections_of_commit on bisections (repository_id, bad_sha);
create index bisections_open on bisections (repository_id) where state in ('queued', 'running');

-- A bisection's comparisons and a chain's tie-downs are stored as requests, and measure one suite.
alter table comparisons
    add column only_suite text,
    add column bisection_id bigint references bisections on delete cascade,
    add column only_benchmarks text[],
    add column wants_profiles boolean not null default true;
create index comparisons_of_one_suite on comparisons (repository_id, id) where only_suite is not null;
create index comparisons_of_bisection on comparisons (bisection_id) where bisection_id is not null;

create table findings (
    bisection_id bigint not null references bisections on delete cascade,
    position integer not null,
    is_gradual boolean not null,
    base_sha text not null,
    sha text not null,
    commits integer not null,
    or_one_of text[] not null,
    comparison_id bigint not null,
    benchmarks jsonb not null,
    -- The commit that holds much of a gradual change, and its figure.
    part_sha text,
    part_display text,
    primary key (bisection_id, position)
);

alter table steps
    -- The commit that the old level was last measured on, and how many follow it up to `sha`, if git knows.
    add column previous_sha text,
    add column commits integer,
    -- The range that a bisection searches. It is wider where the step's place is an estimate.
    add column search_from text,
    add column search_to text,
    -- The later step that has undone this one.
    add column recovered_sha text,
    add column bisection_id bigint references bisections on delete set null,
    add column is_told boolean not null default false;
create index steps_of_bisection on steps (bisection_id) where bisection_id is not null;
-- What people confirmed before there were notices is no news.
update steps set is_told = true where decision = 'confirmed';

alter table trends
    add column is_dismissed boolean not null default false,
    add column value_before double precision,
    add column value_after double precision,
    -- Why the newest measured commit has no value.
    add column absence text;
-- Counts the decisions on its steps, so that one which is made during an analysis leaves the stream stale.
alter table streams add column revision bigint not null default 0;
-- The next indexing analyses every stream again, which fills these in.
update streams set stale_from = 0;
insert into tasks (kind, repository_id, key) select 'survey', id, id::text from repositories on conflict do nothing;

-- Set where an import has given the subject. What git says replaces it.
alter table commits add column is_imported boolean not null default false;

create table notices (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories on delete cascade,
    -- For a recovery: the notice of its regression.
    regression_id bigint unique references notices on delete cascade,
    sha text not null,
    content jsonb not null,
    -- It names the commit, or the few that hide it.
    is_exact boolean not null default false,
    -- Where its steps were, as `[{"series_id": 1, "first": 5, "last": 9}]`. The steps themselves can be replaced.
    places jsonb not null default '[]',
    -- By this, what was posted is found again if the answer is lost.
    marker uuid not null default gen_random_uuid(),
    is_due_on_github boolean not null default true,
    -- The pull request or the issue that it was told on.
    github_number integer,
    is_an_issue boolean not null default false,
    github_problem text,
    is_due_at_webhook boolean not null default true,
    webhook_problem text,
    created_at timestamptz not null default now()
);
create unique index notices_of_commit on notices (repository_id, sha) where regression_id is null;
create index notices_in_order on notices (repository_id, id);

create table runner_tokens (
    id bigint generated always as identity primary key,
    name text not null,
    token_hash bytea not null unique,
    -- Null for all, present and future.
    repositories bigint[],
    -- It comes from a server's settings, and is good only while they still hold it.
    is_shared boolean not null default false,
    created_at timestamptz not null default now(),
    revoked_at timestamptz
);

create table runners (
    -- A hash of its token and of the id that its process has drawn.
    holder bytea not null,
    name text not null,
    token_id bigint references runner_tokens,
    repositories bigint[],
    labels text[] not null,
    only_for text[] not null default '{}',
    obstacle text,
    seen_at timestamptz not null default now(),
    -- Its last heartbeat.
    busy_at timestamptz,
    primary key (holder, name)
);

alter table jobs
    add column repository_id bigint,
    -- Empty for a job that was leased before there were holders.
    add column holder bytea not null default '',
    add column is_thinned boolean not null default false;
update jobs j set repository_id = c.repository_id from comparisons c where c.id = j.comparison_id;
alter table jobs alter repository_id set not null;
insert into runners (holder, name, labels)
select distinct on (runner) '', runner, runner_labels from jobs where state = 'running' and runner is not null;
alter table jobs drop column runner_labels;

drop index jobs_queued;
create index jobs_queued on jobs (repository_id, priority, id) where state = 'queued';
create index jobs_started on jobs (repository_id, needs, started_at);
create index jobs_done on jobs (repository_id, suite, id) where state = 'done';
create index jobs_failed on jobs (finished_at) where state = 'failed';
create index jobs_whole on jobs (finished_at) where not is_thinned and finished_at is not null;

-- When a runner that could take such a job was last heard at work on another. An idle one takes it at once.
create function runner_busy_at(repository bigint, needs text[]) returns timestamptz language sql stable as $$
    select max(busy_at) from runners
    where labels @> needs and only_for <@ needs and coalesce(repository = any(repositories), true)
$$;

alter table runs add column is_thinned boolean not null default false;
create index runs_whole on runs (created_at) where not is_thinned;

create sequence inbox_places;
alter table deliveries
    -- Set until it has been acted on.
    add column inbox_place bigint,
    add column pull_request integer,
    -- It could not be acted on.
    add column is_set_aside boolean not null default false;
create index deliveries_waiting on deliveries (repository_id, inbox_place) where inbox_place is not null;

-- When GitHub last told of its name or visibility. A delivery that has waited since before is no authority on those.
alter table repositories add column changed_at timestamptz;

-- New at each claim. It fences out a server whose lease has passed to another.
alter table tasks add column claim text;

create table github_app (
    is_the_one boolean primary key default true check (is_the_one),
    credentials jsonb not null
);

alter table repositories
    add column github_host text,
    add column github_id bigint,
    add column installation_id bigint,
    add column by_hand boolean not null default true,
    -- Added by hand as private, so nothing that GitHub says makes it public.
    add column kept_private boolean not null default false,
    add column is_removed boolean not null default false,
    -- GitHub tells us of it. One that only gets uploads is left alone.
    add column is_followed boolean not null default false,
    add column has_config boolean,
    -- A pull request that has not changed since is not measured unasked.
    add column watched_since timestamptz not null default now() - interval '10 minutes',
    add column comments_since timestamptz not null default now(),
    add column seen_tip text,
    add column reconciled_at timestamptz,
    add unique (github_host, github_id);
update repositories r set kept_private = not public, is_followed = exists (select from deliveries where repository_id = r.id);

alter table pull_requests
    -- Until it is shown not to be.
    add column is_fork boolean not null default true,
    add column head_repository text,
    add column is_draft boolean not null default false,
    add column labels text[] not null default '{}',
    -- Counts changes, so that an answer from GitHub which a delivery has overtaken is dropped.
    add column revision bigint not null default 0,
    add column comment_id bigint,
    add column comment_digest bytea,
    -- Set before a comment is sent, so that it can be found if the answer is lost.
    add column comment_marker uuid;
update pull_requests p set is_fork = false where exists (
    select from comparisons c where c.pull_request_id = p.id and not c.from_upload
        and (c.state = 'queued' or exists (select from jobs where comparison_id = c.id)));

alter table comparisons
    add column pusher text,
    -- The config's [github].
    add column github jsonb,
    -- What it means if it ends with no verdict.
    add column idle text,
    add column skipped_suites jsonb not null default '[]',
    add column is_acknowledged boolean not null default false,
    add column refusal text,
    -- Such a one is stored as a request, which keeps it out of the history.
    add column is_merge_group boolean not null default false,
    add column merged_number integer,
    -- Such a one is stored as a backfill.
    add column scheduled_suite text;

update comparisons set idle = case when starts_with(message, 'neither commit has') then 'no_config' else 'no_uploads' end
where state = 'failed' and gate is null;

alter table jobs add column filter text, add column not_before timestamptz;

create table approvals (
    pull_request_id bigint not null references pull_requests on delete cascade,
    sha text not null,
    approved_by text not null,
    approved_at timestamptz not null default now(),
    primary key (pull_request_id, sha)
);

create table acknowledgements (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories on delete cascade,
    pull_request integer,
    comparison_id bigint not null references comparisons on delete cascade,
    given_by text not null,
    reason text not null,
    given_at timestamptz not null default now(),
    concerns jsonb not null
);
create index acknowledgements_of_pull_request on acknowledgements (repository_id, pull_request);
create index acknowledgements_of_comparison on acknowledgements (comparison_id);

-- What `/photofinish run` has asked for.
create table wishes (
    id bigint generated always as identity primary key,
    comparison_id bigint not null references comparisons on delete cascade,
    filter text,
    is_granted boolean not null default false
);
create index wishes_of_comparison on wishes (comparison_id);

-- Comments and buttons, from before it is known whether their senders have the right.
create table commands (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories on delete cascade,
    comment_id bigint unique,
    command jsonb not null,
    is_done boolean not null default false
);
create index commands_waiting on commands (repository_id, id) where not is_done;

create table schedules (
    repository_id bigint not null references repositories on delete cascade,
    suite text not null,
    cron text not null,
    due_at timestamptz not null,
    primary key (repository_id, suite)
);

-- All null for the administrator.
alter table sessions
    add column login text,
    add column github_id bigint,
    add column github_token text,
    -- GitHub's ids of repositories.
    add column readable bigint[] not null default '{}',
    add column writable bigint[] not null default '{}',
    add column checked_at timestamptz;

insert into tasks (kind, repository_id, key) select 'survey', id, id::text from repositories on conflict do nothing;

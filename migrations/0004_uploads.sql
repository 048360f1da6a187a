-- A run is one side of a job, or an upload. An upload has no job, and says itself what a job would.
alter table runs alter column job_id drop not null;
alter table runs add column upload_key text;
alter table runs add column suite text;
alter table runs add column branch text;
alter table runs add column pull_request integer;
alter table runs add check (num_nonnulls(job_id, upload_key) = 1 and (upload_key is null) = (suite is null));
create unique index uploads_key on runs (repository_id, sha, suite, testbed_id, coalesce(pull_request, 0), upload_key)
    where job_id is null;
create index uploads_in_time on runs (repository_id, suite, testbed_id, created_at) where job_id is null;

create table upload_tokens (
    id bigint generated always as identity primary key,
    repository_id bigint not null references repositories on delete cascade,
    name text not null,
    token_hash bytea not null unique,
    created_at timestamptz not null default now(),
    last_used_at timestamptz,
    revoked_at timestamptz
);

-- An upload made it, and no delivery. It is never planned, since an upload cannot vouch for its code.
alter table comparisons add column from_upload boolean not null default false;
alter table comparisons add column pushed_at timestamptz;
-- The commits whose uploads would change the base of its own.
alter table comparisons add column awaited_shas text[] not null default '{}';
create index comparisons_awaiting on comparisons using gin (awaited_shas);

-- Like jobs.summary and verdicts, for each uploaded suite and testbed.
create table upload_verdicts (
    comparison_id bigint not null references comparisons on delete cascade,
    position integer not null,
    summary jsonb not null,
    verdicts jsonb not null,
    primary key (comparison_id, position)
);

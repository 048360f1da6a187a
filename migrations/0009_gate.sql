-- Mirrors and caches go by this, since a new repository can take an old one's name and address.
alter table repositories add column cache_key uuid not null default gen_random_uuid();

alter table comparisons
    -- How often more has been asked of it, and how many of those requests the planner has dealt with.
    add column plans_asked integer not null default 0,
    add column plans_saved integer not null default 0,
    -- The config's [[upload]] suites, each with its wait: `[["default", "1h"]]`.
    add column required_uploads jsonb not null default '[]',
    -- When the first upload that it still waits for becomes a gap.
    add column upload_due_at timestamptz;
create index comparisons_due on comparisons (upload_due_at) where upload_due_at is not null;

-- A time in the future kept every later head from becoming its pull request's newest.
update comparisons set pushed_at = null where from_upload and pushed_at > created_at + interval '5 minutes';

-- These messages are public.
update comparisons c set message = replace(message, r.clone_url, '[the clone address]')
from repositories r where r.id = c.repository_id and strpos(message, r.clone_url) > 0;

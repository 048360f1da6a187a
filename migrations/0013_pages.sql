-- An acknowledgement that is taken back stays on record, and no longer counts.
alter table acknowledgements add column withdrawn_by text, add column withdrawn_at timestamptz;

-- Set when the runner says that it stops, or another starts under its name. Its next request clears it.
alter table runners add column has_left boolean not null default false;

-- The factor within which a recent change of the series is noise.
alter table trends add column noise double precision;
-- The next indexing analyses each stream's newest commits again, which fills it in.
update streams set stale_from = 2147483647 where stale_from is null;

-- Who cancelled the job by itself. Such a job is stored as failed, since its suite must count against the gate.
create function job_cancelled_by(job bigint) returns text language sql stable as $$
    select jsonb_path_query_first(
        coalesce((select summary from shard_reports where job_id = job), summary),
        '$.gaps[*] ? (@.kind == "cancelled").by') #>> '{}'
    from jobs where id = job and state = 'failed'
$$;

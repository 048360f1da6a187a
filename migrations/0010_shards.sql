-- The jobs that share one run of a suite have one group. A retried shard stays in it.
create sequence shard_groups;
alter table jobs
    add column shard_group bigint,
    add column shard smallint,
    add column shards smallint,
    -- The CPU and cores of the runner that last leased it.
    add column testbed text;
create index jobs_of_shard_group on jobs (shard_group) where shard_group is not null;

alter table runners add column testbed text;

-- What each shard has reported, until its group has been judged as a whole and none of its shards can be retried.
create table shard_reports (
    job_id bigint primary key references jobs on delete cascade,
    summary jsonb not null,
    -- JSON, as the runner sent it.
    measurement bytea
);

-- A group stays on the testbed where it began, for as long as a runner there could take the shard.
create function belongs_on_another_testbed(job jobs, offered text) returns boolean language sql stable as $$
    select coalesce(bool_and(other.testbed is distinct from offered) and bool_or(exists (
        select from runners
        where testbed = other.testbed and seen_at > now() - interval '30 seconds' and obstacle is null
            and labels @> job.needs and only_for <@ job.needs and coalesce(job.repository_id = any(repositories), true))), false)
    from jobs other where other.shard_group = job.shard_group and other.state in ('running', 'done')
$$;

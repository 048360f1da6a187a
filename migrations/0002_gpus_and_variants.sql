-- Empty for a job that used no card.
alter table testbeds add column gpu text not null default '';
alter table testbeds drop constraint testbeds_cpu_cores_key;
alter table testbeds add unique (cpu, cores, gpu);

alter table results add column variant jsonb;
alter table results add column method text not null default 'lockstep';

alter table samples add column gated boolean not null default false;

-- A queued job is given up once no runner that could take it has been heard from for runner_wait.
alter table jobs add column runner_wait interval not null default '1 hour';
alter table jobs add column runner_seen_at timestamptz;
alter table jobs add column runner_labels text[] not null default '{}';

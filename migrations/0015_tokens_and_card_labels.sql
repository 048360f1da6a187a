-- Whether a job needs a card: any card, or a model, which is known by how NVIDIA begins its names.
create function needs_a_card(needs text[]) returns boolean language sql stable as $$
    select array_to_string(needs, E'\n') ~ '(?n)^(gpu$|(nvidia|tesla|quadro|grid)-)'
$$;

-- The one rule for which labels may take a job. A job that needs a model of card needs `gpu` too.
create function labels_fit(labels text[], only_for text[], needs text[]) returns boolean language sql stable as $$
    select needs <@ labels and (only_for <@ needs or only_for <@ (needs || '{gpu}') and needs_a_card(needs))
$$;

create or replace function runner_busy_at(repository bigint, needs text[]) returns timestamptz language sql stable as $$
    select max(busy_at) from runners
    where labels_fit(labels, only_for, needs) and coalesce(repository = any(repositories), true)
$$;

create or replace function belongs_on_another_testbed(job jobs, offered text) returns boolean language sql stable as $$
    select coalesce(bool_and(other.testbed is distinct from offered) and bool_or(exists (
        select from runners
        where testbed = other.testbed and seen_at > now() - interval '30 seconds' and obstacle is null
            and labels_fit(labels, only_for, job.needs) and coalesce(job.repository_id = any(repositories), true))), false)
    from jobs other where other.shard_group = job.shard_group and other.state in ('running', 'done')
$$;

-- The token of the runner that last leased it. Null for the built-in runner and the admin token, and for an older job.
alter table jobs add column token_id bigint;

alter table calibrations
    -- Null for the built-in runner and the admin token.
    add column token_id bigint references runner_tokens,
    -- It was stored by name alone, so its token is at best a guess.
    add column is_by_name boolean not null default true;
update calibrations c set token_id = (
    select min(token_id) from runners where name = c.runner having count(distinct coalesce(token_id, 0)) = 1);

-- `github_token` stays for a server of the release before. This one never writes it.
alter table sessions add column sealed_token bytea;
-- Their tokens cannot be encrypted without their cookies, so these people sign in again.
delete from sessions where github_token is not null;

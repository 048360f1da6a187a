SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE FUNCTION public.delete_samples() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    delete from samples where run_id = old.id;
    return null;
end $$;

CREATE FUNCTION public.record_ratios(job bigint) RETURNS void
    LANGUAGE sql
    AS $$
    insert into ratios
    select h.id, s.id,
        case when v.speedup between 1e-100 and 1e100 then power(v.speedup, case s.better when 'lower' then -1 else 1 end)
             else head.median / base.median end,
        case when v.low > 0 and v.high >= v.low then (ln(v.high) - ln(v.low)) / 2 else 0 end,
        case when head.gated or s.metric = 'time' or v.status is not null
             then coalesce(v.status in ('regression', 'improvement'), false) end
    from placed_runs h join runs b on b.job_id = h.job_id and b.side = 'base'
    join samples head on head.run_id = h.id join series s on s.id = head.series_id
    join samples base on base.run_id = b.id and base.series_id = s.id
    left join (
        select verdict ->> 'name' as name, verdict ->> 'metric' as metric, verdict ->> 'status' as status,
            (verdict ->> 'speedup')::float8 as speedup,
            (verdict #>> '{interval,0}')::float8 as low, (verdict #>> '{interval,1}')::float8 as high
        from verdicts where job_id = job) v on (v.name, v.metric) = (s.benchmark, s.metric)
    where h.job_id = job and h.side = 'head' and h.pull_request is null
        and head.median between 1e-100 and 1e100 and base.median between 1e-100 and 1e100
    on conflict do nothing
$$;

CREATE FUNCTION public.runner_busy_at(repository bigint, needs text[]) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
    select max(busy_at) from runners
    where labels @> needs and only_for <@ needs and coalesce(repository = any(repositories), true)
$$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);

CREATE TABLE public.acknowledgements (
    id bigint NOT NULL,
    repository_id bigint NOT NULL,
    pull_request integer,
    comparison_id bigint NOT NULL,
    given_by text NOT NULL,
    reason text NOT NULL,
    given_at timestamp with time zone DEFAULT now() NOT NULL,
    concerns jsonb NOT NULL
);

ALTER TABLE public.acknowledgements ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.acknowledgements_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.approvals (
    pull_request_id bigint NOT NULL,
    sha text NOT NULL,
    approved_by text NOT NULL,
    approved_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE public.calibrations (
    runner text NOT NULL,
    measured_at timestamp with time zone NOT NULL,
    testbed text NOT NULL,
    threshold text
);

CREATE TABLE public.commands (
    id bigint NOT NULL,
    repository_id bigint NOT NULL,
    comment_id bigint,
    command jsonb NOT NULL,
    is_done boolean DEFAULT false NOT NULL
);

ALTER TABLE public.commands ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.commands_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.commits (
    repository_id bigint NOT NULL,
    sha text NOT NULL,
    parents text[] NOT NULL,
    author text NOT NULL,
    committed_at timestamp with time zone NOT NULL,
    subject text NOT NULL
);

CREATE TABLE public.comparisons (
    id bigint NOT NULL,
    repository_id bigint NOT NULL,
    pull_request_id bigint,
    head_sha text NOT NULL,
    head_branch text,
    base_branch text,
    previous_sha text,
    base_hint_sha text,
    base_sha text,
    threshold text,
    commit_shas text[] DEFAULT '{}'::text[] NOT NULL,
    state text NOT NULL,
    message text,
    gate text,
    headline text,
    display text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    from_upload boolean DEFAULT false NOT NULL,
    pushed_at timestamp with time zone,
    awaited_shas text[] DEFAULT '{}'::text[] NOT NULL,
    requested text,
    pusher text,
    github jsonb,
    idle text,
    skipped_suites jsonb DEFAULT '[]'::jsonb NOT NULL,
    is_acknowledged boolean DEFAULT false NOT NULL,
    refusal text,
    is_merge_group boolean DEFAULT false NOT NULL,
    merged_number integer,
    scheduled_suite text,
    CONSTRAINT comparisons_requested_check CHECK ((requested = ANY (ARRAY['request'::text, 'backfill'::text]))),
    CONSTRAINT comparisons_state_check CHECK ((state = ANY (ARRAY['queued'::text, 'awaiting_approval'::text, 'done'::text, 'failed'::text, 'cancelled'::text])))
);

ALTER TABLE public.comparisons ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.comparisons_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.deliveries (
    guid text NOT NULL,
    repository_id bigint NOT NULL,
    event text NOT NULL,
    payload bytea NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL,
    inbox_place bigint,
    pull_request integer,
    is_set_aside boolean DEFAULT false NOT NULL
);

CREATE TABLE public.early_verdicts (
    job_id bigint NOT NULL,
    attempt integer NOT NULL,
    "position" bigint NOT NULL,
    verdict jsonb NOT NULL
);

CREATE TABLE public.github_app (
    is_the_one boolean DEFAULT true NOT NULL,
    credentials jsonb NOT NULL,
    CONSTRAINT github_app_is_the_one_check CHECK (is_the_one)
);

CREATE SEQUENCE public.inbox_places
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE public.job_logs (
    job_id bigint NOT NULL,
    attempt integer NOT NULL,
    byte_offset bigint NOT NULL,
    text text NOT NULL
);

CREATE TABLE public.jobs (
    id bigint NOT NULL,
    comparison_id bigint NOT NULL,
    suite text NOT NULL,
    plan jsonb NOT NULL,
    needs text[] NOT NULL,
    priority smallint NOT NULL,
    state text NOT NULL,
    attempt integer DEFAULT 0 NOT NULL,
    lost_leases integer DEFAULT 0 NOT NULL,
    runner text,
    lease_expires_at timestamp with time zone,
    progress jsonb,
    summary jsonb,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    runner_wait interval DEFAULT '01:00:00'::interval NOT NULL,
    runner_seen_at timestamp with time zone,
    obstacle jsonb,
    filter text,
    not_before timestamp with time zone,
    repository_id bigint NOT NULL,
    holder bytea DEFAULT '\x'::bytea NOT NULL,
    is_thinned boolean DEFAULT false NOT NULL,
    CONSTRAINT jobs_state_check CHECK ((state = ANY (ARRAY['queued'::text, 'running'::text, 'done'::text, 'failed'::text, 'cancelled'::text])))
);

ALTER TABLE public.jobs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.pull_requests (
    id bigint NOT NULL,
    repository_id bigint NOT NULL,
    number integer NOT NULL,
    title text NOT NULL,
    author text,
    closed boolean NOT NULL,
    updated_at timestamp with time zone,
    is_fork boolean DEFAULT true NOT NULL,
    head_repository text,
    is_draft boolean DEFAULT false NOT NULL,
    labels text[] DEFAULT '{}'::text[] NOT NULL,
    revision bigint DEFAULT 0 NOT NULL,
    comment_id bigint,
    comment_digest bytea,
    comment_marker uuid
);

CREATE TABLE public.runs (
    id bigint NOT NULL,
    repository_id bigint NOT NULL,
    job_id bigint,
    side text NOT NULL,
    sha text NOT NULL,
    testbed_id bigint NOT NULL,
    system text NOT NULL,
    packages jsonb NOT NULL,
    problem jsonb,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    upload_key text,
    suite text,
    branch text,
    pull_request integer,
    is_thinned boolean DEFAULT false NOT NULL,
    CONSTRAINT runs_check CHECK (((num_nonnulls(job_id, upload_key) = 1) AND ((upload_key IS NULL) = (suite IS NULL)))),
    CONSTRAINT runs_side_check CHECK ((side = ANY (ARRAY['base'::text, 'head'::text])))
);

CREATE VIEW public.placed_runs AS
 SELECT r.id,
    r.repository_id,
    r.sha,
    r.testbed_id,
    r.side,
    r.job_id,
    r.created_at,
    r.problem,
    COALESCE(r.suite, j.suite) AS suite,
    COALESCE(r.branch,
        CASE r.side
            WHEN 'head'::text THEN c.head_branch
            ELSE c.base_branch
        END) AS branch,
    COALESCE(r.pull_request, p.number) AS pull_request,
    c.id AS comparison_id,
    c.base_sha,
    c.requested
   FROM (((public.runs r
     LEFT JOIN public.jobs j ON ((j.id = r.job_id)))
     LEFT JOIN public.comparisons c ON ((c.id = j.comparison_id)))
     LEFT JOIN public.pull_requests p ON ((p.id = c.pull_request_id)));

ALTER TABLE public.pull_requests ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.pull_requests_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.ratios (
    run_id bigint NOT NULL,
    series_id bigint NOT NULL,
    factor double precision NOT NULL,
    error double precision NOT NULL,
    is_change boolean
);

CREATE TABLE public.refs (
    repository_id bigint NOT NULL,
    name text NOT NULL,
    is_tag boolean NOT NULL,
    sha text NOT NULL,
    "position" integer
);

CREATE TABLE public.repositories (
    id bigint NOT NULL,
    name text NOT NULL,
    clone_url text NOT NULL,
    public boolean NOT NULL,
    fallback_config text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    default_branch text,
    surveyed_at timestamp with time zone,
    github_host text,
    github_id bigint,
    installation_id bigint,
    by_hand boolean DEFAULT true NOT NULL,
    kept_private boolean DEFAULT false NOT NULL,
    is_removed boolean DEFAULT false NOT NULL,
    is_followed boolean DEFAULT false NOT NULL,
    has_config boolean,
    watched_since timestamp with time zone DEFAULT (now() - '00:10:00'::interval) NOT NULL,
    comments_since timestamp with time zone DEFAULT now() NOT NULL,
    seen_tip text,
    reconciled_at timestamp with time zone,
    changed_at timestamp with time zone
);

ALTER TABLE public.repositories ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.repositories_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.run_benchmarks (
    run_id bigint NOT NULL,
    part integer NOT NULL,
    benchmarks jsonb NOT NULL
);

CREATE TABLE public.runner_tokens (
    id bigint NOT NULL,
    name text NOT NULL,
    token_hash bytea NOT NULL,
    repositories bigint[],
    is_shared boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone
);

ALTER TABLE public.runner_tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.runner_tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.runners (
    holder bytea NOT NULL,
    name text NOT NULL,
    token_id bigint,
    repositories bigint[],
    labels text[] NOT NULL,
    only_for text[] DEFAULT '{}'::text[] NOT NULL,
    obstacle text,
    seen_at timestamp with time zone DEFAULT now() NOT NULL,
    busy_at timestamp with time zone
);

ALTER TABLE public.runs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.samples (
    run_id bigint NOT NULL,
    series_id bigint NOT NULL,
    median double precision,
    raw_values double precision[],
    pairs integer[],
    gated boolean DEFAULT false NOT NULL,
    steady_values double precision[] DEFAULT '{}'::double precision[],
    steady_pairs integer[] DEFAULT '{}'::integer[]
);

CREATE TABLE public.schedules (
    repository_id bigint NOT NULL,
    suite text NOT NULL,
    cron text NOT NULL,
    due_at timestamp with time zone NOT NULL
);

CREATE TABLE public.series (
    id bigint NOT NULL,
    repository_id bigint NOT NULL,
    testbed_id bigint NOT NULL,
    suite text NOT NULL,
    benchmark text NOT NULL,
    metric text NOT NULL,
    unit text NOT NULL,
    better text NOT NULL,
    standing text DEFAULT 'active'::text NOT NULL,
    CONSTRAINT series_better_check CHECK ((better = ANY (ARRAY['lower'::text, 'higher'::text]))),
    CONSTRAINT series_standing_check CHECK ((standing = ANY (ARRAY['active'::text, 'ignored'::text, 'archived'::text])))
);

ALTER TABLE public.series ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.series_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.sessions (
    token_hash bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    login text,
    github_id bigint,
    github_token text,
    readable bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    writable bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    checked_at timestamp with time zone
);

CREATE TABLE public.steps (
    id bigint NOT NULL,
    repository_id bigint NOT NULL,
    series_id bigint NOT NULL,
    "position" integer NOT NULL,
    sha text NOT NULL,
    committed_at timestamp with time zone NOT NULL,
    value_before double precision NOT NULL,
    value_after double precision NOT NULL,
    comparison text NOT NULL,
    decision text DEFAULT 'open'::text NOT NULL,
    CONSTRAINT steps_decision_check CHECK ((decision = ANY (ARRAY['open'::text, 'confirmed'::text, 'dismissed'::text])))
);

ALTER TABLE public.steps ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.steps_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.stream_runs (
    stream_id bigint NOT NULL,
    "position" integer NOT NULL,
    run_id bigint NOT NULL,
    sha text NOT NULL,
    committed_at timestamp with time zone NOT NULL,
    base_position integer,
    comparison_id bigint,
    note text
);

CREATE TABLE public.streams (
    id bigint NOT NULL,
    repository_id bigint NOT NULL,
    testbed_id bigint NOT NULL,
    suite text NOT NULL,
    in_git_order boolean DEFAULT false NOT NULL,
    newest_commit_at timestamp with time zone,
    stale_from integer
);

ALTER TABLE public.streams ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.streams_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.tasks (
    kind text NOT NULL,
    comparison_id bigint,
    key text NOT NULL,
    generation bigint DEFAULT 1 NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    run_at timestamp with time zone DEFAULT now() NOT NULL,
    leased_until timestamp with time zone,
    last_error text,
    repository_id bigint,
    priority smallint DEFAULT 0 NOT NULL,
    claim text
);

CREATE TABLE public.testbeds (
    id bigint NOT NULL,
    cpu text NOT NULL,
    cores integer NOT NULL,
    gpu text DEFAULT ''::text NOT NULL
);

ALTER TABLE public.testbeds ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.testbeds_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.trends (
    series_id bigint NOT NULL,
    stream_id bigint NOT NULL,
    gated boolean NOT NULL,
    recent_values double precision[] NOT NULL,
    recent_positions integer[] NOT NULL,
    speedup double precision,
    is_clear boolean NOT NULL,
    drift double precision,
    drift_commits integer,
    weight double precision NOT NULL
)
WITH (fillfactor='40');

CREATE TABLE public.upload_tokens (
    id bigint NOT NULL,
    repository_id bigint NOT NULL,
    name text NOT NULL,
    token_hash bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    last_used_at timestamp with time zone,
    revoked_at timestamp with time zone
);

ALTER TABLE public.upload_tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.upload_tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE public.upload_verdicts (
    comparison_id bigint NOT NULL,
    "position" integer NOT NULL,
    summary jsonb NOT NULL,
    verdicts jsonb NOT NULL
);

CREATE TABLE public.verdicts (
    job_id bigint NOT NULL,
    "position" integer NOT NULL,
    verdict jsonb NOT NULL
);

CREATE TABLE public.wishes (
    id bigint NOT NULL,
    comparison_id bigint NOT NULL,
    filter text,
    is_granted boolean DEFAULT false NOT NULL
);

ALTER TABLE public.wishes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.wishes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	initial	2026-12-29 01:15:14.745685+00	t	\\xe87ec772c9bc5106e69a7a04864251680072528be913c64666d5c71fb95b3c4f35b8f8a615441b195d6f03e438bad392	46981379
2	gpus and variants	2026-12-29 01:15:14.794012+00	t	\\x9cad219a1723451e2a0d28a4c85835d2217a4c4ba0a8192b46de34bc9c40d8ee7df2a80579878af466895d73fc0da9df	4458996
3	steady times and calibrations	2026-12-29 01:15:14.799154+00	t	\\x4f0a5698871f51ace331c0acbeae41ce39b757d44513f2949761b075aebae1b8077c6063baf3a82c5497785d250b176a	6604733
4	uploads	2026-12-29 01:15:14.80633+00	t	\\xe0c2b3ec0c3dd3249b73a5190460350c171b57df79dd25e2aa7031c375cb3defcaae87fb49b546ce142226dd11abee46	10544937
5	dashboard	2026-12-29 01:15:14.817494+00	t	\\x3e7a10a01db8ec0a549cfc18aa81f03eeb79334159313e207c7850a5ecd1518e5355645ee11fba295d8929956c413b21	35017876
6	sandbox	2026-12-29 01:15:14.853375+00	t	\\x5c9387a1002bbb7fb6e2410108ad1e2d12cbf1909182e7528c331d85c0126def5a4d1b6d0d3fb9f46875c1ce2c7a99b9	1015931
7	github	2026-12-29 01:15:14.854872+00	t	\\x8e1b3d00e50bf7c6323858a02d44c28909fa172f80911329fc16cfa91c7b60b39b7ee930b9ee565b1764c8928a26372b	26588708
8	fleet	2026-12-29 01:15:14.882081+00	t	\\x8301b183b7f28ad9a1b166f3172edfec6cc4c20670464995a0d0c11fc75f28cc1f0766490ca0eebe46fa7968935f497e	15176728
\.

COPY public.acknowledgements (id, repository_id, pull_request, comparison_id, given_by, reason, given_at, concerns) FROM stdin;
1	1	1	2	the administrator	It checks bounds now	2026-12-29 01:15:18.920799+00	[{"matter": {"kind": "regression", "about": ["read", "time"], "suite": "storage"}, "speedup": 0.500000001502125, "interval": [0.500000000194788, 0.500000002809462]}]
2	1	2	3	the administrator	The GPU box is off	2026-12-29 01:15:21.808551+00	[{"matter": {"kind": "gap", "about": ["no runner labelled absent came within 1s"], "suite": "gpu"}, "speedup": null, "interval": null}]
\.

COPY public.approvals (pull_request_id, sha, approved_by, approved_at) FROM stdin;
\.

COPY public.calibrations (runner, measured_at, testbed, threshold) FROM stdin;
lab-1	2026-01-01 00:00:00+00	lab	2%
\.

COPY public.commands (id, repository_id, comment_id, command, is_done) FROM stdin;
\.

COPY public.commits (repository_id, sha, parents, author, committed_at, subject) FROM stdin;
1	f79456768facac43d2abab35cc78f6bf86300380	{bce0bcd1c45d83a208120c1bb4ddbc2c36a25211}	maintainer	2026-01-14 00:00:00+00	Change 13
1	891f24b4fc8116395e673a265c74ffb3f750854e	{f79456768facac43d2abab35cc78f6bf86300380}	maintainer	2026-01-15 00:00:00+00	Change the reader on slower
1	bce0bcd1c45d83a208120c1bb4ddbc2c36a25211	{73ac623c95912c80428abe47b79a365df2290a6e}	maintainer	2026-01-13 00:00:00+00	Change 12
1	f5e00eaf313aac295fa3e9900a16a8d843336868	{f79456768facac43d2abab35cc78f6bf86300380}	maintainer	2026-01-16 00:00:00+00	Change the reader on gpu
1	fd2cd9a0daffc71df43a475b0773acec3e8a6961	{}	maintainer	2026-01-01 00:00:00+00	Add the benchmarks
1	4989f9344dc6bbe4464ce5e29e182236972c2763	{fd2cd9a0daffc71df43a475b0773acec3e8a6961}	maintainer	2026-01-02 00:00:00+00	Change 1
1	43195258feca672d7d994df8178a2425d0f73385	{4989f9344dc6bbe4464ce5e29e182236972c2763}	maintainer	2026-01-03 00:00:00+00	Change 2
1	715d263ff6927c7fea28220c9b4affd337032901	{43195258feca672d7d994df8178a2425d0f73385}	maintainer	2026-01-04 00:00:00+00	Change 3
1	14caa2b88e104931cf786831224fe6f21c253a50	{715d263ff6927c7fea28220c9b4affd337032901}	maintainer	2026-01-05 00:00:00+00	Change 4
1	c763806373d37bb4852330116cb2aa76af557722	{14caa2b88e104931cf786831224fe6f21c253a50}	maintainer	2026-01-06 00:00:00+00	Change 5
1	e1665ea971035ff20597de99f6c8b0299e3f4629	{c763806373d37bb4852330116cb2aa76af557722}	maintainer	2026-01-07 00:00:00+00	Change 6
1	60fa0e7537b4a61e6d84d8bfcfae7cb2fa7df376	{e1665ea971035ff20597de99f6c8b0299e3f4629}	maintainer	2026-01-08 00:00:00+00	Change 7
1	12bb178c39cd8171ae90a802baa376d6dd178871	{60fa0e7537b4a61e6d84d8bfcfae7cb2fa7df376}	maintainer	2026-01-09 00:00:00+00	Change 8
1	fd2ab4cc7b67920ea34d19d2969b0a2128d7332f	{12bb178c39cd8171ae90a802baa376d6dd178871}	maintainer	2026-01-10 00:00:00+00	Change 9
1	eeb7ddfc4002b2206f183da5e42fac5bf64534ce	{fd2ab4cc7b67920ea34d19d2969b0a2128d7332f}	maintainer	2026-01-11 00:00:00+00	Change 10
1	73ac623c95912c80428abe47b79a365df2290a6e	{eeb7ddfc4002b2206f183da5e42fac5bf64534ce}	maintainer	2026-01-12 00:00:00+00	Change 11
1	a3f69410ef8dbeb85ede7673ee31604a9bf95512	{f79456768facac43d2abab35cc78f6bf86300380}	maintainer	2026-01-18 00:00:00+00	Change the reader on uploaded
1	01e1ac339ffba164fc6e308969a3c60542f7bc02	{f79456768facac43d2abab35cc78f6bf86300380}	maintainer	2026-01-19 00:00:00+00	Change the reader on waiting
\.

COPY public.comparisons (id, repository_id, pull_request_id, head_sha, head_branch, base_branch, previous_sha, base_hint_sha, base_sha, threshold, commit_shas, state, message, gate, headline, display, created_at, finished_at, from_upload, pushed_at, awaited_shas, requested, pusher, github, idle, skipped_suites, is_acknowledged, refusal, is_merge_group, merged_number, scheduled_suite) FROM stdin;
3	1	2	f5e00eaf313aac295fa3e9900a16a8d843336868	gpu	main	\N	f79456768facac43d2abab35cc78f6bf86300380	f79456768facac43d2abab35cc78f6bf86300380	5%	{f5e00eaf313aac295fa3e9900a16a8d843336868}	failed	\N	passed	gpu: no runner labelled absent came within 1s · 0.0% · 2 untouched	0.0%	2026-12-29 01:15:18.944785+00	2026-12-29 01:15:21.011421+00	f	2026-02-01 10:00:00+00	{}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	no_suite	[]	t	\N	f	\N	\N
4	1	3	dfacc475bb2fa4d03d35c9920d8466a903ce621d	fork	main	\N	f79456768facac43d2abab35cc78f6bf86300380	\N	\N	{}	awaiting_approval	\N	\N	\N	\N	2026-12-29 01:15:21.828504+00	\N	f	2026-02-01 10:00:00+00	{}	\N	stranger	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
2	1	1	891f24b4fc8116395e673a265c74ffb3f750854e	slower	main	\N	f79456768facac43d2abab35cc78f6bf86300380	f79456768facac43d2abab35cc78f6bf86300380	5%	{891f24b4fc8116395e673a265c74ffb3f750854e}	done	\N	passed	−50% · 1 regression · 1 untouched	−50%	2026-12-29 01:15:16.918906+00	2026-12-29 01:15:18.813584+00	f	2026-02-01 10:00:00+00	{}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	no_suite	[{"name": "gpu", "reason": "runs only with the label gpu, or on a command"}]	t	\N	f	\N	\N
5	1	\N	fd2cd9a0daffc71df43a475b0773acec3e8a6961	main	main	\N	\N	fd2cd9a0daffc71df43a475b0773acec3e8a6961	5%	{}	done	\N	passed	1 new	\N	2026-12-29 01:15:22.161963+00	2026-12-29 01:15:22.570361+00	t	\N	{fd2cd9a0daffc71df43a475b0773acec3e8a6961}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
6	1	\N	4989f9344dc6bbe4464ce5e29e182236972c2763	main	main	\N	\N	fd2cd9a0daffc71df43a475b0773acec3e8a6961	5%	{4989f9344dc6bbe4464ce5e29e182236972c2763}	done	\N	passed	−0.2% · 1 untouched	−0.2%	2026-12-29 01:15:24.057671+00	2026-12-29 01:15:24.322799+00	t	\N	{fd2cd9a0daffc71df43a475b0773acec3e8a6961,fd2cd9a0daffc71df43a475b0773acec3e8a6961}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
7	1	\N	43195258feca672d7d994df8178a2425d0f73385	main	main	\N	\N	4989f9344dc6bbe4464ce5e29e182236972c2763	5%	{43195258feca672d7d994df8178a2425d0f73385}	done	\N	passed	−0.2% · 1 untouched	−0.2%	2026-12-29 01:15:25.614956+00	2026-12-29 01:15:25.958769+00	t	\N	{4989f9344dc6bbe4464ce5e29e182236972c2763,4989f9344dc6bbe4464ce5e29e182236972c2763}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
8	1	\N	715d263ff6927c7fea28220c9b4affd337032901	main	main	\N	\N	43195258feca672d7d994df8178a2425d0f73385	5%	{715d263ff6927c7fea28220c9b4affd337032901}	done	\N	passed	+0.3% · 1 untouched	+0.3%	2026-12-29 01:15:27.207159+00	2026-12-29 01:15:27.351834+00	t	\N	{43195258feca672d7d994df8178a2425d0f73385,43195258feca672d7d994df8178a2425d0f73385}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
9	1	\N	14caa2b88e104931cf786831224fe6f21c253a50	main	main	\N	\N	715d263ff6927c7fea28220c9b4affd337032901	5%	{14caa2b88e104931cf786831224fe6f21c253a50}	done	\N	passed	−0.2% · 1 untouched	−0.2%	2026-12-29 01:15:28.573023+00	2026-12-29 01:15:28.736657+00	t	\N	{715d263ff6927c7fea28220c9b4affd337032901,715d263ff6927c7fea28220c9b4affd337032901}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
10	1	\N	c763806373d37bb4852330116cb2aa76af557722	main	main	\N	\N	14caa2b88e104931cf786831224fe6f21c253a50	5%	{c763806373d37bb4852330116cb2aa76af557722}	done	\N	passed	+0.3% · 1 untouched	+0.3%	2026-12-29 01:15:29.915792+00	2026-12-29 01:15:30.097683+00	t	\N	{14caa2b88e104931cf786831224fe6f21c253a50,14caa2b88e104931cf786831224fe6f21c253a50}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
11	1	\N	e1665ea971035ff20597de99f6c8b0299e3f4629	main	main	\N	\N	c763806373d37bb4852330116cb2aa76af557722	5%	{e1665ea971035ff20597de99f6c8b0299e3f4629}	done	\N	passed	−0.2% · 1 untouched	−0.2%	2026-12-29 01:15:31.518493+00	2026-12-29 01:15:31.727975+00	t	\N	{c763806373d37bb4852330116cb2aa76af557722,c763806373d37bb4852330116cb2aa76af557722}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
12	1	\N	60fa0e7537b4a61e6d84d8bfcfae7cb2fa7df376	main	main	\N	\N	e1665ea971035ff20597de99f6c8b0299e3f4629	5%	{60fa0e7537b4a61e6d84d8bfcfae7cb2fa7df376}	done	\N	regression	−33% · 1 regression	−33%	2026-12-29 01:15:33.147253+00	2026-12-29 01:15:33.363973+00	t	\N	{e1665ea971035ff20597de99f6c8b0299e3f4629,e1665ea971035ff20597de99f6c8b0299e3f4629}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
13	1	\N	12bb178c39cd8171ae90a802baa376d6dd178871	main	main	\N	\N	60fa0e7537b4a61e6d84d8bfcfae7cb2fa7df376	5%	{12bb178c39cd8171ae90a802baa376d6dd178871}	done	\N	passed	+0.2% · 1 untouched	+0.2%	2026-12-29 01:15:34.513523+00	2026-12-29 01:15:34.745325+00	t	\N	{60fa0e7537b4a61e6d84d8bfcfae7cb2fa7df376,60fa0e7537b4a61e6d84d8bfcfae7cb2fa7df376}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
14	1	\N	fd2ab4cc7b67920ea34d19d2969b0a2128d7332f	main	main	\N	\N	12bb178c39cd8171ae90a802baa376d6dd178871	5%	{fd2ab4cc7b67920ea34d19d2969b0a2128d7332f}	done	\N	passed	−0.1% · 1 untouched	−0.1%	2026-12-29 01:15:36.369413+00	2026-12-29 01:15:36.513054+00	t	\N	{12bb178c39cd8171ae90a802baa376d6dd178871,12bb178c39cd8171ae90a802baa376d6dd178871}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
15	1	\N	eeb7ddfc4002b2206f183da5e42fac5bf64534ce	main	main	\N	\N	fd2ab4cc7b67920ea34d19d2969b0a2128d7332f	5%	{eeb7ddfc4002b2206f183da5e42fac5bf64534ce}	done	\N	passed	+0.2% · 1 untouched	+0.2%	2026-12-29 01:15:38.006162+00	2026-12-29 01:15:38.15065+00	t	\N	{fd2ab4cc7b67920ea34d19d2969b0a2128d7332f,fd2ab4cc7b67920ea34d19d2969b0a2128d7332f}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
16	1	\N	73ac623c95912c80428abe47b79a365df2290a6e	main	main	\N	\N	eeb7ddfc4002b2206f183da5e42fac5bf64534ce	5%	{73ac623c95912c80428abe47b79a365df2290a6e}	done	\N	passed	−0.1% · 1 untouched	−0.1%	2026-12-29 01:15:39.670014+00	2026-12-29 01:15:39.822423+00	t	\N	{eeb7ddfc4002b2206f183da5e42fac5bf64534ce,eeb7ddfc4002b2206f183da5e42fac5bf64534ce}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
17	1	\N	bce0bcd1c45d83a208120c1bb4ddbc2c36a25211	main	main	\N	\N	73ac623c95912c80428abe47b79a365df2290a6e	5%	{bce0bcd1c45d83a208120c1bb4ddbc2c36a25211}	done	\N	passed	−0.1% · 1 untouched	−0.1%	2026-12-29 01:15:41.307987+00	2026-12-29 01:15:41.459757+00	t	\N	{73ac623c95912c80428abe47b79a365df2290a6e,73ac623c95912c80428abe47b79a365df2290a6e}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
1	1	\N	f79456768facac43d2abab35cc78f6bf86300380	main	main	bce0bcd1c45d83a208120c1bb4ddbc2c36a25211	\N	bce0bcd1c45d83a208120c1bb4ddbc2c36a25211	5%	{f79456768facac43d2abab35cc78f6bf86300380}	done	\N	passed	+0.1% · 3 untouched	+0.1%	2026-12-29 01:15:15.088128+00	2026-12-29 01:15:43.097427+00	f	\N	{bce0bcd1c45d83a208120c1bb4ddbc2c36a25211,bce0bcd1c45d83a208120c1bb4ddbc2c36a25211}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	no_suite	[{"name": "gpu", "reason": "runs only with the label gpu, or on a command"}]	f	\N	f	\N	\N
18	1	4	a3f69410ef8dbeb85ede7673ee31604a9bf95512	\N	main	\N	\N	f79456768facac43d2abab35cc78f6bf86300380	5%	{a3f69410ef8dbeb85ede7673ee31604a9bf95512}	done	\N	regression	storage: it needs a runner, and no webhook has asked for one · gpu: it needs a runner, and no webhook has asked for one · ×2.7 slower · 1 regression	×2.7 slower	2026-12-29 01:15:44.360644+00	2026-12-29 01:15:44.767259+00	t	\N	{f79456768facac43d2abab35cc78f6bf86300380,f79456768facac43d2abab35cc78f6bf86300380}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	\N	[]	f	\N	f	\N	\N
19	1	5	01e1ac339ffba164fc6e308969a3c60542f7bc02	waiting	main	\N	f79456768facac43d2abab35cc78f6bf86300380	f79456768facac43d2abab35cc78f6bf86300380	5%	{01e1ac339ffba164fc6e308969a3c60542f7bc02}	queued	\N	\N	\N	\N	2026-12-29 01:15:46.431252+00	\N	f	2026-02-01 10:00:00+00	{}	\N	\N	{"allow": [], "comment": "always", "advisory": false, "fail_on_inconclusive": false}	no_suite	[{"name": "gpu", "reason": "runs only with the label gpu, or on a command"}]	f	\N	f	\N	\N
\.

COPY public.deliveries (guid, repository_id, event, payload, received_at, inbox_place, pull_request, is_set_aside) FROM stdin;
db8744a7-a532-4fde-80ac-8ae118468106	1	push	\\x7b22726566223a2022726566732f68656164732f6d61696e222c20226265666f7265223a202262636530626364316334356438336132303831323063316262346464626332633336613235323131222c20226166746572223a202266373934353637363866616361633433643261626162333563633738663662663836333030333830222c20227265706f7369746f7279223a207b226964223a2034322c202266756c6c5f6e616d65223a202261636d652f617272617973222c202270726976617465223a2066616c73652c202264656661756c745f6272616e6368223a20226d61696e227d7d	2026-12-29 01:15:15.083536+00	\N	\N	f
334f0916-8daf-455b-996d-e36b943f0b63	1	pull_request	\\x7b22616374696f6e223a20226f70656e6564222c20226e756d626572223a20312c202270756c6c5f72657175657374223a207b226e756d626572223a20312c20227469746c65223a20224368616e67652074686520726561646572206f6e20736c6f776572222c20227374617465223a20226f70656e222c202275736572223a207b226c6f67696e223a20226d61696e7461696e6572227d2c20226c6162656c73223a205b5d2c2022757064617465645f6174223a2022323032362d30322d30315431303a30303a30305a222c202268656164223a207b22726566223a2022736c6f776572222c2022736861223a202238393166323462346663383131363339356536373361323635633734666662336637353038353465222c20227265706f223a207b226964223a2034322c202266756c6c5f6e616d65223a202261636d652f617272617973222c202270726976617465223a2066616c73652c202264656661756c745f6272616e6368223a20226d61696e227d7d2c202262617365223a207b22726566223a20226d61696e222c2022736861223a202266373934353637363866616361633433643261626162333563633738663662663836333030333830222c20227265706f223a207b226964223a2034322c202266756c6c5f6e616d65223a202261636d652f617272617973222c202270726976617465223a2066616c73652c202264656661756c745f6272616e6368223a20226d61696e227d7d7d2c202273656e646572223a207b226c6f67696e223a20226d61696e7461696e6572227d2c20227265706f7369746f7279223a207b226964223a2034322c202266756c6c5f6e616d65223a202261636d652f617272617973222c202270726976617465223a2066616c73652c202264656661756c745f6272616e6368223a20226d61696e227d7d	2026-12-29 01:15:16.916515+00	\N	1	f
7cdaf861-a072-438d-8c04-5870cd0678d8	1	pull_request	\\x7b22616374696f6e223a20226f70656e6564222c20226e756d626572223a20322c202270756c6c5f72657175657374223a207b226e756d626572223a20322c20227469746c65223a20224368616e67652074686520726561646572206f6e20677075222c20227374617465223a20226f70656e222c202275736572223a207b226c6f67696e223a20226d61696e7461696e6572227d2c20226c6162656c73223a205b7b226e616d65223a2022677075227d5d2c2022757064617465645f6174223a2022323032362d30322d30315431303a30303a30305a222c202268656164223a207b22726566223a2022677075222c2022736861223a202266356530306561663331336161633239356661336539393030613136613864383433333336383638222c20227265706f223a207b226964223a2034322c202266756c6c5f6e616d65223a202261636d652f617272617973222c202270726976617465223a2066616c73652c202264656661756c745f6272616e6368223a20226d61696e227d7d2c202262617365223a207b22726566223a20226d61696e222c2022736861223a202266373934353637363866616361633433643261626162333563633738663662663836333030333830222c20227265706f223a207b226964223a2034322c202266756c6c5f6e616d65223a202261636d652f617272617973222c202270726976617465223a2066616c73652c202264656661756c745f6272616e6368223a20226d61696e227d7d7d2c202273656e646572223a207b226c6f67696e223a20226d61696e7461696e6572227d2c20227265706f7369746f7279223a207b226964223a2034322c202266756c6c5f6e616d65223a202261636d652f617272617973222c202270726976617465223a2066616c73652c202264656661756c745f6272616e6368223a20226d61696e227d7d	2026-12-29 01:15:18.942347+00	\N	2	f
9d9cc985-ce41-47ec-835d-4ca9bc15f754	1	pull_request	\\x7b22616374696f6e223a20226f70656e6564222c20226e756d626572223a20332c202270756c6c5f72657175657374223a207b226e756d626572223a20332c20227469746c65223a20224368616e67652074686520726561646572206f6e20666f726b222c20227374617465223a20226f70656e222c202275736572223a207b226c6f67696e223a2022737472616e676572227d2c20226c6162656c73223a205b5d2c2022757064617465645f6174223a2022323032362d30322d30315431303a30303a30305a222c202268656164223a207b22726566223a2022666f726b222c2022736861223a202264666163633437356262326661346430336433356339393230643834363661393033636536323164222c20227265706f223a207b226964223a20313030302c202266756c6c5f6e616d65223a2022737472616e6765722f617272617973227d7d2c202262617365223a207b22726566223a20226d61696e222c2022736861223a202266373934353637363866616361633433643261626162333563633738663662663836333030333830222c20227265706f223a207b226964223a2034322c202266756c6c5f6e616d65223a202261636d652f617272617973222c202270726976617465223a2066616c73652c202264656661756c745f6272616e6368223a20226d61696e227d7d7d2c202273656e646572223a207b226c6f67696e223a2022737472616e676572227d2c20227265706f7369746f7279223a207b226964223a2034322c202266756c6c5f6e616d65223a202261636d652f617272617973222c202270726976617465223a2066616c73652c202264656661756c745f6272616e6368223a20226d61696e227d7d	2026-12-29 01:15:21.826516+00	\N	3	f
20b80ca3-e93b-4b1d-abb0-7945460343a1	1	pull_request	\\x7b22616374696f6e223a20226f70656e6564222c20226e756d626572223a20352c202270756c6c5f72657175657374223a207b226e756d626572223a20352c20227469746c65223a20224368616e67652074686520726561646572206f6e2077616974696e67222c20227374617465223a20226f70656e222c202275736572223a207b226c6f67696e223a20226d61696e7461696e6572227d2c20226c6162656c73223a205b5d2c2022757064617465645f6174223a2022323032362d30322d30315431303a30303a30305a222c202268656164223a207b22726566223a202277616974696e67222c2022736861223a202230316531616333333966666261313634666336653330383936396133633630353432663762633032222c20227265706f223a207b226964223a2034322c202266756c6c5f6e616d65223a202261636d652f617272617973222c202270726976617465223a2066616c73652c202264656661756c745f6272616e6368223a20226d61696e227d7d2c202262617365223a207b22726566223a20226d61696e222c2022736861223a202266373934353637363866616361633433643261626162333563633738663662663836333030333830222c20227265706f223a207b226964223a2034322c202266756c6c5f6e616d65223a202261636d652f617272617973222c202270726976617465223a2066616c73652c202264656661756c745f6272616e6368223a20226d61696e227d7d7d2c202273656e646572223a207b226c6f67696e223a20226d61696e7461696e6572227d2c20227265706f7369746f7279223a207b226964223a2034322c202266756c6c5f6e616d65223a202261636d652f617272617973222c202270726976617465223a2066616c73652c202264656661756c745f6272616e6368223a20226d61696e227d7d	2026-12-29 01:15:46.428527+00	\N	5	f
\.

COPY public.early_verdicts (job_id, attempt, "position", verdict) FROM stdin;
\.

COPY public.github_app (is_the_one, credentials) FROM stdin;
\.

COPY public.job_logs (job_id, attempt, byte_offset, text) FROM stdin;
1	1	0	== Checking out bce0bcd and f794567\n
1	1	36	In a sandbox: `setup` has the network, and `run` has none\n== Listing the benchmarks\nbase has 2 benchmarks\nhead has 2 benchmarks\nPair 1: 2 benchmarks\nPair 2: 2 benchmarks\nPair 3: 2 benchmarks\nPair 4: 2 benchmarks\nPair 5: 2 benchmarks\nMeasured for 556.8 ms: 67.7 ms sampling, 7.3 ms warming up, 7.7 ms in the benchmarks' set-up and tear-down, 474.2 ms starting and ending processes\n
2	1	0	== Checking out f794567 and 891f24b\n
2	1	36	Giving base the downloads and builds that were kept for the default branch\nGiving head the downloads and builds that were kept for the default branch\nIn a sandbox: `setup` has the network, and `run` has none\n== Listing the benchmarks\nbase has 2 benchmarks\nhead has 2 benchmarks\nPair 1: 2 benchmarks\nPair 2: 2 benchmarks\nPair 3: 2 benchmarks\nPair 4: 2 benchmarks\nPair 5: 2 benchmarks\nMeasured for 567.5 ms: 66.7 ms sampling, 5.9 ms warming up, 7.9 ms in the benchmarks' set-up and tear-down, 487 ms starting and ending processes\n
3	1	0	== Checking out f794567 and f5e00ea\n
3	1	36	Giving base the downloads and builds that were kept for the default branch\nGiving head the downloads and builds that were kept for the default branch\nIn a sandbox: `setup` has the network, and `run` has none\n== Listing the benchmarks\nhead has 2 benchmarks\nbase has 2 benchmarks\nPair 1: 2 benchmarks\nPair 2: 2 benchmarks\nPair 3: 2 benchmarks\nPair 4: 2 benchmarks\nPair 5: 2 benchmarks\nMeasured for 565.5 ms: 65 ms sampling, 5.7 ms warming up, 7.8 ms in the benchmarks' set-up and tear-down, 486.9 ms starting and ending processes\n
\.

COPY public.jobs (id, comparison_id, suite, plan, needs, priority, state, attempt, lost_leases, runner, lease_expires_at, progress, summary, created_at, started_at, finished_at, runner_wait, runner_seen_at, obstacle, filter, not_before, repository_id, holder, is_thinned) FROM stdin;
1	1	storage	{"base": {"run": "python3 -IS worker.py", "setup": [], "format": null, "output": null, "harness": "native"}, "head": {"run": "python3 -IS worker.py", "setup": [], "format": null, "output": null, "harness": "native"}, "name": "storage", "needs": [], "budget": "30m", "filter": null, "policy": {"rules": [{"match": "write", "ignore": null, "threshold": "10%", "memory_threshold": null}], "renamed": {}, "memory_threshold": null}, "timeout": "1m", "optional": false, "variants": null, "threshold": "5%", "extra_info": {}, "runner_wait": "1h", "setup_timeout": "30m"}	{}	1	done	1	0	lab-1	2026-12-29 01:15:46.859131+00	\N	{"name": "storage", "state": "measured", "problem": null, "remarks": [], "testbed": "AMD EPYC, 2 cores", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	2026-12-29 01:15:15.429228+00	2026-12-29 01:15:15.93099+00	2026-12-29 01:15:16.875223+00	01:00:00	\N	\N	\N	\N	1	\\x262255027279960771c0a1252c19edd981e72eacd0a2ebb1f33aeeb7ab095ec4	f
2	2	storage	{"base": {"run": "python3 -IS worker.py", "setup": [], "format": null, "output": null, "harness": "native"}, "head": {"run": "python3 -IS worker.py", "setup": [], "format": null, "output": null, "harness": "native"}, "name": "storage", "needs": [], "budget": "30m", "filter": null, "policy": {"rules": [{"match": "write", "ignore": null, "threshold": "10%", "memory_threshold": null}], "renamed": {}, "memory_threshold": null}, "timeout": "1m", "optional": false, "variants": null, "threshold": "5%", "extra_info": {}, "runner_wait": "1h", "setup_timeout": "30m"}	{}	0	done	1	0	lab-1	2026-12-29 01:15:48.801953+00	\N	{"name": "storage", "state": "measured", "problem": null, "remarks": [], "testbed": "AMD EPYC, 2 cores", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	2026-12-29 01:15:17.091892+00	2026-12-29 01:15:17.893498+00	2026-12-29 01:15:18.813584+00	01:00:00	\N	\N	\N	\N	1	\\x12ae94df2ed75f100616de6ed845f5b0352a8bb3d4fe18bd3651aaa98bec8f3a	f
3	3	storage	{"base": {"run": "python3 -IS worker.py", "setup": [], "format": null, "output": null, "harness": "native"}, "head": {"run": "python3 -IS worker.py", "setup": [], "format": null, "output": null, "harness": "native"}, "name": "storage", "needs": [], "budget": "30m", "filter": null, "policy": {"rules": [{"match": "write", "ignore": null, "threshold": "10%", "memory_threshold": null}], "renamed": {}, "memory_threshold": null}, "timeout": "1m", "optional": false, "variants": null, "threshold": "5%", "extra_info": {}, "runner_wait": "1h", "setup_timeout": "30m"}	{}	0	done	1	0	lab-1	2026-12-29 01:15:50.509534+00	\N	{"name": "storage", "state": "measured", "problem": null, "remarks": [], "testbed": "AMD EPYC, 2 cores", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	2026-12-29 01:15:19.205468+00	2026-12-29 01:15:19.621546+00	2026-12-29 01:15:20.520908+00	01:00:00	\N	\N	\N	\N	1	\\xe2da8811f045cbaba251aef2d5db9edbcbabff1a20e9da77fe39be08ab649174	f
4	3	gpu	{"base": {"run": "python3 -IS worker.py", "setup": [], "format": null, "output": null, "harness": "native"}, "head": {"run": "python3 -IS worker.py", "setup": [], "format": null, "output": null, "harness": "native"}, "name": "gpu", "needs": ["absent"], "budget": "30m", "filter": null, "policy": {"rules": [], "renamed": {}, "memory_threshold": null}, "timeout": "1m", "optional": false, "variants": null, "threshold": "5%", "extra_info": {}, "runner_wait": "1s", "setup_timeout": "30m"}	{absent}	0	failed	0	0	\N	\N	\N	{"name": "gpu", "state": "not_measured", "problem": {"log": "", "message": "no runner labelled absent came within 1s"}, "remarks": [], "testbed": null, "optional": false, "variants": [], "base_problem": null, "package_differences": []}	2026-12-29 01:15:19.205468+00	\N	2026-12-29 01:15:21.011421+00	00:00:01	\N	\N	\N	\N	1	\\x	f
5	19	storage	{"base": {"run": "python3 -IS worker.py", "setup": [], "format": null, "output": null, "harness": "native"}, "head": {"run": "python3 -IS worker.py", "setup": [], "format": null, "output": null, "harness": "native"}, "name": "storage", "needs": [], "budget": "30m", "filter": null, "policy": {"rules": [{"match": "write", "ignore": null, "threshold": "10%", "memory_threshold": null}], "renamed": {}, "memory_threshold": null}, "timeout": "1m", "optional": false, "variants": null, "threshold": "5%", "extra_info": {}, "runner_wait": "1h", "setup_timeout": "30m"}	{}	0	queued	0	0	\N	\N	\N	\N	2026-12-29 01:15:46.676311+00	\N	\N	01:00:00	\N	\N	\N	\N	1	\\x	f
\.

COPY public.pull_requests (id, repository_id, number, title, author, closed, updated_at, is_fork, head_repository, is_draft, labels, revision, comment_id, comment_digest, comment_marker) FROM stdin;
1	1	1	Change the reader on slower	maintainer	f	2026-02-01 10:00:00+00	f	acme/arrays	f	{}	0	\N	\N	\N
2	1	2	Change the reader on gpu	maintainer	f	2026-02-01 10:00:00+00	f	acme/arrays	f	{gpu}	0	\N	\N	\N
3	1	3	Change the reader on fork	stranger	f	2026-02-01 10:00:00+00	t	stranger/arrays	f	{}	0	\N	\N	\N
4	1	4	Parse in two passes	maintainer	f	\N	t	\N	f	{}	0	\N	\N	\N
5	1	5	Change the reader on waiting	maintainer	f	2026-02-01 10:00:00+00	f	acme/arrays	f	{}	0	\N	\N	\N
\.

COPY public.ratios (run_id, series_id, factor, error, is_change) FROM stdin;
2	1	1	0	f
2	2	1	0	f
\.

COPY public.refs (repository_id, name, is_tag, sha, "position") FROM stdin;
1	fork	f	dfacc475bb2fa4d03d35c9920d8466a903ce621d	\N
1	gpu	f	f5e00eaf313aac295fa3e9900a16a8d843336868	\N
1	main	f	f79456768facac43d2abab35cc78f6bf86300380	13
1	slower	f	891f24b4fc8116395e673a265c74ffb3f750854e	\N
1	uploaded	f	a3f69410ef8dbeb85ede7673ee31604a9bf95512	\N
1	v1	t	f79456768facac43d2abab35cc78f6bf86300380	13
1	waiting	f	01e1ac339ffba164fc6e308969a3c60542f7bc02	\N
\.

COPY public.repositories (id, name, clone_url, public, fallback_config, created_at, default_branch, surveyed_at, github_host, github_id, installation_id, by_hand, kept_private, is_removed, is_followed, has_config, watched_since, comments_since, seen_tip, reconciled_at, changed_at) FROM stdin;
1	acme/arrays	/nonexistent/arrays	t	\N	2026-12-29 01:15:15.003887+00	main	2026-12-29 01:15:46.177552+00	127.0.0.1	42	\N	t	f	f	t	t	2026-12-29 01:05:15.003887+00	2026-12-29 01:15:15.003887+00	f79456768facac43d2abab35cc78f6bf86300380	\N	\N
\.

COPY public.run_benchmarks (run_id, part, benchmarks) FROM stdin;
1	0	[{"name": "read", "details": {"borrowed": false, "most_calls": 24, "fingerprint": null, "shared_core": false}}, {"name": "write", "details": {"borrowed": false, "most_calls": 24, "fingerprint": null, "shared_core": false}}]
2	0	[{"name": "read", "details": {"borrowed": false, "most_calls": 24, "fingerprint": null, "shared_core": false}}, {"name": "write", "details": {"borrowed": false, "most_calls": 24, "fingerprint": null, "shared_core": false}}]
3	0	[{"name": "read", "details": {"borrowed": false, "most_calls": 24, "fingerprint": null, "shared_core": false}}, {"name": "write", "details": {"borrowed": false, "most_calls": 24, "fingerprint": null, "shared_core": false}}]
4	0	[{"name": "read", "details": {"borrowed": false, "most_calls": 24, "fingerprint": null, "shared_core": false}}, {"name": "write", "details": {"borrowed": false, "most_calls": 24, "fingerprint": null, "shared_core": false}}]
5	0	[{"name": "read", "details": {"borrowed": false, "most_calls": 24, "fingerprint": null, "shared_core": false}}, {"name": "write", "details": {"borrowed": false, "most_calls": 24, "fingerprint": null, "shared_core": false}}]
6	0	[{"name": "read", "details": {"borrowed": false, "most_calls": 24, "fingerprint": null, "shared_core": false}}, {"name": "write", "details": {"borrowed": false, "most_calls": 24, "fingerprint": null, "shared_core": false}}]
7	0	[{"name": "parse"}]
8	0	[{"name": "parse"}]
9	0	[{"name": "parse"}]
10	0	[{"name": "parse"}]
11	0	[{"name": "parse"}]
12	0	[{"name": "parse"}]
13	0	[{"name": "parse"}]
14	0	[{"name": "parse"}]
15	0	[{"name": "parse"}]
16	0	[{"name": "parse"}]
17	0	[{"name": "parse"}]
18	0	[{"name": "parse"}]
19	0	[{"name": "parse"}]
20	0	[{"name": "parse"}]
21	0	[{"name": "parse"}]
22	0	[{"name": "render"}]
23	0	[{"name": "render"}]
24	0	[{"name": "render"}]
25	0	[{"name": "render"}]
26	0	[{"name": "render"}]
27	0	[{"name": "render"}]
28	0	[{"name": "render"}]
29	0	[{"name": "render"}]
30	0	[{"name": "render"}]
31	0	[{"name": "render"}]
32	0	[{"name": "render"}]
33	0	[{"name": "render"}]
34	0	[{"name": "render"}]
35	0	[{"name": "render"}]
\.

COPY public.runner_tokens (id, name, token_hash, repositories, is_shared, created_at, revoked_at) FROM stdin;
1	shared	\\x321b5f58e4b15a3e330dd007114ff6849a9174dff8f38858c6af617cae6909cb	\N	t	2026-12-29 01:15:14.907065+00	\N
2	lab	\\x6673307db115c43690924bedff1c2b2dadb3dbd04ede36ab7034921b94aafc05	{1}	f	2026-12-29 01:15:15.055055+00	\N
3	leaked	\\x01bdeb509b5cd3a09bea50789de5b9ff7e4f675c62ae0aa23c7bc7a21f5118a7	\N	f	2026-12-29 01:15:15.062996+00	2026-12-29 01:15:15.069118+00
\.

COPY public.runners (holder, name, token_id, repositories, labels, only_for, obstacle, seen_at, busy_at) FROM stdin;
\\x262255027279960771c0a1252c19edd981e72eacd0a2ebb1f33aeeb7ab095ec4	lab-1	2	{1}	{}	{}	\N	2026-12-29 01:15:16.859131+00	2026-12-29 01:15:16.859131+00
\\x12ae94df2ed75f100616de6ed845f5b0352a8bb3d4fe18bd3651aaa98bec8f3a	lab-1	2	{1}	{}	{}	\N	2026-12-29 01:15:18.801953+00	2026-12-29 01:15:18.801953+00
\\xe2da8811f045cbaba251aef2d5db9edbcbabff1a20e9da77fe39be08ab649174	lab-1	2	{1}	{}	{}	\N	2026-12-29 01:15:20.509534+00	2026-12-29 01:15:20.509534+00
\.

COPY public.runs (id, repository_id, job_id, side, sha, testbed_id, system, packages, problem, created_at, upload_key, suite, branch, pull_request, is_thinned) FROM stdin;
1	1	1	base	bce0bcd1c45d83a208120c1bb4ddbc2c36a25211	1	Debian GNU/Linux 12 (bookworm), Linux 7.3.0-fc-v793	{}	\N	2026-12-29 01:15:16.875223+00	\N	\N	\N	\N	f
2	1	1	head	f79456768facac43d2abab35cc78f6bf86300380	1	Debian GNU/Linux 12 (bookworm), Linux 7.3.0-fc-v793	{}	\N	2026-12-29 01:15:16.875223+00	\N	\N	\N	\N	f
3	1	2	base	f79456768facac43d2abab35cc78f6bf86300380	1	Debian GNU/Linux 12 (bookworm), Linux 7.3.0-fc-v793	{}	\N	2026-12-29 01:15:18.813584+00	\N	\N	\N	\N	f
4	1	2	head	891f24b4fc8116395e673a265c74ffb3f750854e	1	Debian GNU/Linux 12 (bookworm), Linux 7.3.0-fc-v793	{}	\N	2026-12-29 01:15:18.813584+00	\N	\N	\N	\N	f
5	1	3	base	f79456768facac43d2abab35cc78f6bf86300380	1	Debian GNU/Linux 12 (bookworm), Linux 7.3.0-fc-v793	{}	\N	2026-12-29 01:15:20.520908+00	\N	\N	\N	\N	f
6	1	3	head	f5e00eaf313aac295fa3e9900a16a8d843336868	1	Debian GNU/Linux 12 (bookworm), Linux 7.3.0-fc-v793	{}	\N	2026-12-29 01:15:20.520908+00	\N	\N	\N	\N	f
7	1	\N	head	fd2cd9a0daffc71df43a475b0773acec3e8a6961	2		{}	\N	2026-12-29 01:15:22.161593+00	322a4bc2784e7854ac2f2e98d38e673c4f766988b41ebf74acafbeae057e6452	ci	main	\N	f
8	1	\N	head	4989f9344dc6bbe4464ce5e29e182236972c2763	2		{}	\N	2026-12-29 01:15:24.057403+00	38f779c0ae451c6d58046449bdefa53a2acc9b1c7b1f336043e0291e924de28a	ci	main	\N	f
9	1	\N	head	43195258feca672d7d994df8178a2425d0f73385	2		{}	\N	2026-12-29 01:15:25.614605+00	6a725731eb7bffcefaebc88c2ccfce4073d39bb8bef3b946daf8244e2214ece6	ci	main	\N	f
10	1	\N	head	715d263ff6927c7fea28220c9b4affd337032901	2		{}	\N	2026-12-29 01:15:27.206783+00	a12259b885975edd6e959a4d770f75d08d1dee83d7ec87568c9ab0409bbe0ed6	ci	main	\N	f
11	1	\N	head	14caa2b88e104931cf786831224fe6f21c253a50	2		{}	\N	2026-12-29 01:15:28.572491+00	543adca3ad61cf609273deb2b10a738eeaf1d6e3bddd26325cd14837d950629c	ci	main	\N	f
12	1	\N	head	c763806373d37bb4852330116cb2aa76af557722	2		{}	\N	2026-12-29 01:15:29.915444+00	322a4bc2784e7854ac2f2e98d38e673c4f766988b41ebf74acafbeae057e6452	ci	main	\N	f
13	1	\N	head	e1665ea971035ff20597de99f6c8b0299e3f4629	2		{}	\N	2026-12-29 01:15:31.517952+00	38f779c0ae451c6d58046449bdefa53a2acc9b1c7b1f336043e0291e924de28a	ci	main	\N	f
14	1	\N	head	60fa0e7537b4a61e6d84d8bfcfae7cb2fa7df376	2		{}	\N	2026-12-29 01:15:33.146893+00	2fa06fb5685c32997da62f6e6b4b9e7eab09a2485c3545b2872b625a056d7980	ci	main	\N	f
15	1	\N	head	12bb178c39cd8171ae90a802baa376d6dd178871	2		{}	\N	2026-12-29 01:15:34.513353+00	45df6557d44e5ffb364c29eae39e4150ab2e9b9aa34723a068b036a470238d38	ci	main	\N	f
16	1	\N	head	fd2ab4cc7b67920ea34d19d2969b0a2128d7332f	2		{}	\N	2026-12-29 01:15:36.368948+00	855030d6283216f51b18e14f43c427e84f33013eff263a11e72427a63badf8f4	ci	main	\N	f
17	1	\N	head	eeb7ddfc4002b2206f183da5e42fac5bf64534ce	2		{}	\N	2026-12-29 01:15:38.005736+00	51f6359f3d82807917b156bfb669b5b30bfddbb7a7bb99faf6aa748b0e562ef0	ci	main	\N	f
18	1	\N	head	73ac623c95912c80428abe47b79a365df2290a6e	2		{}	\N	2026-12-29 01:15:39.669605+00	887f5a7137e811281ce00fb27dd087c4eeb1dfe45c22982f45b99c10e0737c88	ci	main	\N	f
19	1	\N	head	bce0bcd1c45d83a208120c1bb4ddbc2c36a25211	2		{}	\N	2026-12-29 01:15:41.307571+00	2fa06fb5685c32997da62f6e6b4b9e7eab09a2485c3545b2872b625a056d7980	ci	main	\N	f
20	1	\N	head	f79456768facac43d2abab35cc78f6bf86300380	2		{}	\N	2026-12-29 01:15:42.968664+00	45df6557d44e5ffb364c29eae39e4150ab2e9b9aa34723a068b036a470238d38	ci	main	\N	f
21	1	\N	head	a3f69410ef8dbeb85ede7673ee31604a9bf95512	2		{}	\N	2026-12-29 01:15:44.360213+00	ba61a632b856133fbe171f19f18a9a66128aa9ae57c68c05830e8d5d670c6a69	ci	\N	4	f
22	1	\N	head	b6589fc6ab0dc82cf12099d1c2d40ab994e8410c	2		{}	\N	2025-12-18 00:00:00+00	data.js 1766016000000	legacy	\N	\N	f
23	1	\N	head	356a192b7913b04c54574d18c28d46e6395428ab	2		{}	\N	2025-12-19 00:00:00+00	data.js 1766102400000	legacy	\N	\N	f
24	1	\N	head	da4b9237bacccdf19c0760cab7aec4a8359010b0	2		{}	\N	2025-12-20 00:00:00+00	data.js 1766188800000	legacy	\N	\N	f
25	1	\N	head	77de68daecd823babbb58edb1c8e14d7106e83bb	2		{}	\N	2025-12-21 00:00:00+00	data.js 1766275200000	legacy	\N	\N	f
26	1	\N	head	1b6453892473a467d07372d45eb05abc2031647a	2		{}	\N	2025-12-22 00:00:00+00	data.js 1766361600000	legacy	\N	\N	f
27	1	\N	head	ac3478d69a3c81fa62e60f5c3696165a4e5e6ac4	2		{}	\N	2025-12-23 00:00:00+00	data.js 1766448000000	legacy	\N	\N	f
28	1	\N	head	c1dfd96eea8cc2b62785275bca38ac261256e278	2		{}	\N	2025-12-24 00:00:00+00	data.js 1766534400000	legacy	\N	\N	f
29	1	\N	head	902ba3cda1883801594b6e1b452790cc53948fda	2		{}	\N	2025-12-25 00:00:00+00	data.js 1766620800000	legacy	\N	\N	f
30	1	\N	head	fe5dbbcea5ce7e2988b8c69bcfdfde8904aabc1f	2		{}	\N	2025-12-26 00:00:00+00	data.js 1766707200000	legacy	\N	\N	f
31	1	\N	head	0ade7c2cf97f75d009975f4d720d1fa6c19f4897	2		{}	\N	2025-12-27 00:00:00+00	data.js 1766793600000	legacy	\N	\N	f
32	1	\N	head	b1d5781111d84f7b3fe45a0852e59758cd7a87e5	2		{}	\N	2025-12-28 00:00:00+00	data.js 1766880000000	legacy	\N	\N	f
33	1	\N	head	17ba0791499db908433b80f37c5fbc89b870084b	2		{}	\N	2025-12-29 00:00:00+00	data.js 1766966400000	legacy	\N	\N	f
34	1	\N	head	7b52009b64fd0a2a49e6d8a939753077792b0554	2		{}	\N	2025-12-30 00:00:00+00	data.js 1767052800000	legacy	\N	\N	f
35	1	\N	head	bd307a3ec329e10a2cff8fb87480823da114f8f4	2		{}	\N	2025-12-31 00:00:00+00	data.js 1767139200000	legacy	\N	\N	f
\.

COPY public.samples (run_id, series_id, median, raw_values, pairs, gated, steady_values, steady_pairs) FROM stdin;
1	1	99711877	{99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189}	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4}	t	\N	\N
1	2	398847506	{399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754}	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4}	t	\N	\N
2	1	99711877	{99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189}	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4}	t	\N	\N
2	2	398847506	{399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754}	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4}	t	\N	\N
3	1	99711877	{99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189}	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4}	t	\N	\N
10	3	100.1	\N	\N	t	\N	\N
17	3	150	\N	\N	t	\N	\N
3	2	398847506	{399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754}	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4}	t	\N	\N
4	1	199423753	{199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199622317,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199409110,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199423753,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,199392960,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377,200106377}	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4}	t	\N	\N
4	2	398847506	{399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754}	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4}	t	\N	\N
5	1	99711877	{99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189}	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4}	t	\N	\N
5	2	398847506	{399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754}	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4}	t	\N	\N
7	3	100	\N	\N	t	\N	\N
9	3	100.4	\N	\N	t	\N	\N
6	1	99711877	{99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99811159,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99704555,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99711877,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,99696480,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189,100053189}	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4}	t	\N	\N
6	2	398847506	{399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,399244635,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398818220,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398847506,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,398785920,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754,400212754}	{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,2,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,3,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4,4}	t	\N	\N
8	3	100.2	\N	\N	t	\N	\N
11	3	100.3	\N	\N	t	\N	\N
12	3	100	\N	\N	t	\N	\N
13	3	100.2	\N	\N	t	\N	\N
14	3	150.4	\N	\N	t	\N	\N
15	3	150.1	\N	\N	t	\N	\N
16	3	150.3	\N	\N	t	\N	\N
18	3	150.2	\N	\N	t	\N	\N
19	3	150.4	\N	\N	t	\N	\N
20	3	150.1	\N	\N	t	\N	\N
21	3	400	\N	\N	t	\N	\N
22	4	100	\N	\N	t	\N	\N
23	4	100.2	\N	\N	t	\N	\N
24	4	100.4	\N	\N	t	\N	\N
25	4	100.1	\N	\N	t	\N	\N
26	4	100.3	\N	\N	t	\N	\N
27	4	100	\N	\N	t	\N	\N
28	4	100.2	\N	\N	t	\N	\N
29	4	150.4	\N	\N	t	\N	\N
30	4	150.1	\N	\N	t	\N	\N
31	4	150.3	\N	\N	t	\N	\N
32	4	150	\N	\N	t	\N	\N
33	4	150.2	\N	\N	t	\N	\N
34	4	150.4	\N	\N	t	\N	\N
35	4	150.1	\N	\N	t	\N	\N
\.

COPY public.schedules (repository_id, suite, cron, due_at) FROM stdin;
\.

COPY public.series (id, repository_id, testbed_id, suite, benchmark, metric, unit, better, standing) FROM stdin;
1	1	1	storage	read	time	ns	lower	active
3	1	2	ci	parse	time	ns	lower	active
4	1	2	legacy	render	time	ns	lower	active
2	1	1	storage	write	time	ns	lower	archived
\.

COPY public.sessions (token_hash, expires_at, login, github_id, github_token, readable, writable, checked_at) FROM stdin;
\.

COPY public.steps (id, repository_id, series_id, "position", sha, committed_at, value_before, value_after, comparison, decision) FROM stdin;
3	1	3	7	60fa0e7537b4a61e6d84d8bfcfae7cb2fa7df376	2026-01-08 00:00:00+00	100.2	150.2	compare/e1665ea971035ff20597de99f6c8b0299e3f4629...60fa0e7537b4a61e6d84d8bfcfae7cb2fa7df376	confirmed
6	1	4	7	902ba3cda1883801594b6e1b452790cc53948fda	2025-12-25 00:00:00+00	100.2	150.2	compare/c1dfd96eea8cc2b62785275bca38ac261256e278...902ba3cda1883801594b6e1b452790cc53948fda	dismissed
\.

COPY public.stream_runs (stream_id, "position", run_id, sha, committed_at, base_position, comparison_id, note) FROM stdin;
1	12	1	bce0bcd1c45d83a208120c1bb4ddbc2c36a25211	2026-01-13 00:00:00+00	\N	\N	\N
1	13	2	f79456768facac43d2abab35cc78f6bf86300380	2026-01-14 00:00:00+00	12	1	\N
3	0	7	fd2cd9a0daffc71df43a475b0773acec3e8a6961	2026-01-01 00:00:00+00	\N	\N	\N
3	1	8	4989f9344dc6bbe4464ce5e29e182236972c2763	2026-01-02 00:00:00+00	\N	\N	\N
3	2	9	43195258feca672d7d994df8178a2425d0f73385	2026-01-03 00:00:00+00	\N	\N	\N
3	3	10	715d263ff6927c7fea28220c9b4affd337032901	2026-01-04 00:00:00+00	\N	\N	\N
3	4	11	14caa2b88e104931cf786831224fe6f21c253a50	2026-01-05 00:00:00+00	\N	\N	\N
3	5	12	c763806373d37bb4852330116cb2aa76af557722	2026-01-06 00:00:00+00	\N	\N	\N
3	6	13	e1665ea971035ff20597de99f6c8b0299e3f4629	2026-01-07 00:00:00+00	\N	\N	\N
3	7	14	60fa0e7537b4a61e6d84d8bfcfae7cb2fa7df376	2026-01-08 00:00:00+00	\N	\N	\N
3	8	15	12bb178c39cd8171ae90a802baa376d6dd178871	2026-01-09 00:00:00+00	\N	\N	\N
3	9	16	fd2ab4cc7b67920ea34d19d2969b0a2128d7332f	2026-01-10 00:00:00+00	\N	\N	\N
3	10	17	eeb7ddfc4002b2206f183da5e42fac5bf64534ce	2026-01-11 00:00:00+00	\N	\N	\N
3	11	18	73ac623c95912c80428abe47b79a365df2290a6e	2026-01-12 00:00:00+00	\N	\N	\N
3	12	19	bce0bcd1c45d83a208120c1bb4ddbc2c36a25211	2026-01-13 00:00:00+00	\N	\N	\N
3	13	20	f79456768facac43d2abab35cc78f6bf86300380	2026-01-14 00:00:00+00	\N	\N	\N
32	0	22	b6589fc6ab0dc82cf12099d1c2d40ab994e8410c	2025-12-18 00:00:00+00	\N	\N	\N
32	1	23	356a192b7913b04c54574d18c28d46e6395428ab	2025-12-19 00:00:00+00	\N	\N	\N
32	2	24	da4b9237bacccdf19c0760cab7aec4a8359010b0	2025-12-20 00:00:00+00	\N	\N	\N
32	3	25	77de68daecd823babbb58edb1c8e14d7106e83bb	2025-12-21 00:00:00+00	\N	\N	\N
32	4	26	1b6453892473a467d07372d45eb05abc2031647a	2025-12-22 00:00:00+00	\N	\N	\N
32	5	27	ac3478d69a3c81fa62e60f5c3696165a4e5e6ac4	2025-12-23 00:00:00+00	\N	\N	\N
32	6	28	c1dfd96eea8cc2b62785275bca38ac261256e278	2025-12-24 00:00:00+00	\N	\N	\N
32	7	29	902ba3cda1883801594b6e1b452790cc53948fda	2025-12-25 00:00:00+00	\N	\N	\N
32	8	30	fe5dbbcea5ce7e2988b8c69bcfdfde8904aabc1f	2025-12-26 00:00:00+00	\N	\N	\N
32	9	31	0ade7c2cf97f75d009975f4d720d1fa6c19f4897	2025-12-27 00:00:00+00	\N	\N	\N
32	10	32	b1d5781111d84f7b3fe45a0852e59758cd7a87e5	2025-12-28 00:00:00+00	\N	\N	\N
32	11	33	17ba0791499db908433b80f37c5fbc89b870084b	2025-12-29 00:00:00+00	\N	\N	\N
32	12	34	7b52009b64fd0a2a49e6d8a939753077792b0554	2025-12-30 00:00:00+00	\N	\N	\N
32	13	35	bd307a3ec329e10a2cff8fb87480823da114f8f4	2025-12-31 00:00:00+00	\N	\N	\N
\.

COPY public.streams (id, repository_id, testbed_id, suite, in_git_order, newest_commit_at, stale_from) FROM stdin;
1	1	1	storage	t	2026-01-14 00:00:00+00	\N
3	1	2	ci	t	2026-01-14 00:00:00+00	\N
32	1	2	legacy	f	2025-12-31 00:00:00+00	\N
\.

COPY public.tasks (kind, comparison_id, key, generation, attempts, run_at, leased_until, last_error, repository_id, priority, claim) FROM stdin;
\.

COPY public.testbeds (id, cpu, cores, gpu) FROM stdin;
1	AMD EPYC	2	
2	Linux-X64	0	
\.

COPY public.trends (series_id, stream_id, gated, recent_values, recent_positions, speedup, is_clear, drift, drift_commits, weight) FROM stdin;
1	1	t	{99711876.99999991,99711876.99999991}	{12,13}	1	f	\N	\N	2.220446049250313e-16
2	1	t	{398847506.00000054,398847506.00000054}	{12,13}	1	f	\N	\N	2.220446049250313e-16
3	3	t	{100,100.2,100.4,100.1,100.3,100,100.2,150.4,150.1,150.3,150,150.2,150.4,150.1}	{0,1,2,3,4,5,6,7,8,9,10,11,12,13}	0.6671105193075899	t	\N	\N	1000.4047995506793
4	32	t	{100,100.2,100.4,100.1,100.3,100,100.2,150.4,150.1,150.3,150,150.2,150.4,150.1}	{0,1,2,3,4,5,6,7,8,9,10,11,12,13}	0.6671105193075899	t	\N	\N	1000.4047995506793
\.

COPY public.upload_tokens (id, repository_id, name, token_hash, created_at, last_used_at, revoked_at) FROM stdin;
2	1	leaked	\\x05d52826e3698fa7e899635fad63a9af7578166717b6d863c233d3115b328a4c	2026-12-29 01:15:15.042407+00	\N	2026-12-29 01:15:15.048997+00
1	1	lab	\\x9c074c105d1f6f8e022feed19ee7a9ffad3778e0e5056a49b4db117d95d17ae1	2026-12-29 01:15:15.035494+00	2026-12-29 01:15:44.358233+00	\N
\.

COPY public.upload_verdicts (comparison_id, "position", summary, verdicts) FROM stdin;
5	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64. No earlier commit has this suite on that testbed."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": null, "file": null, "head": 100.0, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "threshold", "metric": "time", "status": "new", "display": null, "speedup": null, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
6	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64, and compared with fd2cd9a, the parent.", "Unpaired: base and head were measured at different times. 1 row judged by the threshold alone, having under 3 earlier results."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": 100.0, "file": null, "head": 100.2, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "threshold", "metric": "time", "status": "untouched", "display": "−0.2%", "speedup": 0.998003992015968, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
7	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64, and compared with 4989f93, the parent.", "Unpaired: base and head were measured at different times. 1 row judged by the threshold alone, having under 3 earlier results."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": 100.2, "file": null, "head": 100.4, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "threshold", "metric": "time", "status": "untouched", "display": "−0.2%", "speedup": 0.99800796812749, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
8	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64, and compared with 4319525, the parent.", "Unpaired: base and head were measured at different times. 1 row judged against past noise."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": 100.4, "file": null, "head": 100.1, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "history", "metric": "time", "status": "untouched", "display": "+0.3%", "speedup": 1.002997002997003, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
9	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64, and compared with 715d263, the parent.", "Unpaired: base and head were measured at different times. 1 row judged against past noise."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": 100.1, "file": null, "head": 100.3, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "history", "metric": "time", "status": "untouched", "display": "−0.2%", "speedup": 0.9980059820538385, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
10	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64, and compared with 14caa2b, the parent.", "Unpaired: base and head were measured at different times. 1 row judged against past noise."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": 100.3, "file": null, "head": 100.0, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "history", "metric": "time", "status": "untouched", "display": "+0.3%", "speedup": 1.003, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
11	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64, and compared with c763806, the parent.", "Unpaired: base and head were measured at different times. 1 row judged against past noise."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": 100.0, "file": null, "head": 100.2, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "history", "metric": "time", "status": "untouched", "display": "−0.2%", "speedup": 0.998003992015968, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
12	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64, and compared with e1665ea, the parent.", "Unpaired: base and head were measured at different times. 1 row judged against past noise."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": 100.2, "file": null, "head": 150.4, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "history", "metric": "time", "status": "regression", "display": "−33%", "speedup": 0.6662234042553191, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
13	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64, and compared with 60fa0e7, the parent.", "Unpaired: base and head were measured at different times. 1 row judged against past noise."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": 150.4, "file": null, "head": 150.1, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "history", "metric": "time", "status": "untouched", "display": "+0.2%", "speedup": 1.0019986675549635, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
14	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64, and compared with 12bb178, the parent.", "Unpaired: base and head were measured at different times. 1 row judged against past noise."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": 150.1, "file": null, "head": 150.3, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "history", "metric": "time", "status": "untouched", "display": "−0.1%", "speedup": 0.9986693280106452, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
15	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64, and compared with fd2ab4c, the parent.", "Unpaired: base and head were measured at different times. 1 row judged against past noise."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": 150.3, "file": null, "head": 150.0, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "history", "metric": "time", "status": "untouched", "display": "+0.2%", "speedup": 1.002, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
16	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64, and compared with eeb7ddf, the parent.", "Unpaired: base and head were measured at different times. 1 row judged against past noise."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": 150.0, "file": null, "head": 150.2, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "history", "metric": "time", "status": "untouched", "display": "−0.1%", "speedup": 0.9986684420772305, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
17	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64, and compared with 73ac623, the parent.", "Unpaired: base and head were measured at different times. 1 row judged against past noise."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": 150.2, "file": null, "head": 150.4, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "history", "metric": "time", "status": "untouched", "display": "−0.1%", "speedup": 0.9986702127659574, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
1	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64, and compared with bce0bcd, the parent.", "Unpaired: base and head were measured at different times. 1 row judged against past noise."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": 150.4, "file": null, "head": 150.1, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "history", "metric": "time", "status": "untouched", "display": "+0.2%", "speedup": 1.0019986675549635, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
18	0	{"name": "ci", "state": "measured", "problem": null, "remarks": ["Uploaded from Linux-X64, and compared with f794567, the merge base.", "Unpaired: base and head were measured at different times. 1 row judged against past noise."], "testbed": "Linux-X64", "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[{"log": null, "base": 150.1, "file": null, "head": 400.0, "name": "parse", "note": null, "unit": "ns", "pairs": 0, "suite": "ci", "method": "history", "metric": "time", "status": "regression", "display": "×2.7 slower", "speedup": 0.37525, "testbed": "Linux-X64", "borrowed": false, "interval": null, "statistic": "median", "threshold": null, "most_calls": null, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}]
18	1	{"name": "storage", "state": "not_measured", "problem": {"log": "", "message": "it needs a runner, and no webhook has asked for one"}, "remarks": [], "testbed": null, "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[]
18	2	{"name": "gpu", "state": "not_measured", "problem": {"log": "", "message": "it needs a runner, and no webhook has asked for one"}, "remarks": [], "testbed": null, "optional": false, "variants": [], "base_problem": null, "package_differences": []}	[]
\.

COPY public.verdicts (job_id, "position", verdict) FROM stdin;
1	1	{"log": null, "base": 99711877.0, "file": null, "head": 99711877.0, "name": "read", "note": null, "unit": "ns", "pairs": 5, "suite": "storage", "method": "lockstep", "metric": "time", "status": "untouched", "display": "0.0%", "speedup": 1.0, "testbed": "AMD EPYC, 2 cores", "borrowed": false, "interval": [1.0, 1.0], "statistic": "median", "threshold": null, "most_calls": 24, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}
1	2	{"log": null, "base": 398847506.0, "file": null, "head": 398847506.0, "name": "write", "note": null, "unit": "ns", "pairs": 5, "suite": "storage", "method": "lockstep", "metric": "time", "status": "untouched", "display": "0.0%", "speedup": 1.0, "testbed": "AMD EPYC, 2 cores", "borrowed": false, "interval": [1.0, 1.0], "statistic": "median", "threshold": "10%", "most_calls": 24, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}
2	1	{"log": null, "base": 99711877.0, "file": null, "head": 199423753.0, "name": "read", "note": null, "unit": "ns", "pairs": 5, "suite": "storage", "method": "lockstep", "metric": "time", "status": "regression", "display": "−50%", "speedup": 0.500000001502125, "testbed": "AMD EPYC, 2 cores", "borrowed": false, "interval": [0.500000000194788, 0.500000002809462], "statistic": "median", "threshold": null, "most_calls": 24, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}
2	2	{"log": null, "base": 398847506.0, "file": null, "head": 398847506.0, "name": "write", "note": null, "unit": "ns", "pairs": 5, "suite": "storage", "method": "lockstep", "metric": "time", "status": "untouched", "display": "0.0%", "speedup": 1.0, "testbed": "AMD EPYC, 2 cores", "borrowed": false, "interval": [1.0, 1.0], "statistic": "median", "threshold": "10%", "most_calls": 24, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}
3	1	{"log": null, "base": 99711877.0, "file": null, "head": 99711877.0, "name": "read", "note": null, "unit": "ns", "pairs": 5, "suite": "storage", "method": "lockstep", "metric": "time", "status": "untouched", "display": "0.0%", "speedup": 1.0, "testbed": "AMD EPYC, 2 cores", "borrowed": false, "interval": [1.0, 1.0], "statistic": "median", "threshold": null, "most_calls": 24, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}
3	2	{"log": null, "base": 398847506.0, "file": null, "head": 398847506.0, "name": "write", "note": null, "unit": "ns", "pairs": 5, "suite": "storage", "method": "lockstep", "metric": "time", "status": "untouched", "display": "0.0%", "speedup": 1.0, "testbed": "AMD EPYC, 2 cores", "borrowed": false, "interval": [1.0, 1.0], "statistic": "median", "threshold": "10%", "most_calls": 24, "shared_core": false, "renamed_from": null, "other_metrics": [], "base_is_broken": false, "function_changed": false}
\.

COPY public.wishes (id, comparison_id, filter, is_granted) FROM stdin;
\.

SELECT pg_catalog.setval('public.acknowledgements_id_seq', 2, true);

SELECT pg_catalog.setval('public.commands_id_seq', 1, false);

SELECT pg_catalog.setval('public.comparisons_id_seq', 19, true);

SELECT pg_catalog.setval('public.inbox_places', 5, true);

SELECT pg_catalog.setval('public.jobs_id_seq', 5, true);

SELECT pg_catalog.setval('public.pull_requests_id_seq', 5, true);

SELECT pg_catalog.setval('public.repositories_id_seq', 1, true);

SELECT pg_catalog.setval('public.runner_tokens_id_seq', 3, true);

SELECT pg_catalog.setval('public.runs_id_seq', 35, true);

SELECT pg_catalog.setval('public.series_id_seq', 4, true);

SELECT pg_catalog.setval('public.steps_id_seq', 6, true);

SELECT pg_catalog.setval('public.streams_id_seq', 32, true);

SELECT pg_catalog.setval('public.testbeds_id_seq', 2, true);

SELECT pg_catalog.setval('public.upload_tokens_id_seq', 2, true);

SELECT pg_catalog.setval('public.wishes_id_seq', 1, false);

ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);

ALTER TABLE ONLY public.acknowledgements
    ADD CONSTRAINT acknowledgements_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (pull_request_id, sha);

ALTER TABLE ONLY public.calibrations
    ADD CONSTRAINT calibrations_pkey PRIMARY KEY (runner, measured_at);

ALTER TABLE ONLY public.commands
    ADD CONSTRAINT commands_comment_id_key UNIQUE (comment_id);

ALTER TABLE ONLY public.commands
    ADD CONSTRAINT commands_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.commits
    ADD CONSTRAINT commits_pkey PRIMARY KEY (repository_id, sha);

ALTER TABLE ONLY public.comparisons
    ADD CONSTRAINT comparisons_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (guid);

ALTER TABLE ONLY public.early_verdicts
    ADD CONSTRAINT early_verdicts_pkey PRIMARY KEY (job_id, attempt, "position");

ALTER TABLE ONLY public.github_app
    ADD CONSTRAINT github_app_pkey PRIMARY KEY (is_the_one);

ALTER TABLE ONLY public.job_logs
    ADD CONSTRAINT job_logs_pkey PRIMARY KEY (job_id, attempt, byte_offset);

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.pull_requests
    ADD CONSTRAINT pull_requests_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.pull_requests
    ADD CONSTRAINT pull_requests_repository_id_number_key UNIQUE (repository_id, number);

ALTER TABLE ONLY public.ratios
    ADD CONSTRAINT ratios_pkey PRIMARY KEY (run_id, series_id);

ALTER TABLE ONLY public.refs
    ADD CONSTRAINT refs_pkey PRIMARY KEY (repository_id, name);

ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_github_host_github_id_key UNIQUE (github_host, github_id);

ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.run_benchmarks
    ADD CONSTRAINT run_benchmarks_pkey PRIMARY KEY (run_id, part);

ALTER TABLE ONLY public.runner_tokens
    ADD CONSTRAINT runner_tokens_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.runner_tokens
    ADD CONSTRAINT runner_tokens_token_hash_key UNIQUE (token_hash);

ALTER TABLE ONLY public.runners
    ADD CONSTRAINT runners_pkey PRIMARY KEY (holder, name);

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_job_id_side_key UNIQUE (job_id, side);

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.samples
    ADD CONSTRAINT samples_pkey PRIMARY KEY (run_id, series_id);

ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (repository_id, suite);

ALTER TABLE ONLY public.series
    ADD CONSTRAINT series_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (token_hash);

ALTER TABLE ONLY public.steps
    ADD CONSTRAINT steps_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.steps
    ADD CONSTRAINT steps_series_id_sha_key UNIQUE (series_id, sha);

ALTER TABLE ONLY public.stream_runs
    ADD CONSTRAINT stream_runs_pkey PRIMARY KEY (stream_id, "position", run_id);

ALTER TABLE ONLY public.streams
    ADD CONSTRAINT streams_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.streams
    ADD CONSTRAINT streams_repository_id_testbed_id_suite_key UNIQUE (repository_id, testbed_id, suite);

ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (kind, key);

ALTER TABLE ONLY public.testbeds
    ADD CONSTRAINT testbeds_cpu_cores_gpu_key UNIQUE (cpu, cores, gpu);

ALTER TABLE ONLY public.testbeds
    ADD CONSTRAINT testbeds_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.trends
    ADD CONSTRAINT trends_pkey PRIMARY KEY (series_id);

ALTER TABLE ONLY public.upload_tokens
    ADD CONSTRAINT upload_tokens_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.upload_tokens
    ADD CONSTRAINT upload_tokens_token_hash_key UNIQUE (token_hash);

ALTER TABLE ONLY public.upload_verdicts
    ADD CONSTRAINT upload_verdicts_pkey PRIMARY KEY (comparison_id, "position");

ALTER TABLE ONLY public.verdicts
    ADD CONSTRAINT verdicts_pkey PRIMARY KEY (job_id, "position");

ALTER TABLE ONLY public.wishes
    ADD CONSTRAINT wishes_pkey PRIMARY KEY (id);

CREATE INDEX acknowledgements_of_comparison ON public.acknowledgements USING btree (comparison_id);

CREATE INDEX acknowledgements_of_pull_request ON public.acknowledgements USING btree (repository_id, pull_request);

CREATE INDEX commands_waiting ON public.commands USING btree (repository_id, id) WHERE (NOT is_done);

CREATE INDEX comparisons_awaiting ON public.comparisons USING gin (awaited_shas);

CREATE INDEX comparisons_in_order ON public.comparisons USING btree (repository_id, id);

CREATE INDEX comparisons_of_base ON public.comparisons USING btree (repository_id, base_sha);

CREATE INDEX comparisons_of_head ON public.comparisons USING btree (repository_id, head_sha);

CREATE INDEX comparisons_of_pull_request ON public.comparisons USING btree (pull_request_id, id);

CREATE INDEX deliveries_waiting ON public.deliveries USING btree (repository_id, inbox_place) WHERE (inbox_place IS NOT NULL);

CREATE INDEX jobs_done ON public.jobs USING btree (repository_id, suite, id) WHERE (state = 'done'::text);

CREATE INDEX jobs_failed ON public.jobs USING btree (finished_at) WHERE (state = 'failed'::text);

CREATE INDEX jobs_of_comparison ON public.jobs USING btree (comparison_id);

CREATE INDEX jobs_queued ON public.jobs USING btree (repository_id, priority, id) WHERE (state = 'queued'::text);

CREATE INDEX jobs_running ON public.jobs USING btree (lease_expires_at) WHERE (state = 'running'::text);

CREATE INDEX jobs_started ON public.jobs USING btree (repository_id, needs, started_at);

CREATE INDEX jobs_whole ON public.jobs USING btree (finished_at) WHERE ((NOT is_thinned) AND (finished_at IS NOT NULL));

CREATE UNIQUE INDEX repositories_name ON public.repositories USING btree (lower(name));

CREATE INDEX runs_in_order ON public.runs USING btree (repository_id, id);

CREATE INDEX runs_of_commit ON public.runs USING btree (repository_id, sha);

CREATE INDEX runs_whole ON public.runs USING btree (created_at) WHERE (NOT is_thinned);

CREATE INDEX samples_of_series ON public.samples USING btree (series_id);

CREATE INDEX series_by_name ON public.series USING btree (repository_id, md5(benchmark));

CREATE UNIQUE INDEX series_key ON public.series USING btree (repository_id, testbed_id, suite, md5(benchmark), metric, unit, better);

CREATE INDEX steps_in_order ON public.steps USING btree (repository_id, decision, committed_at, "position", id);

CREATE INDEX stream_runs_in_time ON public.stream_runs USING btree (stream_id, committed_at) INCLUDE ("position");

CREATE INDEX trends_of_stream ON public.trends USING btree (stream_id);

CREATE INDEX uploads_in_time ON public.runs USING btree (repository_id, suite, testbed_id, created_at) WHERE (job_id IS NULL);

CREATE UNIQUE INDEX uploads_key ON public.runs USING btree (repository_id, sha, suite, testbed_id, COALESCE(pull_request, 0), upload_key) WHERE (job_id IS NULL);

CREATE INDEX wishes_of_comparison ON public.wishes USING btree (comparison_id);

CREATE TRIGGER delete_samples AFTER DELETE ON public.runs FOR EACH ROW EXECUTE FUNCTION public.delete_samples();

ALTER TABLE ONLY public.acknowledgements
    ADD CONSTRAINT acknowledgements_comparison_id_fkey FOREIGN KEY (comparison_id) REFERENCES public.comparisons(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.acknowledgements
    ADD CONSTRAINT acknowledgements_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pull_request_id_fkey FOREIGN KEY (pull_request_id) REFERENCES public.pull_requests(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.commands
    ADD CONSTRAINT commands_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.commits
    ADD CONSTRAINT commits_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.comparisons
    ADD CONSTRAINT comparisons_pull_request_id_fkey FOREIGN KEY (pull_request_id) REFERENCES public.pull_requests(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.comparisons
    ADD CONSTRAINT comparisons_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.early_verdicts
    ADD CONSTRAINT early_verdicts_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.job_logs
    ADD CONSTRAINT job_logs_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_comparison_id_fkey FOREIGN KEY (comparison_id) REFERENCES public.comparisons(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.pull_requests
    ADD CONSTRAINT pull_requests_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.ratios
    ADD CONSTRAINT ratios_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.refs
    ADD CONSTRAINT refs_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.run_benchmarks
    ADD CONSTRAINT run_benchmarks_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.runners
    ADD CONSTRAINT runners_token_id_fkey FOREIGN KEY (token_id) REFERENCES public.runner_tokens(id);

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_testbed_id_fkey FOREIGN KEY (testbed_id) REFERENCES public.testbeds(id);

ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.series
    ADD CONSTRAINT series_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.series
    ADD CONSTRAINT series_testbed_id_fkey FOREIGN KEY (testbed_id) REFERENCES public.testbeds(id);

ALTER TABLE ONLY public.steps
    ADD CONSTRAINT steps_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.steps
    ADD CONSTRAINT steps_series_id_fkey FOREIGN KEY (series_id) REFERENCES public.series(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.stream_runs
    ADD CONSTRAINT stream_runs_stream_id_fkey FOREIGN KEY (stream_id) REFERENCES public.streams(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.streams
    ADD CONSTRAINT streams_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.streams
    ADD CONSTRAINT streams_testbed_id_fkey FOREIGN KEY (testbed_id) REFERENCES public.testbeds(id);

ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_comparison_id_fkey FOREIGN KEY (comparison_id) REFERENCES public.comparisons(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.trends
    ADD CONSTRAINT trends_series_id_fkey FOREIGN KEY (series_id) REFERENCES public.series(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.trends
    ADD CONSTRAINT trends_stream_id_fkey FOREIGN KEY (stream_id) REFERENCES public.streams(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.upload_tokens
    ADD CONSTRAINT upload_tokens_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.upload_verdicts
    ADD CONSTRAINT upload_verdicts_comparison_id_fkey FOREIGN KEY (comparison_id) REFERENCES public.comparisons(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.verdicts
    ADD CONSTRAINT verdicts_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;

ALTER TABLE ONLY public.wishes
    ADD CONSTRAINT wishes_comparison_id_fkey FOREIGN KEY (comparison_id) REFERENCES public.comparisons(id) ON DELETE CASCADE;

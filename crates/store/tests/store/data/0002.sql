-- A job that a runner with a card is measuring.
insert into comparisons (repository_id, head_sha, base_sha, threshold, state) values (1, repeat('d', 40), repeat('c', 40), '5%', 'queued');
insert into jobs (comparison_id, suite, needs, priority, state, attempt, runner, runner_labels, started_at, plan)
select 3, 's', '{gpu}', 1, 'running', 1, 'lab', '{gpu}', now(), plan from jobs;

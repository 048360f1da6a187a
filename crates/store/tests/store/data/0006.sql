-- A job that its runner does not take.
insert into jobs (comparison_id, suite, needs, priority, state, plan, obstacle)
select 4, 's', '{}', 2, 'queued', plan, '{"runner": "lab", "reason": "it has no sandbox"}' from jobs where id = 1;

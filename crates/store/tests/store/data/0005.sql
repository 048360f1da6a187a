-- A step that someone has confirmed, and a backfill.
insert into streams (repository_id, testbed_id, suite) values (1, 1, 's');
insert into trends values (1, 1, true, '{100, 50}', '{0, 1}', 2, true, null, null, 1);
insert into steps (repository_id, series_id, position, sha, committed_at, value_before, value_after, comparison, decision)
    values (1, 1, 1, repeat('b', 40), now(), 100, 50, 'comparisons/1', 'confirmed');
insert into comparisons (repository_id, head_sha, base_hint_sha, base_sha, threshold, state, requested)
    values (1, repeat('f', 40), repeat('e', 40), repeat('e', 40), '5%', 'queued', 'backfill');

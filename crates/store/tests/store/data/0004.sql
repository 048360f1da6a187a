-- An upload, and its token.
insert into upload_tokens (repository_id, name, token_hash) values (1, 'ci', '\x01');
insert into runs (repository_id, side, sha, testbed_id, system, packages, upload_key, suite, branch)
    values (1, 'head', repeat('e', 40), 1, '', '{}', 'key', 's', 'main');
insert into results (run_id, position, benchmark, outcome) values (2, 0, 'a', '{"status": "ok"}');
insert into samples (run_id, series_id, median, gated, raw_values, pairs) values (2, 1, 70, true, '{}', '{}');

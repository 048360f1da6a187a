-- A pull request with a verdict, and a push that had no config. The times are a test's own.
insert into repositories (name, clone_url, public) values ('owner/name', '/nowhere', false);
insert into pull_requests (repository_id, number, title, closed) values (1, 1, 'Faster', false);
insert into comparisons (repository_id, pull_request_id, head_sha, base_sha, threshold, state, gate, headline, message) values
    (1, 1, repeat('b', 40), repeat('a', 40), '5%', 'done', 'passed', '×2.0 · 1 improvement', null),
    (1, null, repeat('c', 40), null, null, 'failed', null, null, 'neither commit has a photofinish.toml');
insert into jobs (comparison_id, suite, needs, priority, state, attempt, plan, summary) values (1, 's', '{}', 0, 'done', 1,
    '{"name": "s", "base": {"harness": "native", "setup": [], "run": "x"}, "head": {"harness": "native", "setup": [], "run": "x"},
      "needs": [], "filter": null, "optional": false, "threshold": "5%", "budget": "30m", "timeout": "1m", "setup_timeout": "30m"}',
    '{"name": "s", "optional": false, "state": "measured", "problem": null, "base_problem": null, "testbed": "CPU, 2 cores",
      "package_differences": []}');
insert into verdicts values (1, 1,
    '{"suite": "s", "name": "a", "file": null, "status": "improvement", "metric": "time", "unit": "ns", "base": 100.0,
      "head": 50.0, "speedup": 2.0, "display": "×2.0", "interval": [1.9, 2.1], "pairs": 5, "method": "lockstep",
      "testbed": "CPU, 2 cores", "note": null, "log": null, "base_is_broken": false, "other_metrics": []}');
insert into testbeds (cpu, cores) values ('CPU', 2);
insert into runs (repository_id, job_id, side, sha, testbed_id, system, packages) values (1, 1, 'head', repeat('b', 40), 1, 'Linux', '{}');
insert into results values (1, 0, 'a', null, '{"status": "ok"}');
insert into series (repository_id, testbed_id, suite, benchmark, metric, unit, better) values (1, 1, 's', 'a', 'time', 'ns', 'lower');
insert into samples values (1, 1, 50, '{50, 51, 49}', '{0, 0, 1}');

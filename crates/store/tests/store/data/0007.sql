-- An acknowledgement.
insert into acknowledgements (repository_id, pull_request, comparison_id, given_by, reason, concerns) values (1, 1, 1, 'maintainer',
    'Intended', '[{"matter": {"kind": "regression", "suite": "s", "about": ["b", "time"]}, "speedup": 0.5, "interval": null}]');

insert into acknowledgements (repository_id, pull_request, comparison_id, given_by, reason, concerns, withdrawn_by, withdrawn_at)
values (1, 1, 1, 'maintainer', 'Too hasty', '[]', 'reviewer', now());

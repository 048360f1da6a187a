-- A list that was made from other jobs than the comparison's, and so must be passed over.
insert into row_lists (repository_id, comparison_id, source, inputs, suites, tally)
    values (1, 1, 'jobs', '0', '[]', '{"kinds": [], "log_speedups": 0, "largest_change": 0, "metrics": []}');

insert into notices (repository_id, sha, content)
values (1, repeat('b', 40), jsonb_build_object(
    'commit', repeat('b', 40), 'subject', 'Slower', 'base', repeat('a', 40), 'commits', 1, 'or_one_of', '[]'::jsonb,
    'is_gradual', false, 'benchmarks', '[]'::jsonb, 'benchmark_count', 0, 'page', 'steps/1'));

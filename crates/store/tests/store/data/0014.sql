insert into notices (repository_id, sha, content)
values (1, repeat('b', 40), jsonb_build_object(
    'commit', repeat('b', 40), 'subject', 'Slower', 'base', repeat('a', 40), 'commits', 1, 'or_one_of', '[]'::jsonb,
    'is_gradual', false, 'benchmarks', '[]'::jsonb, 'benchmark_count', 0, 'page', 'steps/1'));
-- A session with a plain token, which the next migration must remove.
insert into sessions (token_hash, expires_at, login, github_id, github_token) values ('\x14', 'infinity', 'reader', 2, 'ghu_plain');

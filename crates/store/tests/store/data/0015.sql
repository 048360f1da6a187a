-- A calibration of a namesake with a token, and a person's session.
insert into calibrations values ('lab', now() - interval '1 day', 'CPU, 4 cores', '5%', 1, false);
insert into sessions (token_hash, expires_at, login, github_id, sealed_token) values ('\x15', 'infinity', 'reader', 2, '\x0102');

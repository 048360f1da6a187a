-- A runner token for one repository.
insert into runner_tokens (name, token_hash, repositories) values ('lab', '\x02', '{1}');

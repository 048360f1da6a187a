-- Why a runner that could take a waiting job does not: `{"runner": ..., "reason": ...}`.
alter table jobs add column obstacle jsonb;

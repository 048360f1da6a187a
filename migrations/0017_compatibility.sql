-- Oldest server: 17

-- The oldest server that can serve on each migration, where a server's version is the number of its newest migration.
-- One with no row here allows no older server. Servers of every later version read this table, so it must not change.
create table migration_compatibility (
    version bigint primary key,
    oldest_server bigint not null
);

-- A newer server wrote this, and failed before it had applied the migration.
insert into migration_compatibility values (9999, 9998);

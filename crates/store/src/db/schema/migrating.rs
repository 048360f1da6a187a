//! Brings the database up to a server's schema, while other servers may be using it.

use std::time::Duration;

use photofinish_core::timings::Timings;
use sqlx::PgConnection;
use sqlx::migrate::{Migrate, MigrateError, Migration};
use tokio::time::sleep;

use super::{FIRST_FENCED, Schema, fence, first_release, oldest_server};
use crate::{Result, StoreError};

const TABLE: &str = "_sqlx_migrations";
/// Requests queue behind a migration that waits for a table. This is also less than Postgres's `deadlock_timeout`, so
/// the migration is the one to give way.
const LOCK_TIMEOUT: &str = "set lock_timeout = '500ms'";
const RETRY_PAUSE: Duration = Duration::from_secs(2);

/// The caller must close `connection` afterwards, which frees its locks.
pub(crate) async fn migrate(connection: &mut PgConnection, schema: &Schema, timings: Timings) -> Result<()> {
    // A server with nothing to apply does not wait for a newer one's migration.
    let exists = sqlx::query_scalar::<_, bool>("select to_regclass($1) is not null").bind(TABLE);
    let is_new = !exists.fetch_one(&mut *connection).await?;
    if is_new || !pending(connection, schema).await?.is_empty() {
        connection.lock().await?;
        connection.ensure_migrations_table(TABLE).await?;
        let pending = pending(connection, schema).await?;
        if !is_new && pending.iter().any(|migration| migration.version == FIRST_FENCED) {
            first_release::until_stopped(connection).await?;
        }
        for migration in pending {
            apply(connection, migration, timings).await?;
        }
    }
    let cause = fence::by_migration(connection, schema.version()).await?;
    cause.or(fence::by_notice(connection, schema.version()).await?).map_or(Ok(()), |cause| Err(cause.into()))
}

/// The migrations that the database lacks. It may have later ones than `schema`, but no different ones.
async fn pending<'a>(connection: &mut PgConnection, schema: &'a Schema) -> Result<Vec<&'a Migration>> {
    let mut pending: Vec<&Migration> = schema.0.iter().collect();
    for applied in connection.list_applied_migrations(TABLE).await? {
        match pending.iter().position(|own| own.version == applied.version).map(|place| pending.remove(place)) {
            Some(own) if own.checksum != applied.checksum => Err(MigrateError::VersionMismatch(own.version))?,
            None if applied.version < schema.version() => Err(MigrateError::VersionMissing(applied.version))?,
            _ => {}
        }
    }
    Ok(pending)
}

async fn apply(connection: &mut PgConnection, migration: &Migration, timings: Timings) -> Result<()> {
    let (version, oldest) = (migration.version, oldest_server(migration));
    if version > FIRST_FENCED {
        // The row counts only once the migration is applied. It replaces what an attempt that failed has left.
        let record = sqlx::query(
            "insert into migration_compatibility values ($1, $2) on conflict (version) do update set oldest_server = $2",
        );
        record.bind(version).bind(oldest).execute(&mut *connection).await?;
        fence::shut_out(connection, oldest, timings.lease).await?;
    }
    if oldest < version {
        apply_beside_servers(connection, migration).await
    } else {
        Ok(connection.apply(TABLE, migration).await.map(drop)?)
    }
}

async fn apply_beside_servers(connection: &mut PgConnection, migration: &Migration) -> Result<()> {
    sqlx::raw_sql(LOCK_TIMEOUT).execute(&mut *connection).await?;
    while let Err(error) = connection.apply(TABLE, migration).await.map_err(StoreError::from) {
        if !error.is_a_lock_timeout() && !error.is_a_deadlock() {
            return Err(error);
        }
        tracing::warn!(migration = migration.version, "a table is in use, so the migration will be tried again");
        sleep(RETRY_PAUSE).await;
    }
    sqlx::raw_sql("reset lock_timeout").execute(connection).await?;
    Ok(())
}

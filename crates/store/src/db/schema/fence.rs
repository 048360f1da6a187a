//! Keeps a server away from a schema that it cannot use.
//!
//! Each version has two advisory locks. Every pooled connection shares the first, so a migration that holds it knows
//! that no server of that version can write. A newer server holds the second, the notice, to ask those servers to step
//! aside. The keys are the id of `_sqlx_migrations` with the version, which is negated for the notice. Servers of
//! different versions must agree on all this, so it cannot change.

use std::time::{Duration, Instant};

use sqlx::PgConnection;
use tokio::sync::watch;
use tokio::time::sleep;

use super::FIRST_FENCED;
use crate::Superseded;

const POLL: Duration = Duration::from_millis(100);

/// A running server's side of the fence.
#[derive(Clone)]
pub(crate) struct Fence {
    pub(super) version: i64,
    pub(super) superseded: watch::Sender<Option<Superseded>>,
}

impl Fence {
    pub fn new(version: i64) -> Self {
        Self { version, superseded: watch::Sender::default() }
    }

    /// Lets a new connection in, unless the schema has moved on or is about to. A notice alone keeps none out, since
    /// the requests in flight may need them.
    pub async fn admit(&self, connection: &mut PgConnection) -> sqlx::Result<()> {
        let lock = "select pg_try_advisory_lock_shared('_sqlx_migrations'::regclass::integer, $1::integer)";
        // The schema is read after the lock is taken, so no migration can come between the two.
        let cause = match sqlx::query_scalar(lock).bind(self.version).fetch_one(&mut *connection).await? {
            true => by_migration(connection, self.version).await?,
            false => Some(Superseded::Migrating),
        };
        let Some(cause) = cause else { return Ok(()) };
        self.superseded.send_replace(Some(cause));
        Err(sqlx::Error::Configuration(cause.into()))
    }
}

pub(super) async fn by_notice(connection: &mut PgConnection, version: i64) -> sqlx::Result<Option<Superseded>> {
    let probe = "select pg_try_advisory_xact_lock_shared('_sqlx_migrations'::regclass::integer, -$1::integer)";
    let is_free: bool = sqlx::query_scalar(probe).bind(version).fetch_one(connection).await?;
    Ok((!is_free).then_some(Superseded::Migrating))
}

/// The database must have had migration 17.
pub(crate) async fn by_migration(connection: &mut PgConnection, version: i64) -> sqlx::Result<Option<Superseded>> {
    let newest = sqlx::query_scalar::<_, Option<i64>>(
        "select max(version) from _sqlx_migrations left join migration_compatibility using (version)
         where coalesce(oldest_server, version) > $1",
    );
    Ok(newest.bind(version).fetch_one(connection).await?.map(Superseded::Migrated))
}

/// Asks the servers before version `oldest` to step aside, and returns when none is connected. They stay out for as
/// long as `connection` lasts. Those that outlast `patience` are disconnected, since nobody serves meanwhile.
pub(super) async fn shut_out(connection: &mut PgConnection, oldest: i64, patience: Duration) -> sqlx::Result<()> {
    let notice = "select pg_advisory_lock('_sqlx_migrations'::regclass::integer, -version::integer)
                  from generate_series($1, $2 - 1) as version";
    let lock =
        "select coalesce(bool_and(pg_try_advisory_lock('_sqlx_migrations'::regclass::integer, version::integer)), true)
                from generate_series($1, $2 - 1) as version";
    let disconnect = "select pg_terminate_backend(pid) from pg_locks
                      where locktype = 'advisory' and database = (select oid from pg_database where datname = current_database())
                          and classid = '_sqlx_migrations'::regclass and objid::bigint between $1 and $2 - 1 and objsubid = 2
                          and pid <> pg_backend_pid()";
    sqlx::query(notice).bind(FIRST_FENCED).bind(oldest).execute(&mut *connection).await?;
    let mut asked_at = None;
    while !sqlx::query_scalar::<_, bool>(lock).bind(FIRST_FENCED).bind(oldest).fetch_one(&mut *connection).await? {
        let asked_at = asked_at.get_or_insert_with(|| {
            tracing::info!("waiting for older servers to step aside, since they cannot use the next schema");
            Instant::now()
        });
        if asked_at.elapsed() > patience {
            let ended = sqlx::query(disconnect).bind(FIRST_FENCED).bind(oldest).execute(&mut *connection).await?;
            tracing::warn!(connections = ended.rows_affected(), "disconnected older servers that did not step aside");
        }
        sleep(POLL).await;
    }
    Ok(())
}

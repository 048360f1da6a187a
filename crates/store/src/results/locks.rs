//! The locks that a large upload holds while it is written, in the place of its repository's. They last for the transaction.

use sqlx::{PgConnection, Postgres, Transaction};
use tokio::sync::{Mutex, MutexGuard};

use crate::{RepositoryId, Result, Store};

/// Uploads wait here first, since one that waited in Postgres would hold a connection. Few repositories share a line.
static LINES: [Mutex<()>; 256] = [const { Mutex::const_new(()) }; 256];

impl Store {
    /// Makes a repository's uploads take turns, so that their ids are in the order of their commits. Keep the guard
    /// until the transaction ends.
    pub(super) async fn begin_upload(
        &self,
        repository: RepositoryId,
    ) -> Result<(MutexGuard<'static, ()>, Transaction<'static, Postgres>)> {
        let turn = LINES[repository.0.unsigned_abs() as usize % LINES.len()].lock().await;
        let mut tx = self.pool.begin().await?;
        lock(&mut tx, format!("uploads of {}", repository.0)).await?;
        Ok((turn, tx))
    }
}

pub(super) async fn lock_series(tx: &mut PgConnection, repository: i64, testbed: i64) -> Result<()> {
    lock(tx, format!("series of {repository} on {testbed}")).await
}

async fn lock(tx: &mut PgConnection, name: String) -> Result<()> {
    sqlx::query!("select from pg_advisory_xact_lock(hashtextextended($1, 0))", name).execute(tx).await?;
    Ok(())
}

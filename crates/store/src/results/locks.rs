//! The locks that a large upload holds while it is written, in the place of its repository's. They last for the transaction.

use sqlx::PgConnection;

use crate::{RepositoryId, Result};

/// Makes a repository's uploads take turns, so that their ids are in the order of their commits. It is taken first.
pub(super) async fn lock_uploads(tx: &mut PgConnection, repository: RepositoryId) -> Result<()> {
    lock(tx, format!("uploads of {}", repository.0)).await
}

pub(super) async fn lock_series(tx: &mut PgConnection, repository: i64, testbed: i64) -> Result<()> {
    lock(tx, format!("series of {repository} on {testbed}")).await
}

async fn lock(tx: &mut PgConnection, name: String) -> Result<()> {
    sqlx::query!("select from pg_advisory_xact_lock(hashtextextended($1, 0))", name).execute(tx).await?;
    Ok(())
}

//! Stores what the gate says of a comparison, whenever its evidence has changed.

use photofinish_core::api::State;
use photofinish_core::comparison::{Comparison, SuiteSummary};
use sqlx::PgConnection;

use super::evidence::{self, Assembled};
use crate::db::columns::to_text;
use crate::{ComparisonId, Result, Store, tasks};

/// Ends the comparison, or keeps it open while something is still to come. False if GitHub has nothing new to hear.
/// The caller holds the comparison's lock.
pub(crate) async fn conclude(tx: &mut PgConnection, id: ComparisonId) -> Result<bool> {
    let Assembled { comparison, is_busy } = evidence::assemble(tx, id).await?;
    let due_at = comparison.iter().flat_map(|comparison| &comparison.suites).filter_map(SuiteSummary::due_at).min();
    sqlx::query!(
        "update comparisons set upload_due_at = $2 where id = $1 and upload_due_at is distinct from $2",
        id.0,
        due_at
    )
    .execute(&mut *tx)
    .await?;
    match comparison.filter(|comparison| !comparison.only_waits()) {
        // A failure or a regression is told at once.
        comparison if is_busy => keep_open(tx, id).await.map(|()| comparison.is_some_and(|so_far| !so_far.is_pending)),
        Some(comparison) if comparison.is_pending => keep_open(tx, id).await.map(|()| true),
        Some(comparison) => end_with_verdict(tx, id, &comparison).await.map(|()| true),
        None => end_idle(tx, id).await,
    }
}

async fn keep_open(tx: &mut PgConnection, id: ComparisonId) -> Result<()> {
    sqlx::query!(
        "update comparisons set state = 'queued', gate = null, headline = null, display = null, is_acknowledged = false,
             finished_at = null
         where id = $1 and state <> 'queued'",
        id.0,
    )
    .execute(tx)
    .await?;
    Ok(())
}

async fn end_with_verdict(tx: &mut PgConnection, id: ComparisonId, comparison: &Comparison) -> Result<()> {
    let has_failed = sqlx::query_scalar!(
        r#"select exists (select from jobs j where comparison_id = $1 and state = 'failed' and filter is null and not exists (
               select from jobs where (comparison_id, suite) = ($1, j.suite) and id > j.id and filter is null and state = 'done'))
               as "has_failed!""#,
        id.0,
    );
    let state = if has_failed.fetch_one(&mut *tx).await? { State::Failed } else { State::Done };
    sqlx::query!(
        "update comparisons set state = $2, gate = $3, headline = $4, display = $5, is_acknowledged = $6,
             finished_at = case when headline = $4 then coalesce(finished_at, now()) else now() end
         where id = $1",
        id.0,
        state.name(),
        to_text(comparison.gate)?,
        comparison.headline,
        comparison.display,
        comparison.is_acknowledged(),
    )
    .execute(tx)
    .await?;
    Ok(())
}

async fn end_idle(tx: &mut PgConnection, id: ComparisonId) -> Result<bool> {
    let ended = sqlx::query!(
        "update comparisons set finished_at = now(), state = case idle when 'no_suite' then 'done' else 'failed' end,
             message = case idle when 'no_suite' then 'Nothing to run'
                                 else 'There is no suite to run, and no results have been uploaded yet' end
         where id = $1 and idle is not null and base_sha is not null",
        id.0,
    );
    Ok(ended.execute(tx).await?.rows_affected() > 0)
}

impl Store {
    /// Turns the required uploads that have not come in time into gaps.
    pub async fn stop_waiting_for_overdue_uploads(&self) -> Result<()> {
        loop {
            let mut tx = self.pool.begin().await?;
            // One that has shown nothing so far has a message that says so.
            let due = sqlx::query!(
                r#"update comparisons set upload_due_at = null,
                       message = case when gate is null and state = 'failed' then null else message end
                   where id = (select id from comparisons where upload_due_at <= now() for no key update skip locked limit 1)
                   returning id, state in ('queued', 'done', 'failed') and base_sha is not null as "is_judged!""#,
            );
            let Some(due) = due.fetch_optional(&mut *tx).await? else { return Ok(()) };
            if due.is_judged && conclude(&mut tx, ComparisonId(due.id)).await? {
                tasks::publish(&mut tx, ComparisonId(due.id)).await?;
            }
            tx.commit().await?;
        }
    }
}

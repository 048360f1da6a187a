//! Stores what the gate says of a comparison, whenever its evidence has changed.

use photofinish_core::comparison::{Comparison, Ending, Event, SuiteSummary};
use sqlx::PgConnection;

use super::evidence::{self, Assembled};
use super::lifecycle;
use crate::rows::of_jobs;
use crate::{ComparisonId, Extent, Result, Store};

/// Ends the comparison, or keeps it open while something is still to come. The caller holds its lock.
pub(crate) async fn conclude(tx: &mut PgConnection, id: ComparisonId) -> Result<()> {
    of_jobs::renew_list(tx, id).await?;
    let Assembled { comparison, is_busy, .. } = evidence::assemble(tx, id, Extent::Leading(1)).await?;
    let due_at = comparison.iter().flat_map(|comparison| &comparison.suites).filter_map(SuiteSummary::due_at).min();
    sqlx::query!(
        "update comparisons set upload_due_at = $2 where id = $1 and upload_due_at is distinct from $2",
        id.0,
        due_at
    )
    .execute(&mut *tx)
    .await?;
    let event = match comparison.filter(|comparison| !comparison.only_waits()) {
        // A failure or a regression is published at once, without waiting for the remaining jobs.
        comparison if is_busy => Event::WorkRemains { has_news: comparison.is_some_and(|so_far| !so_far.is_pending) },
        Some(comparison) if comparison.is_pending => Event::WorkRemains { has_news: true },
        Some(comparison) => {
            let is_acknowledged = comparison.is_acknowledged();
            let (Comparison { gate, headline, display, .. }, job_failed) = (comparison, has_failed_job(tx, id).await?);
            Event::Judged { how: Ending::Judged { gate, headline, display, job_failed }, is_acknowledged }
        }
        None => Event::NothingMeasured,
    };
    lifecycle::apply(tx, id, event).await.map(drop)
}

/// A failed job does not count if a later job has succeeded with the same suite or shard.
async fn has_failed_job(tx: &mut PgConnection, id: ComparisonId) -> Result<bool> {
    let has_failed = sqlx::query_scalar!(
        r#"select exists (select from jobs j where comparison_id = $1 and state = 'failed' and filter is null and not exists (
               select from jobs where (comparison_id, suite) = ($1, j.suite) and id > j.id and filter is null and state = 'done'
                   and coalesce(shard_group <> j.shard_group or shard = j.shard, true)))
           as "has_failed!""#,
        id.0,
    );
    Ok(has_failed.fetch_one(tx).await?)
}

impl Store {
    /// Turns the required uploads that have not come in time into gaps.
    pub async fn stop_waiting_for_overdue_uploads(&self) -> Result<()> {
        loop {
            let mut tx = self.pool.begin().await?;
            // A comparison with no verdict yet has a message saying that it waits, which must now be cleared.
            let due = sqlx::query!(
                r#"update comparisons set upload_due_at = null,
                       message = case when gate is null and state = 'failed' then null else message end
                   where id = (select id from comparisons where upload_due_at <= now() for no key update skip locked limit 1)
                   returning id, state in ('queued', 'done', 'failed') and base_sha is not null as "is_judged!""#,
            );
            let Some(due) = due.fetch_optional(&mut *tx).await? else { return Ok(()) };
            if due.is_judged {
                conclude(&mut tx, ComparisonId(due.id)).await?;
            }
            tx.commit().await?;
        }
    }
}

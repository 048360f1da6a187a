//! Ends a comparison that is no longer wanted.

use sqlx::PgConnection;

use crate::{ComparisonId, Result, tasks};

/// False if it had ended.
pub(crate) async fn cancel(tx: &mut PgConnection, id: ComparisonId, reason: &str) -> Result<bool> {
    let cancelled = sqlx::query_scalar!(
        r#"update comparisons c set state = 'cancelled', message = $2, finished_at = now() from comparisons before
           where before.id = c.id and c.id = $1 and c.state in ('queued', 'awaiting_approval')
           returning c.base_sha is not null or before.state = 'awaiting_approval' or exists (
               select from comparisons where (repository_id, head_sha) = (c.repository_id, c.head_sha) and id < c.id)
               as "was_pending!""#,
        id.0,
        reason,
    );
    let Some(was_pending) = cancelled.fetch_optional(&mut *tx).await? else { return Ok(false) };
    sqlx::query!(
        "update jobs set state = 'cancelled', finished_at = now() where comparison_id = $1 and state in ('queued', 'running')",
        id.0,
    )
    .execute(&mut *tx)
    .await?;
    if was_pending {
        tasks::publish(tx, id).await?;
    }
    Ok(true)
}

//! Who has accepted what, and why. An acknowledgement holds for its pull request's later comparisons.

use photofinish_core::api::ComparisonView;
use photofinish_core::gate::{Acknowledgement, Concern};
use sqlx::PgConnection;

use crate::columns::{from_json, from_text, to_json};
use crate::{ComparisonId, RepositoryId, Result, comparisons, conclusions};

/// Oldest first.
pub(crate) async fn of(
    connection: &mut PgConnection,
    id: ComparisonId,
) -> Result<Vec<(Acknowledgement, Vec<Concern>)>> {
    let rows = sqlx::query!(
        "select a.given_by, a.reason, a.given_at, a.concerns, given.head_sha
         from comparisons c left join pull_requests p on p.id = c.pull_request_id
         join acknowledgements a on a.repository_id = c.repository_id and a.comparison_id <= c.id
             and (a.pull_request = coalesce(p.number, c.merged_number) or a.comparison_id = c.id)
         join comparisons given on given.id = a.comparison_id
         where c.id = $1 order by a.id",
        id.0,
    );
    (rows.fetch_all(connection).await?.into_iter())
        .map(|row| {
            let given = Acknowledgement {
                by: row.given_by,
                reason: row.reason,
                at: row.given_at,
                commit: from_text(row.head_sha)?,
            };
            Ok((given, from_json(row.concerns)?))
        })
        .collect()
}

/// Acknowledges all that the gate counts. False if that is nothing. The caller holds the comparison's lock.
pub(crate) async fn add(
    tx: &mut PgConnection,
    repository: RepositoryId,
    id: ComparisonId,
    by: &str,
    reason: &str,
) -> Result<bool> {
    let Some(view) = comparisons::view(tx, repository, id).await?.filter(ComparisonView::can_be_acknowledged) else {
        return Ok(false);
    };
    sqlx::query!(
        "insert into acknowledgements (repository_id, pull_request, comparison_id, given_by, reason, concerns)
         select $1, coalesce(p.number, c.merged_number), c.id, $3, $4, $5
         from comparisons c left join pull_requests p on p.id = c.pull_request_id where c.id = $2",
        repository.0,
        id.0,
        by,
        reason,
        to_json(view.comparison.as_ref().map_or(&[][..], |comparison| &comparison.concerns))?,
    )
    .execute(&mut *tx)
    .await?;
    if view.comparison.is_some() {
        return conclusions::conclude(tx, id).await;
    }
    // It has no suite or row to lift: it could not be planned, or nothing has been uploaded.
    sqlx::query!(
        "update comparisons set gate = 'passed', is_acknowledged = true, required_uploads = '[]', upload_due_at = null
         where id = $1",
        id.0,
    )
    .execute(tx)
    .await?;
    Ok(true)
}

//! Reads acknowledgements. Each one also applies to its pull request's later comparisons.

use photofinish_core::comparison::{Acknowledgement, Blocker};
use sqlx::PgConnection;

use crate::db::columns::{from_json, from_text};
use crate::{ComparisonId, Result};

/// The acknowledgements that apply to the comparison, oldest first, each with the blockers that it accepted.
pub(crate) async fn of(
    connection: &mut PgConnection,
    id: ComparisonId,
) -> Result<Vec<(Acknowledgement, Vec<Blocker>)>> {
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

//! Gives, reads and withdraws acknowledgements. Each applies to its comparison, and to its pull request's later ones.

use photofinish_core::api::Withdrawal;
use photofinish_core::comparison::{Acknowledgement, Blocker};
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::db::columns::from_text;
use crate::{ComparisonId, Result};

/// Both lists have the oldest first.
#[derive(Default)]
pub(crate) struct Acknowledgements {
    /// Each with the blockers that it accepted.
    pub standing: Vec<(Acknowledgement, Vec<Blocker>)>,
    pub withdrawn: Vec<Withdrawal>,
}

pub(crate) async fn of(connection: &mut PgConnection, id: ComparisonId) -> Result<Acknowledgements> {
    let rows = sqlx::query!(
        r#"select a.given_by, a.reason, a.given_at, a.withdrawn_by, a.withdrawn_at, given.head_sha,
             case when withdrawn_at is null then concerns else '[]' end as "concerns!: Json<Vec<Blocker>>"
         from comparisons c left join pull_requests p on p.id = c.pull_request_id
         join acknowledgements a on a.repository_id = c.repository_id and a.comparison_id <= c.id
             and (a.pull_request = coalesce(p.number, c.merged_number) or a.comparison_id = c.id)
         join comparisons given on given.id = a.comparison_id
         where c.id = $1 order by a.id"#,
        id.0,
    );
    let mut all = Acknowledgements::default();
    for row in rows.fetch_all(connection).await? {
        let acknowledgement = Acknowledgement {
            by: row.given_by,
            reason: row.reason,
            at: row.given_at,
            commit: from_text(row.head_sha)?,
        };
        match row.withdrawn_by.zip(row.withdrawn_at) {
            Some((by, at)) => all.withdrawn.push(Withdrawal { by, at, acknowledgement }),
            None => all.standing.push((acknowledgement, row.concerns.0)),
        }
    }
    Ok(all)
}

pub(crate) async fn add(
    tx: &mut PgConnection,
    id: ComparisonId,
    by: &str,
    reason: &str,
    blockers: &[Blocker],
) -> Result<()> {
    sqlx::query!(
        "insert into acknowledgements (repository_id, pull_request, comparison_id, given_by, reason, concerns)
         select c.repository_id, coalesce(p.number, c.merged_number), c.id, $2, $3, $4
         from comparisons c left join pull_requests p on p.id = c.pull_request_id where c.id = $1",
        id.0,
        by,
        reason,
        Json(blockers) as _,
    )
    .execute(tx)
    .await?;
    Ok(())
}

/// Withdraws all that stand on the comparison's pull request. For each: whether it accepted this one with no rows.
pub(crate) async fn withdraw(tx: &mut PgConnection, id: ComparisonId, by: &str) -> Result<Vec<bool>> {
    let withdrawn = sqlx::query_scalar!(
        r#"update acknowledgements a set withdrawn_by = $2, withdrawn_at = now()
           from comparisons c join pull_requests p on p.id = c.pull_request_id
           where c.id = $1 and (a.repository_id, a.pull_request) = (c.repository_id, p.number) and withdrawn_at is null
           returning a.comparison_id = c.id and a.concerns = '[]' as "had_no_rows!""#,
        id.0,
        by,
    );
    Ok(withdrawn.fetch_all(tx).await?)
}

/// The others that have passed by the pull request's acknowledgements: earlier runs of this head, and merge groups.
pub(crate) async fn also_lifted(tx: &mut PgConnection, id: ComparisonId) -> Result<Vec<ComparisonId>> {
    let ids = sqlx::query_scalar!(
        "select o.id from comparisons c join pull_requests p on p.id = c.pull_request_id
         join comparisons o on o.repository_id = c.repository_id and o.id <> c.id and o.is_acknowledged
             and ((o.pull_request_id, o.head_sha) = (p.id, c.head_sha) or o.merged_number = p.number)
         where c.id = $1 order by o.id",
        id.0,
    );
    Ok(ids.fetch_all(tx).await?.into_iter().map(ComparisonId).collect())
}

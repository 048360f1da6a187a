//! Creates and cancels the comparisons of a merge queue's groups.

use chrono::{DateTime, Utc};
use photofinish_core::comparison::Origin;
use photofinish_core::model::Sha;
use sqlx::PgConnection;

use crate::comparisons::lifecycle::{self, NewComparison};
use crate::{ComparisonId, Result};

const DROPPED: &str = "It has left the merge queue.";

pub struct MergeGroup {
    pub head: Sha,
    pub base: Sha,
    pub base_branch: Option<String>,
    /// The pull request that it adds to its base.
    pub number: Option<i32>,
    pub is_destroyed: bool,
}

pub(crate) async fn apply(tx: &mut PgConnection, repository: i64, group: &MergeGroup) -> Result<()> {
    let known = sqlx::query_scalar!(
        "select max(id) from comparisons where repository_id = $1 and head_sha = $2 and is_merge_group",
        repository,
        group.head.as_str(),
    );
    match (known.fetch_one(&mut *tx).await?, group.is_destroyed) {
        (Some(id), true) => lifecycle::cancel(tx, ComparisonId(id), DROPPED).await.map(drop),
        (None, false) => {
            let (base_hint, base_branch) = (Some(group.base.as_str()), group.base_branch.as_deref());
            let new = NewComparison {
                base_hint,
                base_branch,
                ..NewComparison::on_branch(group.head.as_str(), Some("merge queue"))
            };
            lifecycle::create(tx, repository, &Origin::MergeGroup(group.number), new).await.map(drop)
        }
        _ => Ok(()),
    }
}

pub(crate) async fn keep_only(
    tx: &mut PgConnection,
    repository: i64,
    groups: &[MergeGroup],
    as_of: DateTime<Utc>,
) -> Result<()> {
    // The margin allows for clock skew, and for a listing that lags behind a delivery.
    let gone = sqlx::query_scalar!(
        "select id from comparisons
         where repository_id = $1 and is_merge_group and state = 'queued' and head_sha <> all($2)
             and created_at + interval '1 minute' < $3",
        repository,
        &groups.iter().map(|group| group.head.to_string()).collect::<Vec<_>>(),
        as_of,
    );
    for id in gone.fetch_all(&mut *tx).await? {
        lifecycle::cancel(tx, ComparisonId(id), DROPPED).await?;
    }
    for group in groups {
        apply(tx, repository, group).await?;
    }
    Ok(())
}

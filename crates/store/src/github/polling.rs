//! How a repository is reached on GitHub, and the results of polling it.

use std::collections::HashMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use photofinish_core::model::Sha;

use super::identities::{self, IdentitySource};
use super::{command_queue, deliveries, merge_groups, pushes};
use crate::{Command, Identity, MergeGroup, Push, RepositoryId, Result, Store, Task, repositories};

pub struct RepositoryLink {
    pub name: String,
    pub clone_url: String,
    /// The key of the repository's mirrors and caches.
    pub cache_key: String,
    pub github_id: Option<i64>,
    pub installation_id: Option<i64>,
    pub is_removed: bool,
    pub is_followed: bool,
    pub default_branch: Option<String>,
    pub watched_since: DateTime<Utc>,
    pub comments_since: DateTime<Utc>,
}

/// The stored state of a pull request, which the reconciler compares with GitHub's.
pub struct KnownPullRequest {
    pub closed: bool,
    pub updated_at: Option<DateTime<Utc>>,
    pub head_sha: Option<String>,
}

impl Store {
    pub async fn link(&self, repository: RepositoryId) -> Result<RepositoryLink> {
        let link = sqlx::query_as!(
            RepositoryLink,
            r#"select name, clone_url, github_id, installation_id, is_removed, is_followed, default_branch, watched_since,
                   comments_since, cache_key::text as "cache_key!"
               from repositories where id = $1"#,
            repository.0,
        );
        Ok(link.fetch_one(&self.pool).await?)
    }

    /// Queues a reconciliation for each repository that has not had one for `age`.
    pub async fn reconcile_soon(&self, age: Duration, also_unfollowed: bool) -> Result<()> {
        let due = sqlx::query_scalar!(
            "update repositories set reconciled_at = now() where id in (
                 select id from repositories
                 where (is_followed or $2) and not is_removed and coalesce(reconciled_at + make_interval(secs => $1) <= now(), true)
                 for no key update skip locked)
             returning id",
            age.as_secs_f64(),
            also_unfollowed,
        );
        for id in due.fetch_all(&self.pool).await? {
            self.enqueue(Task::Reconcile(RepositoryId(id))).await?;
        }
        Ok(())
    }

    /// Updates the repository's name and visibility. False if its name now belongs to another repository.
    pub async fn refresh_identity(&self, repository: RepositoryId, identity: &Identity) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        let known = deliveries::find_served(&mut tx, identity).await?.filter(|known| known.id == repository.0);
        if let Some(known) = &known {
            identities::refresh(&mut tx, known, identity, IdentitySource::Api).await?;
        }
        tx.commit().await?;
        Ok(known.is_some())
    }

    /// The pull requests that are stored as open, and those in `numbers`.
    pub async fn known_pull_requests(
        &self,
        repository: RepositoryId,
        numbers: &[i32],
    ) -> Result<HashMap<i32, KnownPullRequest>> {
        let rows = sqlx::query!(
            "select number, closed, updated_at,
                 (select head_sha from comparisons where pull_request_id = p.id order by id desc limit 1)
             from pull_requests p where repository_id = $1 and updated_at is not null and (not closed or number = any($2))",
            repository.0,
            numbers,
        );
        let mut known = HashMap::new();
        for row in rows.fetch_all(&self.pool).await? {
            let pull = KnownPullRequest { closed: row.closed, updated_at: row.updated_at, head_sha: row.head_sha };
            known.insert(row.number, pull);
        }
        Ok(known)
    }

    pub async fn save_polled_commands(
        &self,
        repository: RepositoryId,
        found: &[Command],
        until: DateTime<Utc>,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        sqlx::query!(
            "update repositories set comments_since = greatest(comments_since, $2) where id = $1",
            repository.0,
            until
        )
        .execute(&mut *tx)
        .await?;
        for command in found {
            command_queue::add(&mut tx, repository.0, command).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Records the default branch's tip. A tip that has moved counts as a push; the first one seen does not.
    pub async fn save_polled_tip(&self, repository: RepositoryId, branch: &str, tip: &Sha) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let before =
            sqlx::query_scalar!("select seen_tip from repositories where id = $1 for no key update", repository.0);
        let before: Option<Sha> = before.fetch_one(&mut *tx).await?.and_then(|sha| sha.parse().ok());
        match before {
            Some(before) if before == *tip => return Ok(()),
            Some(_) => {
                pushes::apply(&mut tx, repository.0, &Push { branch: branch.to_owned(), head: tip.clone(), before })
                    .await?
            }
            None => pushes::note_tip(&mut tx, repository.0, tip).await?,
        }
        Ok(tx.commit().await?)
    }

    /// Brings the merge queue's comparisons in line with `groups`. `asked_at` is from before GitHub listed them.
    pub async fn save_polled_queue(
        &self,
        repository: RepositoryId,
        groups: &[MergeGroup],
        asked_at: DateTime<Utc>,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        repositories::lock(&mut tx, repository).await?;
        merge_groups::keep_only(&mut tx, repository.0, groups, asked_at).await?;
        Ok(tx.commit().await?)
    }
}

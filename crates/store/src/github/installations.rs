//! The GitHub App, and the repositories that it is installed on.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::identities::{self, IdentitySource};
use crate::comparisons::lifecycle;
use crate::db::columns::{from_json, to_json};
use crate::{ComparisonId, Identity, RepositoryId, Result, Store, Task, repositories, tasks};

impl Store {
    pub async fn github_app<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        let found = sqlx::query_scalar!("select credentials from github_app").fetch_optional(&self.pool).await?;
        found.map(from_json).transpose()
    }

    /// Replaces the App's credentials, and ends all GitHub sign-ins, since they were made through the old App.
    pub async fn set_github_app(&self, credentials: &impl Serialize) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        sqlx::query!(
            "insert into github_app (credentials) values ($1) on conflict (is_the_one) do update set credentials = $1",
            to_json(credentials)?,
        )
        .execute(&mut *tx)
        .await?;
        sqlx::query!("delete from sessions where login is not null").execute(&mut *tx).await?;
        tasks::enqueue(&mut tx, Task::ListInstallations).await?;
        Ok(tx.commit().await?)
    }

    /// Records that the App is installed on a repository. `identity` must have GitHub's id and the clone URL.
    pub async fn install(&self, installation: i64, identity: &Identity) -> Result<RepositoryId> {
        let mut tx = self.pool.begin().await?;
        let id = match identities::find_to_install(&mut tx, identity).await? {
            Some(known) => {
                identities::refresh(&mut tx, &known, identity, IdentitySource::List).await?;
                known.id
            }
            None => {
                identities::release_name(&mut tx, None, identity).await?;
                let added = sqlx::query_scalar!(
                    "insert into repositories (name, clone_url, public, github_host, github_id, by_hand, is_followed)
                     values ($1, $2, $3, $4, $5, false, true) returning id",
                    identity.name.as_str(),
                    identity.clone_url,
                    identity.is_private == Some(false),
                    identity.host,
                    identity.id,
                );
                added.fetch_one(&mut *tx).await?
            }
        };
        // Commands that were written while the App was uninstalled are not run now.
        let changed = sqlx::query!(
            "update repositories set installation_id = $2, is_removed = false,
                 comments_since = case when is_removed then now() else comments_since end
             where id = $1 and installation_id is distinct from $2",
            id,
            installation,
        );
        if changed.execute(&mut *tx).await?.rows_affected() > 0 {
            sqlx::query!("update sessions set checked_at = null where login is not null").execute(&mut *tx).await?;
            tasks::publish_current(&mut tx, id).await?;
            tasks::enqueue(&mut tx, Task::Reconcile(RepositoryId(id))).await?;
            tasks::enqueue(&mut tx, Task::Index(RepositoryId(id))).await?;
        }
        tx.commit().await?;
        Ok(RepositoryId(id))
    }

    /// Marks the other repositories as uninstalled. Results stay, and one added by hand works on without the App.
    pub async fn uninstall_all_but(&self, kept: &[RepositoryId], kept_installations: &[i64]) -> Result<()> {
        let gone = sqlx::query_scalar!(
            "select id from repositories where installation_id is not null and installation_id <> all($2) and id <> all($1)",
            &kept.iter().map(|id| id.0).collect::<Vec<_>>(),
            kept_installations,
        );
        for id in gone.fetch_all(&self.pool).await? {
            let mut tx = self.pool.begin().await?;
            repositories::lock(&mut tx, RepositoryId(id)).await?;
            // Without the App we would not hear that it became private, so it is made private unless added by hand.
            let waiting = sqlx::query_scalar!(
                "with removed as (
                     update repositories set installation_id = null, is_removed = not by_hand, public = public and by_hand
                     where id = $1 returning is_removed)
                 select id from comparisons, removed
                 where is_removed and repository_id = $1 and state in ('queued', 'awaiting_approval') order by id",
                id,
            );
            for comparison in waiting.fetch_all(&mut *tx).await? {
                lifecycle::cancel(&mut tx, ComparisonId(comparison), "The GitHub App was removed.").await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }
}

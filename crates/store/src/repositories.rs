//! The registered repositories.

use photofinish_core::api::{AddRepository, RepositorySummary};
use photofinish_core::model::RepoName;
use sqlx::PgConnection;

use crate::db::columns::from_text;
use crate::{RepositoryId, Result, Store, Task, tasks};

const REMOVAL_ATTEMPTS: u32 = 10;

#[derive(Clone, Debug)]
pub struct Repository {
    pub id: RepositoryId,
    pub name: RepoName,
    pub public: bool,
    /// GitHub has told us of it, or its clone URL is there. Only then do pages link to GitHub.
    pub is_on_github: bool,
}

pub struct RepositorySettings {
    pub clone_url: String,
    pub config: Option<String>,
    /// False if the GitHub App added it. Its clone URL and its visibility then follow GitHub's.
    pub by_hand: bool,
    pub is_installed: bool,
    /// Why the last attempt to read it with git failed.
    pub git_error: Option<String>,
}

impl Store {
    /// Adding a name again replaces its settings and keeps its results. True if it is new.
    pub async fn add_repository(&self, repository: &AddRepository) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        let row = sqlx::query!(
            r#"insert into repositories (name, clone_url, public, fallback_config, kept_private) values ($1, $2, $3, $4, not $3)
               on conflict (lower(name)) do update set name = $1, clone_url = $2, public = $3, fallback_config = $4,
                   kept_private = not $3, by_hand = true, is_removed = false
               returning id, xmax = 0 as "added!""#,
            repository.name.as_str(),
            repository.clone_url,
            repository.public,
            repository.config,
        );
        let row = row.fetch_one(&mut *tx).await?;
        tasks::enqueue(&mut tx, Task::Index(RepositoryId(row.id))).await?;
        tx.commit().await?;
        Ok(row.added)
    }

    /// Deletes it with all its results, comparisons, decisions and upload tokens.
    pub async fn remove_repository(&self, repository: RepositoryId) -> Result<()> {
        let delete = async || -> Result<()> {
            sqlx::query!("delete from repositories where id = $1", repository.0).execute(&self.pool).await?;
            Ok(())
        };
        // The cascade locks the repository and then its rows. A writer locks them in the other order, through its
        // foreign keys, so any writer can deadlock with this. Once Postgres aborts the deletion, the writer ends.
        for _ in 1..REMOVAL_ATTEMPTS {
            match delete().await {
                Err(error) if error.is_a_deadlock() => {}
                result => return result,
            }
        }
        delete().await
    }

    pub async fn repository(&self, name: &RepoName) -> Result<Option<Repository>> {
        let found = sqlx::query!(
            r#"select id, name, public, github_id is not null
                   or lower(name) = regexp_replace(lower(clone_url), '^.*[/@]github\.com[:/]|(\.git)?/?$', '', 'g')
                       and clone_url ~* 'github\.com' as "is_on_github!"
               from repositories where lower(name) = lower($1)"#,
            name.as_str(),
        );
        let Some(row) = found.fetch_optional(&self.pool).await? else { return Ok(None) };
        let (id, name) = (RepositoryId(row.id), from_text(row.name)?);
        Ok(Some(Repository { id, name, public: row.public, is_on_github: row.is_on_github }))
    }

    pub async fn repository_settings(&self, repository: RepositoryId) -> Result<RepositorySettings> {
        let settings = sqlx::query_as!(
            RepositorySettings,
            r#"select clone_url, fallback_config as config, by_hand, installation_id is not null as "is_installed!",
                   (select last_error from tasks where kind = 'survey' and key = r.id::text) as git_error
               from repositories r where id = $1"#,
            repository.0,
        );
        Ok(settings.fetch_one(&self.pool).await?)
    }

    /// Replaces the stored config, and leaves the other settings alone.
    pub async fn set_stored_config(&self, repository: RepositoryId, config: Option<&str>) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        sqlx::query!("update repositories set fallback_config = $2 where id = $1", repository.0, config)
            .execute(&mut *tx)
            .await?;
        tasks::enqueue(&mut tx, Task::Index(repository)).await?;
        Ok(tx.commit().await?)
    }

    /// The public repositories, and the private ones in `readable`. `None` lists them all.
    pub async fn repositories(&self, readable: Option<&[RepositoryId]>) -> Result<Vec<RepositorySummary>> {
        let readable: Option<Vec<i64>> = readable.map(|ids| ids.iter().map(|id| id.0).collect());
        let rows = sqlx::query!(
            r#"select name, public,
                   (select count(*) from pull_requests where repository_id = r.id and not closed) as "open!",
                   (select created_at from comparisons where repository_id = r.id order by id desc limit 1) as last_activity
               from repositories r where public or coalesce(id = any($1), true) order by lower(name)"#,
            readable.as_deref(),
        );
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                Ok(RepositorySummary {
                    name: from_text(row.name)?,
                    public: row.public,
                    open_pull_requests: row.open,
                    last_activity: row.last_activity,
                })
            })
            .collect()
    }
}

/// Locks the repository's row, which serialises its uploads, deliveries, plans and commands.
pub(crate) async fn lock(tx: &mut PgConnection, repository: RepositoryId) -> Result<()> {
    sqlx::query!("select id from repositories where id = $1 for no key update", repository.0).fetch_one(tx).await?;
    Ok(())
}

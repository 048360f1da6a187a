//! Pushes to the default branch. Those that still wait merge into the newest.

use photofinish_core::model::Sha;
use sqlx::PgConnection;

use crate::comparisons::cancellations;
use crate::db::columns::from_optional_text;
use crate::{ComparisonId, RepositoryId, Result, Store, repositories, tasks};

pub struct Push {
    pub branch: String,
    pub head: Sha,
    pub before: Option<Sha>,
}

pub(crate) async fn apply(tx: &mut PgConnection, repository: i64, push: &Push) -> Result<()> {
    let comparison = sqlx::query_scalar!(
        "insert into comparisons (repository_id, head_sha, head_branch, base_branch, previous_sha, state)
         select $1, $2, $3, $3, $4, 'queued' where not exists (
             select from comparisons where repository_id = $1 and head_sha = $2 and pull_request_id is null
                 and state <> 'failed' and not from_upload and requested is null)
         returning id",
        repository,
        push.head.as_str(),
        push.branch,
        push.before.as_ref().map(Sha::as_str),
    );
    if let Some(comparison) = comparison.fetch_optional(&mut *tx).await? {
        tasks::plan(tx, ComparisonId(comparison)).await?;
    }
    note_tip(tx, repository, &push.head).await?;
    // Even a commit that is known may have rewritten the history.
    tasks::index(tx, repository).await
}

pub(crate) async fn note_tip(tx: &mut PgConnection, repository: i64, tip: &Sha) -> Result<()> {
    sqlx::query!("update repositories set seen_tip = $2 where id = $1", repository, tip.as_str()).execute(tx).await?;
    Ok(())
}

impl Store {
    /// `ancestors` are those of the push's head, nearest first. Returns what it now counts as pushed onto.
    pub async fn absorb_waiting_pushes(
        &self,
        repository: RepositoryId,
        push: ComparisonId,
        ancestors: &[Sha],
    ) -> Result<Option<Sha>> {
        let mut tx = self.pool.begin().await?;
        repositories::lock(&mut tx, repository).await?;
        // It stops at one that has begun, since that is the base of those after it.
        let nearest = sqlx::query!(
            r#"select c.id, c.head_sha, c.previous_sha, own.head_sha as newest,
                   c.state = 'queued' and not exists (select from jobs where comparison_id = c.id and attempt > 0) as "is_waiting!",
                   exists (select from runs where repository_id = $1 and sha = c.head_sha and job_id is null) as "has_uploads!"
               from unnest($3::text[]) with ordinality as a (sha, distance)
               join comparisons c on c.repository_id = $1 and c.head_sha = a.sha
               join comparisons own on own.id = $2 and own.state = 'queued'
               where c.pull_request_id is null and c.requested is null and not c.from_upload and c.state in ('queued', 'done')
               order by distance"#,
            repository.0,
            push.0,
            &ancestors.iter().map(Sha::to_string).collect::<Vec<_>>(),
        );
        let mut onto = None;
        for older in nearest.fetch_all(&mut *tx).await?.into_iter().take_while(|older| older.is_waiting) {
            let reason =
                format!("Measured together with the later push {}.", older.newest.get(..7).unwrap_or_default());
            cancellations::cancel(&mut tx, ComparisonId(older.id), &reason).await?;
            // Its uploads need no runner, and keep their verdict.
            if older.has_uploads {
                sqlx::query!(
                    "insert into comparisons (repository_id, head_sha, head_branch, base_branch, state, from_upload)
                     select repository_id, head_sha, head_branch, base_branch, 'queued', true from comparisons where id = $1",
                    older.id,
                )
                .execute(&mut *tx)
                .await?;
                tasks::judge_uploads(&mut tx, repository.0, &[older.head_sha]).await?;
            }
            onto = older.previous_sha.or(onto);
        }
        let onto = sqlx::query_scalar!(
            "update comparisons set previous_sha = coalesce($2, previous_sha) where id = $1 returning previous_sha",
            push.0,
            onto,
        );
        let onto = onto.fetch_one(&mut *tx).await?;
        tx.commit().await?;
        from_optional_text(onto)
    }
}

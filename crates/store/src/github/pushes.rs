//! Pushes to the default branch. Those that are still queued are merged into the newest.

use photofinish_core::comparison::Origin;
use photofinish_core::model::Sha;
use sqlx::PgConnection;

use crate::comparisons::lifecycle::{self, NewComparison};
use crate::db::columns::from_optional_text;
use crate::{ComparisonId, RepositoryId, Result, Store, Task, repositories, tasks};

pub struct Push {
    pub branch: String,
    pub head: Sha,
    pub before: Option<Sha>,
}

pub(crate) async fn apply(tx: &mut PgConnection, repository: i64, push: &Push) -> Result<()> {
    let is_known = sqlx::query_scalar!(
        r#"select exists (select from comparisons where repository_id = $1 and head_sha = $2 and pull_request_id is null
               and state <> 'failed' and not from_upload and requested is null) as "is_known!""#,
        repository,
        push.head.as_str(),
    );
    if !is_known.fetch_one(&mut *tx).await? {
        let new = NewComparison {
            previous_head: push.before.as_ref(),
            ..NewComparison::on_branch(push.head.as_str(), Some(&push.branch))
        };
        lifecycle::create(tx, repository, &Origin::Push, new).await?;
    }
    note_tip(tx, repository, &push.head).await?;
    // Even a push of a known commit may have rewritten the history.
    tasks::enqueue(tx, Task::Index(RepositoryId(repository))).await
}

pub(crate) async fn note_tip(tx: &mut PgConnection, repository: i64, tip: &Sha) -> Result<()> {
    sqlx::query!("update repositories set seen_tip = $2 where id = $1", repository, tip.as_str()).execute(tx).await?;
    Ok(())
}

impl Store {
    /// Cancels the queued pushes among `ancestors` (nearest first). Returns the tip from before the oldest of them.
    pub async fn absorb_waiting_pushes(
        &self,
        repository: RepositoryId,
        push: ComparisonId,
        ancestors: &[Sha],
    ) -> Result<Option<Sha>> {
        let mut tx = self.pool.begin().await?;
        repositories::lock(&mut tx, repository).await?;
        // The loop stops at a push that has begun, since that is the base of those after it.
        let nearest = sqlx::query!(
            r#"select c.id, c.head_sha, c.head_branch, c.previous_sha, own.head_sha as newest,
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
            lifecycle::cancel(&mut tx, ComparisonId(older.id), &reason).await?;
            // Its uploads need no runner, and keep their verdict.
            if older.has_uploads {
                let new = NewComparison::on_branch(&older.head_sha, older.head_branch.as_deref());
                lifecycle::create(&mut tx, repository.0, &Origin::Upload(None), new).await?;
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

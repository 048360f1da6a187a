//! The verdicts on a comparison's uploads. They join those of its jobs, if it has any.

use photofinish_core::comparison::{Ending, Lifecycle, Phase, SuiteSummary};
use photofinish_core::config::{GitHubConfig, Threshold, TimeLimit};
use photofinish_core::model::{Commit, Sha};

use crate::comparisons::{conclusions, lifecycle, plan_input};
use crate::db::columns::{from_optional_text, to_json};
use crate::db::stored::{self, StoredSummary};
use crate::rows::lists::{self, ListSource};
use crate::{ComparisonId, RepositoryId, Result, RowSorter, Store, repositories, tasks};

pub struct JudgedUploads {
    /// The commit that the uploads were compared with.
    pub base: Sha,
    pub threshold: Threshold,
    pub github: Option<GitHubConfig>,
    /// `None` if no config could be read. The list of the last pull request that had a config then applies.
    pub required_uploads: Option<Vec<(String, TimeLimit)>>,
    pub commits: Vec<Commit>,
    /// An upload for one of these commits would change the verdicts.
    pub awaited: Vec<Sha>,
    /// The config has suites that a runner must measure.
    pub wants_runner: bool,
    pub suites: Vec<SuiteSummary>,
    pub rows: RowSorter,
    /// The value of [`Store::last_upload`] before the uploads were read, to detect any that arrived meanwhile.
    pub last_upload: i64,
}

impl Store {
    /// The id of the newest uploaded run, or 0. It grows with each upload.
    pub async fn last_upload(&self, repository: RepositoryId) -> Result<i64> {
        let last =
            sqlx::query_scalar!("select max(id) from runs where repository_id = $1 and job_id is null", repository.0);
        Ok(last.fetch_one(&self.pool).await?.unwrap_or(0))
    }

    pub async fn has_uploads_of_branches(&self, repository: RepositoryId) -> Result<bool> {
        let found = sqlx::query_scalar!(
            r#"select exists (select from runs where repository_id = $1 and job_id is null and pull_request is null) as "found!""#,
            repository.0,
        );
        Ok(found.fetch_one(&self.pool).await?)
    }

    pub async fn save_upload_verdicts(
        &self,
        repository: RepositoryId,
        id: ComparisonId,
        mut judged: JudgedUploads,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        // A list is written before any lock is taken, since that takes long.
        let held = judged.rows.take_held();
        let list = match held {
            Some(_) => None,
            None => {
                Some(lists::write(&mut tx, repository.0, (ListSource::Uploads, ""), &judged.suites, judged.rows).await?)
            }
        };
        repositories::lock(&mut tx, repository).await?;
        let Lifecycle { origin, phase, has_base, .. } = lifecycle::lock(&mut tx, id).await?;
        match phase {
            // The planner queues this judging again once it has found the base.
            Phase::Open if !origin.is_upload() && !has_base => return Ok(()),
            Phase::Ended { how: Ending::PlanFailed(_), .. } | Phase::Cancelled => return Ok(()),
            _ => {}
        }
        sqlx::query!("delete from upload_verdicts where comparison_id = $1", id.0).execute(&mut *tx).await?;
        lists::make_present(&mut tx, id, ListSource::Uploads, list).await?;
        for (position, (summary, rows)) in (0_i32..).zip(judged.suites.iter().zip(held.into_iter().flatten())) {
            let (summary, rows) = (to_json(StoredSummary::from(summary))?, stored::from_rows(&rows));
            sqlx::query!("insert into upload_verdicts values ($1, $2, $3, $4)", id.0, position, summary, rows as _)
                .execute(&mut *tx)
                .await?;
        }
        let awaited: Vec<String> = judged.awaited.iter().map(Sha::to_string).collect();
        let github = judged.github.as_ref().map(to_json).transpose()?;
        sqlx::query!(
            "update comparisons c set awaited_shas = $2, github = coalesce(github, $3), required_uploads = coalesce($4, (
                 select required_uploads from comparisons
                 where c.from_upload and c.pull_request_id is not null and repository_id = c.repository_id and id <= c.id
                     and pull_request_id is not null and base_sha is not null order by id desc limit 1), required_uploads)
             where id = $1",
            id.0,
            &awaited,
            github,
            judged.required_uploads.as_ref().map(to_json).transpose()?,
        )
        .execute(&mut *tx)
        .await?;
        let commits: Vec<String> = judged.commits.iter().map(|commit| commit.sha.to_string()).collect();
        sqlx::query!(
            "update comparisons set base_sha = $2, threshold = $3, commit_shas = $4, message = null
             where id = $1 and not exists (select from jobs where comparison_id = $1)",
            id.0,
            judged.base.as_str(),
            judged.threshold.to_string(),
            &commits,
        )
        .execute(&mut *tx)
        .await?;
        plan_input::save_commits(&mut tx, repository.0, &judged.commits).await?;
        // An upload that arrived during judging could not see `awaited_shas`, so judging is queued for it here.
        let missed = sqlx::query_scalar!(
            "select sha from runs where repository_id = $1 and job_id is null and id > $2 and sha = any($3)",
            repository.0,
            judged.last_upload,
            &awaited,
        );
        let missed = missed.fetch_all(&mut *tx).await?;
        tasks::judge_uploads(&mut tx, repository.0, &missed).await?;
        // A fork's uploads cannot stand in for the suites that wait for approval.
        if !(phase == Phase::AwaitingApproval && judged.wants_runner) {
            conclusions::conclude(&mut tx, id).await?;
        }
        Ok(tx.commit().await?)
    }

    /// The threshold of the repository's newest comparison, for uses that read no config.
    pub async fn usual_threshold(&self, repository: RepositoryId) -> Result<Threshold> {
        let found = sqlx::query_scalar!(
            "select threshold from comparisons where repository_id = $1 and threshold is not null and requested is null
             order by id desc limit 1",
            repository.0,
        );
        Ok(from_optional_text(found.fetch_optional(&self.pool).await?.flatten())?.unwrap_or_default())
    }
}

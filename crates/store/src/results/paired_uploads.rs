//! Stores a comparison that was measured elsewhere as ended jobs, so that pages and trends treat it as a runner's.

use photofinish_core::api::PairedUpload;
use photofinish_core::comparison::{Origin, SuiteVerdict};
use photofinish_core::saved::MeasuredSuite;
use sqlx::PgConnection;

use super::{profiles, sizes, uploads};
use crate::comparisons::lifecycle::{self, NewComparison};
use crate::db::columns::to_json;
use crate::db::stored::StoredPlan;
use crate::queue::reports::{self, Compared};
use crate::{ComparisonId, JobId, RepositoryId, Result, Store, repositories, tasks};

/// Why a paired upload is not stored.
pub enum PairedRefusal {
    /// The pull request has a newer head, and this one was never compared.
    Superseded,
    /// A delivery has asked this server's runners for a verdict, which an upload must not replace.
    MeasuredHere,
    /// The head has been compared with another base.
    OtherBase,
}

impl Store {
    /// `verdicts` has one for each of the upload's suites.
    pub async fn add_paired_upload(
        &self,
        repository: RepositoryId,
        upload: &PairedUpload,
        verdicts: &[SuiteVerdict],
    ) -> Result<std::result::Result<ComparisonId, PairedRefusal>> {
        let (_turn, mut tx) = self.begin_upload(repository).await?;
        repositories::lock(&mut tx, repository).await?;
        let (head, branch) = (&upload.head, upload.branch.as_deref());
        let id = match &upload.pull_request {
            Some(pull) => uploads::of_pull_request(&mut tx, repository, (head, branch), pull).await?,
            None => Some(of_push(&mut tx, repository, upload).await?),
        };
        let Some(id) = id else { return Ok(Err(PairedRefusal::Superseded)) };
        if !lifecycle::lock(&mut tx, id).await?.origin.is_upload() {
            return Ok(Err(PairedRefusal::MeasuredHere));
        }
        let based = sqlx::query!(
            "update comparisons set base_sha = $2, threshold = $3, message = null
             where id = $1 and (base_sha = $2 or not exists (select from jobs where comparison_id = $1))",
            id.0,
            upload.base.as_str(),
            upload.suites.first().map(|suite| suite.plan.threshold).unwrap_or_default().to_string(),
        );
        if based.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(Err(PairedRefusal::OtherBase));
        }
        let mut compared = None;
        for (suite, verdict) in upload.suites.iter().zip(verdicts) {
            compared = Some(add_ended_job(&mut tx, id, suite, verdict).await?);
        }
        if let Some(compared) = compared {
            compared.conclude(&mut tx).await?;
        }
        // The head's unpaired uploads may have counted these suites as missing.
        tasks::judge_uploads(&mut tx, repository.0, &[head.to_string()]).await?;
        tx.commit().await?;
        Ok(Ok(id))
    }

    pub async fn suites_with_jobs(&self, comparison: ComparisonId) -> Result<Vec<String>> {
        let suites = sqlx::query_scalar!("select distinct suite from jobs where comparison_id = $1", comparison.0);
        Ok(suites.fetch_all(&self.pool).await?)
    }
}

async fn of_push(tx: &mut PgConnection, repository: RepositoryId, upload: &PairedUpload) -> Result<ComparisonId> {
    let known = sqlx::query_scalar!(
        "select max(id) from comparisons c
         where repository_id = $1 and head_sha = $2 and pull_request_id is null and from_upload and state <> 'cancelled'
             and (base_sha = $3 or not exists (select from jobs where comparison_id = c.id))",
        repository.0,
        upload.head.as_str(),
        upload.base.as_str(),
    );
    let new = NewComparison::on_branch(upload.head.as_str(), upload.branch.as_deref());
    match known.fetch_one(&mut *tx).await? {
        Some(id) => Ok(ComparisonId(id)),
        None => lifecycle::create(tx, repository.0, &Origin::Upload(None), new).await,
    }
}

async fn add_ended_job(
    tx: &mut PgConnection,
    id: ComparisonId,
    suite: &MeasuredSuite,
    verdict: &SuiteVerdict,
) -> Result<Compared> {
    let job = sqlx::query_scalar!(
        "insert into jobs (repository_id, comparison_id, suite, plan, needs, priority, state, attempt, finished_at)
         select repository_id, id, $2, $3, '{}', 0, $4, 1, now() from comparisons where id = $1 returning id",
        id.0,
        suite.plan.name,
        to_json(StoredPlan::from(&suite.plan))?,
        reports::final_state(verdict, suite.measurement()).name(),
    );
    let job = JobId(job.fetch_one(&mut *tx).await?);
    sizes::check_job(tx, job, suite.measurement().map_or(0, |measured| measured.head.benchmarks.len())).await?;
    let compared = Compared::lock(tx, job).await?;
    compared.save_result(tx, job, verdict, suite.measurement()).await?;
    let names: Vec<&str> = suite.profiles.keys().map(String::as_str).collect();
    profiles::renew(tx, job, &verdict.rows, &names, None).await?;
    for (name, outcome) in &suite.profiles {
        profiles::save(tx, job, name, outcome).await?;
    }
    Ok(compared)
}

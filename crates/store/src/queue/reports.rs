//! Ends a job. Its samples, its verdicts and the status to publish are committed together.

use photofinish_core::api::State;
use photofinish_core::comparison::{SuiteState, SuiteVerdict};
use photofinish_core::model::Measurement;

use crate::comparisons::conclusions;
use crate::db::columns::to_json;
use crate::db::stored::{self, StoredSummary};
use crate::results::runs::{self, JobContext};
use crate::{ComparisonId, JobAttempt, RepositoryId, Result, Store, Task, tasks};

impl Store {
    /// Ends the job, as failed if there is no measurement. False if it had ended, or has been leased again.
    pub async fn finish_job(
        &self,
        job: &JobAttempt,
        verdict: &SuiteVerdict,
        measurement: Option<&Measurement>,
    ) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        // The comparison is locked first, so that exactly one of its jobs finds that it is the last to end.
        let comparison = sqlx::query!(
            r#"select id, repository_id, pull_request_id, base_sha as "base_sha!", head_sha from comparisons
               where id = (select comparison_id from jobs where id = $1) for no key update"#,
            job.id.0,
        );
        let comparison = comparison.fetch_one(&mut *tx).await?;
        let has_failed = measurement.is_none() || verdict.summary.state == SuiteState::Failed;
        let ended = sqlx::query!(
            "update jobs set state = $3, summary = $4, progress = null, finished_at = now()
             where id = $1 and attempt = $2 and state in ('queued', 'running')",
            job.id.0,
            job.attempt,
            if has_failed { State::Failed } else { State::Done }.name(),
            to_json(StoredSummary::from(&verdict.summary))?,
        );
        if ended.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(false);
        }
        sqlx::query!(
            "insert into verdicts select $1, position, verdict from jsonb_array_elements($2) with ordinality as v (verdict, position)",
            job.id.0,
            stored::from_rows(&verdict.rows) as _,
        )
        .execute(&mut *tx)
        .await?;
        if let Some(measurement) = measurement {
            let origin = JobContext {
                repository: comparison.repository_id,
                job: job.id.0,
                suite: &job.plan.name,
                base: measurement.substitute_base.as_ref().map_or(&comparison.base_sha, |base| base.commit.as_str()),
                head: &comparison.head_sha,
            };
            runs::save(&mut tx, &origin, measurement).await?;
        }
        conclusions::conclude(&mut tx, ComparisonId(comparison.id)).await?;
        if comparison.pull_request_id.is_none() {
            sqlx::query!("select from record_ratios($1)", job.id.0).execute(&mut *tx).await?;
            tasks::enqueue(&mut tx, Task::Index(RepositoryId(comparison.repository_id))).await?;
        }
        tx.commit().await?;
        Ok(true)
    }
}

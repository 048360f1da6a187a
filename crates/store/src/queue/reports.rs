//! Ends a job. Its samples, its verdicts and the status to publish are committed together.

use photofinish_core::api::State;
use photofinish_core::comparison::{Row, SuiteState, SuiteVerdict};
use photofinish_core::judge;
use photofinish_core::model::Measurement;
use photofinish_core::profile::ProfileOutcome;
use sqlx::PgConnection;

use super::shards;
use crate::comparisons::conclusions;
use crate::db::columns::to_json;
use crate::db::stored::{self, StoredSummary};
use crate::results::profiles;
use crate::results::runs::{self, JobContext};
use crate::{ComparisonId, JobAttempt, JobId, RepositoryId, Result, Store, Task, tasks};

/// The comparison that a job belongs to.
pub(crate) struct Compared {
    id: i64,
    repository_id: i64,
    pull_request_id: Option<i64>,
    bisection_id: Option<i64>,
    base_sha: String,
    head_sha: String,
}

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
        let comparison = Compared::lock(&mut tx, job.id).await?;
        let ended = sqlx::query!(
            "update jobs set state = $3, progress = null, finished_at = now()
             where id = $1 and attempt = $2 and state in ('queued', 'running') returning shard_group, profiled_row ->> 'name' as profiled",
            job.id.0,
            job.attempt,
            final_state(verdict, measurement).name(),
        );
        let Some(ended) = ended.fetch_optional(&mut *tx).await? else { return Ok(false) };
        if let Some(name) = ended.profiled {
            // A job for a profile ends here only if it has failed, and that must not reach the verdict.
            let cause = verdict.summary.problem.as_ref().map_or("its job failed", |problem| &problem.message);
            profiles::save(&mut tx, job.id, &name, &ProfileOutcome::failed(cause)).await?;
            tx.commit().await?;
            return Ok(true);
        }
        match ended.shard_group {
            None => comparison.save_result(&mut tx, job.id, verdict, measurement).await?,
            Some(group) => {
                shards::save_report(&mut tx, job.id, &verdict.summary, measurement).await?;
                comparison.judge_shards(&mut tx, job, group).await?;
            }
        }
        comparison.conclude(&mut tx).await?;
        tx.commit().await?;
        Ok(true)
    }
}

pub(crate) fn final_state(verdict: &SuiteVerdict, measurement: Option<&Measurement>) -> State {
    if measurement.is_none() || verdict.summary.state == SuiteState::Failed { State::Failed } else { State::Done }
}

impl Compared {
    pub(crate) async fn lock(tx: &mut PgConnection, job: JobId) -> Result<Self> {
        let comparison = sqlx::query_as!(
            Compared,
            r#"select id, repository_id, pull_request_id, bisection_id, base_sha as "base_sha!", head_sha from comparisons
               where id = (select comparison_id from jobs where id = $1) for no key update"#,
            job.0,
        );
        Ok(comparison.fetch_one(tx).await?)
    }

    /// Renews the verdict, and the trends unless it is a pull request's or a bisection's.
    pub(crate) async fn conclude(&self, tx: &mut PgConnection) -> Result<()> {
        conclusions::conclude(tx, ComparisonId(self.id)).await?;
        if self.pull_request_id.is_none() && self.bisection_id.is_none() {
            tasks::enqueue(tx, Task::Index(RepositoryId(self.repository_id))).await?;
        }
        Ok(())
    }
    /// Once all shards have ended, the group's newest job gets the whole suite's verdict, as a job with no shards would.
    async fn judge_shards(&self, tx: &mut PgConnection, last: &JobAttempt, group: i64) -> Result<()> {
        let Some(reports) = shards::reports(tx, group).await? else { return Ok(()) };
        let (mut jobs, reports): (Vec<JobId>, Vec<_>) = reports.into_iter().unzip();
        let joined = judge::shards::join(&last.plan, &reports);
        shards::discard_earlier_judging(tx, group).await?;
        jobs.sort_by_key(|job| job.0);
        let mut measurements = joined.measurements.iter();
        self.save_result(tx, jobs.pop().unwrap_or(last.id), &joined.verdict, measurements.next()).await?;
        // A job has runs on one testbed only, so each further testbed's go with another job of the group.
        for (job, measurement) in jobs.into_iter().zip(measurements) {
            self.save_rows_and_runs(tx, (job, &last.plan.name), &joined.verdict.rows, Some(measurement)).await?;
        }
        Ok(())
    }

    pub(crate) async fn save_result(
        &self,
        tx: &mut PgConnection,
        job: JobId,
        SuiteVerdict { summary, rows }: &SuiteVerdict,
        measurement: Option<&Measurement>,
    ) -> Result<()> {
        sqlx::query!("update jobs set summary = $2 where id = $1", job.0, to_json(StoredSummary::from(summary))?)
            .execute(&mut *tx)
            .await?;
        self.save_rows_and_runs(tx, (job, &summary.name), rows, measurement).await
    }

    async fn save_rows_and_runs(
        &self,
        tx: &mut PgConnection,
        (job, suite): (JobId, &str),
        rows: &[Row],
        measurement: Option<&Measurement>,
    ) -> Result<()> {
        sqlx::query!(
            "insert into verdicts select $1, position, verdict from jsonb_array_elements($2) with ordinality as v (verdict, position)",
            job.0,
            stored::from_rows(rows) as _,
        )
        .execute(&mut *tx)
        .await?;
        // A bisection measures a few benchmarks alone. As a commit's run, that would stand for the whole suite.
        let Some(measurement) = measurement.filter(|_| self.bisection_id.is_none()) else { return Ok(()) };
        let base = measurement.substitute_base.as_ref().map_or(self.base_sha.as_str(), |base| base.commit.as_str());
        let origin = JobContext { repository: self.repository_id, job: job.0, suite, base, head: &self.head_sha };
        runs::save(tx, &origin, measurement).await?;
        if self.pull_request_id.is_none() {
            sqlx::query!("select from record_ratios($1)", job.0).execute(tx).await?;
        }
        Ok(())
    }
}

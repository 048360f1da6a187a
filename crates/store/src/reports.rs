//! Ends a job. Its samples, its verdicts and the status to publish are committed together.

use photofinish_core::api::State;
use photofinish_core::comparison::{SuiteState, SuiteVerdict};
use photofinish_core::measurement::Measurement;
use sqlx::PgConnection;

use crate::columns::{to_json, to_text};
use crate::runs::{self, Origin};
use crate::{ComparisonId, HeldJob, Result, Store, comparisons, tasks};

impl Store {
    /// With no measurement, the job has failed. False if it has ended, or been leased again.
    pub async fn finish_job(
        &self,
        job: &HeldJob,
        verdict: &SuiteVerdict,
        measurement: Option<&Measurement>,
    ) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        // Locked first, so that exactly one of a comparison's jobs finds itself the last.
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
            to_json(&verdict.summary)?,
        );
        if ended.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(false);
        }
        sqlx::query!(
            "insert into verdicts select $1, position, verdict from jsonb_array_elements($2) with ordinality as v (verdict, position)",
            job.id.0,
            to_json(&verdict.rows)?,
        )
        .execute(&mut *tx)
        .await?;
        if let Some(measurement) = measurement {
            let origin = Origin {
                repository: comparison.repository_id,
                job: job.id.0,
                suite: &job.plan.name,
                base: &comparison.base_sha,
                head: &comparison.head_sha,
            };
            runs::save(&mut tx, &origin, measurement).await?;
        }
        if conclude_if_ended(&mut tx, ComparisonId(comparison.id)).await? {
            tasks::publish(&mut tx, ComparisonId(comparison.id)).await?;
        }
        if comparison.pull_request_id.is_none() {
            sqlx::query!("select from record_ratios($1)", job.id.0).execute(&mut *tx).await?;
            tasks::survey(&mut tx, comparison.repository_id).await?;
        }
        tx.commit().await?;
        Ok(true)
    }
}

/// True if no job is left. The caller holds the comparison's lock.
pub(crate) async fn conclude_if_ended(tx: &mut PgConnection, id: ComparisonId) -> Result<bool> {
    let jobs = sqlx::query!(
        r#"select coalesce(bool_or(state in ('queued', 'running')), false) as "is_busy!",
               coalesce(bool_or(state = 'failed' and filter is null and not exists (
                   select from jobs where (comparison_id, suite) = ($1, j.suite) and id > j.id and filter is null and state = 'done')), false)
                   as "has_failed!"
           from jobs j where comparison_id = $1"#,
        id.0,
    );
    let jobs = jobs.fetch_one(&mut *tx).await?;
    if jobs.is_busy {
        return Ok(false);
    }
    let Some(comparison) = comparisons::assemble(tx, id).await? else {
        let ended = sqlx::query!(
            "update comparisons set finished_at = now(), state = case idle when 'no_suite' then 'done' else 'failed' end,
                 message = case idle when 'no_suite' then 'Nothing to run' else 'No results have been uploaded yet' end
             where id = $1 and idle is not null and base_sha is not null",
            id.0,
        );
        return Ok(ended.execute(tx).await?.rows_affected() > 0);
    };
    sqlx::query!(
        "update comparisons set state = $2, gate = $3, headline = $4, display = $5, is_acknowledged = $6,
             finished_at = case when headline = $4 then coalesce(finished_at, now()) else now() end
         where id = $1",
        id.0,
        if jobs.has_failed { State::Failed } else { State::Done }.name(),
        to_text(comparison.gate)?,
        comparison.headline,
        comparison.display,
        comparison.is_acknowledged(),
    )
    .execute(tx)
    .await?;
    Ok(true)
}

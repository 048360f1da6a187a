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
            tasks::survey(&mut tx, comparison.repository_id).await?;
        }
        tx.commit().await?;
        Ok(true)
    }
}

/// True if no job is left. The caller holds the comparison's lock.
pub(crate) async fn conclude_if_ended(tx: &mut PgConnection, id: ComparisonId) -> Result<bool> {
    let states =
        sqlx::query_scalar!("select state from jobs where comparison_id = $1", id.0).fetch_all(&mut *tx).await?;
    let has = |state: State| states.iter().any(|name| name == state.name());
    if has(State::Queued) || has(State::Running) {
        return Ok(false);
    }
    let Some(comparison) = comparisons::assemble(tx, id).await? else { return Ok(false) };
    sqlx::query!(
        "update comparisons set state = $2, gate = $3, headline = $4, display = $5, finished_at = now() where id = $1",
        id.0,
        if has(State::Failed) { State::Failed } else { State::Done }.name(),
        to_text(comparison.gate)?,
        comparison.headline,
        comparison.display,
    )
    .execute(tx)
    .await?;
    Ok(true)
}

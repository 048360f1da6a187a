//! Calibrations: the noise that idle runners have measured on themselves. Each belongs to a name and a token together,
//! so that no token can speak for another's runner.

use chrono::{DateTime, Utc};
use photofinish_core::api::{ListedCalibration, RunnerCalibration};
use sqlx::PgConnection;

use crate::db::columns::{from_optional_text, from_text};
use crate::{Grant, Result, Store};

impl Store {
    pub async fn add_calibration(&self, grant: &Grant, calibration: &RunnerCalibration) -> Result<()> {
        sqlx::query!(
            "insert into calibrations (runner, measured_at, testbed, threshold, token_id, is_by_name)
             values ($1, least($2, now()), $3, $4, $5, false) on conflict do nothing",
            calibration.runner.as_str(),
            calibration.measured_at,
            calibration.testbed,
            calibration.threshold.map(|threshold| threshold.to_string()),
            grant.token_id,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// The newest calibration of each runner.
    pub async fn calibrations(&self) -> Result<Vec<ListedCalibration>> {
        Ok(self.newest_calibrations().await?.into_iter().map(|(_, newest)| newest).collect())
    }

    /// Each comes with its token's id, since tokens can share a name too.
    pub(crate) async fn newest_calibrations(&self) -> Result<Vec<(Option<i64>, ListedCalibration)>> {
        let rows = sqlx::query!(
            "select distinct on (runner, token_id) runner, measured_at, testbed, threshold, token_id,
                 (select name from runner_tokens where id = token_id) as token
             from calibrations order by runner, token_id nulls first, measured_at desc"
        );
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                let stored = CalibrationRow {
                    runner: row.runner,
                    measured_at: row.measured_at,
                    testbed: row.testbed,
                    threshold: row.threshold,
                };
                Ok((row.token_id, ListedCalibration { calibration: stored.into_calibration()?, token: row.token }))
            })
            .collect()
    }
}

/// The newest calibration that the job's runner had made when the job began. A job from before tokens were recorded
/// keeps the one that was stored under its runner's name.
pub(crate) async fn before_job(connection: &mut PgConnection, job: i64) -> Result<Option<RunnerCalibration>> {
    let row = sqlx::query_as!(
        CalibrationRow,
        "select c.runner, measured_at, c.testbed, threshold from calibrations c
         join jobs j on j.runner = c.runner and measured_at <= j.started_at
             and (j.token_id is not distinct from c.token_id or j.token_id is null and is_by_name)
         where j.id = $1 order by measured_at desc limit 1",
        job,
    );
    row.fetch_optional(connection).await?.map(CalibrationRow::into_calibration).transpose()
}

struct CalibrationRow {
    runner: String,
    measured_at: DateTime<Utc>,
    testbed: String,
    threshold: Option<String>,
}

impl CalibrationRow {
    fn into_calibration(self) -> Result<RunnerCalibration> {
        let Self { runner, measured_at, testbed, threshold } = self;
        Ok(RunnerCalibration {
            runner: from_text(runner)?,
            testbed,
            threshold: from_optional_text(threshold)?,
            measured_at,
        })
    }
}

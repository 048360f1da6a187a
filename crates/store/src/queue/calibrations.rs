//! Calibrations: the noise that idle runners have measured on themselves.

use chrono::{DateTime, Utc};
use photofinish_core::api::RunnerCalibration;
use sqlx::PgConnection;

use crate::db::columns::{from_optional_text, from_text};
use crate::{Result, Store};

impl Store {
    pub async fn add_calibration(&self, calibration: &RunnerCalibration) -> Result<()> {
        sqlx::query!(
            "insert into calibrations values ($1, least($2, now()), $3, $4) on conflict do nothing",
            calibration.runner.as_str(),
            calibration.measured_at,
            calibration.testbed,
            calibration.threshold.map(|threshold| threshold.to_string()),
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// The newest calibration of each runner.
    pub async fn calibrations(&self) -> Result<Vec<RunnerCalibration>> {
        let rows = sqlx::query_as!(
            CalibrationRow,
            "select distinct on (runner) runner, measured_at, testbed, threshold from calibrations
             order by runner, measured_at desc"
        );
        rows.fetch_all(&self.pool).await?.into_iter().map(CalibrationRow::into_calibration).collect()
    }
}

/// The newest calibration that the job's runner had made when the job began.
pub(crate) async fn before_job(connection: &mut PgConnection, job: i64) -> Result<Option<RunnerCalibration>> {
    let row = sqlx::query_as!(
        CalibrationRow,
        "select c.runner, measured_at, c.testbed, threshold from calibrations c
         join jobs j on j.runner = c.runner and measured_at <= j.started_at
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

//! The rows that jobs have decided while they still run.

use photofinish_core::api::RowChunk;
use photofinish_core::comparison::SuiteVerdict;
use photofinish_core::judge;
use sqlx::PgConnection;

use crate::db::stored::{self, StoredRow};
use crate::{ComparisonId, JobId, Result, Store};

impl Store {
    pub(crate) async fn add_early_verdicts(&self, job: JobId, attempt: i32, chunk: &RowChunk) -> Result<()> {
        sqlx::query!(
            "insert into early_verdicts select $1, $2, $3 + position, verdict
             from jsonb_array_elements($4) with ordinality as v (verdict, position) on conflict do nothing",
            job.0,
            attempt,
            i64::from(chunk.offset),
            stored::from_rows(&chunk.rows) as _,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Removes the early verdicts of attempts that have ended, in whatever way. A shard's stay until its group has ended.
    pub(crate) async fn sweep_early_verdicts(&self) -> Result<()> {
        sqlx::query!(
            "delete from early_verdicts e using jobs j
             where j.id = e.job_id and (j.attempt <> e.attempt or j.state <> 'running' and not exists (
                 select from jobs where shard_group = j.shard_group and j.state = 'done' and state in ('queued', 'running')))"
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}

pub(crate) async fn of_running_jobs(connection: &mut PgConnection, id: ComparisonId) -> Result<Vec<SuiteVerdict>> {
    let suites = sqlx::query!(
        r#"select suite, jsonb_agg(verdict order by j.id, position) as "rows!: sqlx::types::Json<Vec<StoredRow>>"
           from jobs j join early_verdicts e on (e.job_id, e.attempt) = (j.id, j.attempt)
           where comparison_id = $1 and (state = 'running' or state = 'done' and exists (
               select from jobs where shard_group = j.shard_group and state in ('queued', 'running')))
           group by suite, coalesce(-shard_group, j.id) order by min(j.id)"#,
        id.0,
    );
    let suites = suites.fetch_all(connection).await?;
    suites.into_iter().map(|job| Ok(judge::so_far(&job.suite, stored::into_rows(job.rows)))).collect()
}

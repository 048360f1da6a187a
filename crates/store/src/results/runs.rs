//! Saves and reads runs.

use photofinish_core::model::{
    BenchmarkRun, Details, Measurement, Method, Metric, Outcome, Run, Side, Testbed, Variant,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::samples;
use super::series::SuiteSeries;
use crate::db::columns::{from_json, to_json};
use crate::{BATCH, JobId, RepositoryId, Result, Store};

/// A run's benchmarks are stored in parts, to bound the size of one JSON document. `benchmark_count` relies on it.
const BENCHMARKS_A_PART: usize = 1000;

/// A stored benchmark, without its metrics. Default values are left out.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Listed {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<Variant>,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<Method>,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Details>,
}

impl Listed {
    pub fn with_metrics(self, metrics: Vec<Metric>) -> BenchmarkRun {
        let Self { name, file, outcome, variant, method, details } = self;
        let (outcome, method, details) =
            (outcome.unwrap_or(Outcome::Ok), method.unwrap_or_default(), details.unwrap_or_default());
        BenchmarkRun { name, file, outcome, metrics, variant, method, details }
    }

    fn of(run: &BenchmarkRun) -> Self {
        Self {
            name: run.name.clone(),
            file: run.file.clone(),
            outcome: (run.outcome != Outcome::Ok).then(|| run.outcome.clone()),
            variant: run.variant.clone(),
            method: (run.method != Method::default()).then_some(run.method),
            details: (run.details != Details::default()).then(|| run.details.clone()),
        }
    }
}

pub(crate) struct JobContext<'a> {
    pub repository: i64,
    pub job: i64,
    pub suite: &'a str,
    pub base: &'a str,
    pub head: &'a str,
}

pub(crate) async fn testbed_id(tx: &mut PgConnection, testbed: &Testbed) -> Result<i64> {
    let id = sqlx::query_scalar!(
        r#"with known as (select id from testbeds where (cpu, cores, gpu) = ($1, $2, $3)),
           added as (insert into testbeds (cpu, cores, gpu) select $1, $2, $3 where not exists (select from known)
                     on conflict (cpu, cores, gpu) do update set cpu = $1 returning id)
           select id as "id!" from known union all select id from added"#,
        testbed.cpu,
        i32::from(testbed.cores),
        testbed.gpu.as_deref().unwrap_or_default(),
    );
    Ok(id.fetch_one(tx).await?)
}

pub(crate) fn testbed(cpu: String, cores: i32, gpu: String) -> Testbed {
    Testbed { cpu, cores: cores.try_into().unwrap_or(u16::MAX), gpu: Some(gpu).filter(|gpu| !gpu.is_empty()) }
}

pub(crate) async fn save(tx: &mut PgConnection, origin: &JobContext<'_>, measurement: &Measurement) -> Result<()> {
    let testbed = testbed_id(tx, &measurement.testbed).await?;
    let base = measurement.base.as_ref().map(|run| (Side::Base, origin.base, run));
    for (side, sha, run) in base.into_iter().chain([(Side::Head, origin.head, &measurement.head)]) {
        let id = sqlx::query_scalar!(
            "insert into runs (repository_id, job_id, side, sha, testbed_id, system, packages, problem)
             values ($1, $2, $3, $4, $5, $6, $7, $8) returning id",
            origin.repository,
            origin.job,
            side.name(),
            sha,
            testbed,
            measurement.system,
            to_json(&run.packages)?,
            run.problem.as_ref().map(to_json).transpose()?,
        );
        let id = id.fetch_one(&mut *tx).await?;
        let place = (origin.repository, testbed, origin.suite);
        RunWriter::new(tx, id, place, run.benchmarks.len()).await?.write(tx, &run.benchmarks).await?;
    }
    Ok(())
}

/// Saves a run's benchmarks, in one go or batch by batch.
pub(crate) struct RunWriter<'a> {
    run: i64,
    series: SuiteSeries<'a>,
    next_part: i32,
}

impl<'a> RunWriter<'a> {
    /// `place` is the repository, the testbed and the suite.
    pub async fn new(tx: &mut PgConnection, run: i64, place: (i64, i64, &'a str), benchmarks: usize) -> Result<Self> {
        Ok(Self { run, series: SuiteSeries::read(tx, place, benchmarks).await?, next_part: 0 })
    }

    /// Each call but the last must bring whole batches.
    pub async fn write(&mut self, tx: &mut PgConnection, benchmarks: &[BenchmarkRun]) -> Result<()> {
        const { assert!(BATCH.is_multiple_of(BENCHMARKS_A_PART)) };
        for part in benchmarks.chunks(BENCHMARKS_A_PART) {
            let listed: Vec<Listed> = part.iter().map(Listed::of).collect();
            sqlx::query!("insert into run_benchmarks values ($1, $2, $3)", self.run, self.next_part, Json(listed) as _)
                .execute(&mut *tx)
                .await?;
            self.next_part += 1;
        }
        for batch in benchmarks.chunks(BATCH) {
            samples::save(tx, self.run, &mut self.series, batch).await?;
        }
        Ok(())
    }
}

impl Store {
    /// All that a job reported. For a shard, it is what the whole group measured on one testbed. `None` if the
    /// repository has no such job, or it measured nothing.
    pub async fn measurement(&self, repository: RepositoryId, job: JobId) -> Result<Option<Measurement>> {
        let rows = sqlx::query!(
            "select r.id, side, system, packages, problem, cpu, cores, gpu
             from runs r join testbeds t on t.id = r.testbed_id where repository_id = $2 and job_id = (
                 select j.id from jobs asked join jobs j on j.comparison_id = asked.comparison_id
                     and (j.id = $1 or j.shard_group = asked.shard_group)
                 where asked.id = $1 and exists (select from runs where job_id = j.id) order by j.id = $1 desc, j.id desc limit 1)
             order by side",
            job.0,
            repository.0,
        );
        let mut base = None;
        for row in rows.fetch_all(&self.pool).await? {
            let run = read(&mut *self.pool.acquire().await?, row.id, row.problem, row.packages).await?;
            if row.side == Side::Base.name() {
                base = Some(run);
            } else {
                let testbed = testbed(row.cpu, row.cores, row.gpu);
                return Ok(Some(Measurement { testbed, system: row.system, base, head: run, substitute_base: None }));
            }
        }
        Ok(None)
    }
}

pub(crate) async fn read(tx: &mut PgConnection, id: i64, problem: Option<Value>, packages: Value) -> Result<Run> {
    let (problem, packages) = (problem.map(from_json).transpose()?, from_json(packages)?);
    Ok(Run { problem, packages, benchmarks: benchmarks(tx, id).await?, budget_needed: None })
}

pub(crate) async fn benchmarks(connection: &mut PgConnection, run: i64) -> Result<Vec<BenchmarkRun>> {
    let mut metrics = samples::of_run(connection, run).await?;
    let parts = sqlx::query_scalar!(
        r#"select benchmarks as "part: Json<Vec<Listed>>" from run_benchmarks where run_id = $1 order by run_benchmarks.part"#,
        run,
    );
    let whole = |listed: Listed| {
        let metrics = metrics.remove(&listed.name).unwrap_or_default();
        listed.with_metrics(metrics)
    };
    Ok(parts.fetch_all(connection).await?.into_iter().flat_map(|part| part.0).map(whole).collect())
}

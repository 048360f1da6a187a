//! Raw samples, into the database and out again.

use std::collections::{BTreeMap, HashMap};

use photofinish_core::measurement::{BenchmarkRun, Measurement, Metric, Run, Side, TIME, Testbed};
use serde_json::{Value, json};
use sqlx::PgConnection;

use crate::columns::{from_json, from_text, to_json};
use crate::{JobId, RepositoryId, Result, Store};

/// Benchmarks to a statement, which bounds the size of one.
const BATCH: usize = 250;

pub(crate) struct Origin<'a> {
    pub repository: i64,
    pub job: i64,
    pub suite: &'a str,
    pub base: &'a str,
    pub head: &'a str,
}

/// Where a run's benchmarks belong.
pub(crate) struct Place<'a> {
    pub repository: i64,
    pub testbed: i64,
    pub suite: &'a str,
    pub run: i64,
}

/// The update locks the testbed, so two runs cannot deadlock on the series that they share.
pub(crate) async fn lock_testbed(tx: &mut PgConnection, testbed: &Testbed) -> Result<i64> {
    let id = sqlx::query_scalar!(
        "insert into testbeds (cpu, cores, gpu) values ($1, $2, $3)
         on conflict (cpu, cores, gpu) do update set cpu = $1 returning id",
        testbed.cpu,
        i32::from(testbed.cores),
        testbed.gpu.as_deref().unwrap_or_default(),
    );
    Ok(id.fetch_one(tx).await?)
}

pub(crate) fn testbed(cpu: String, cores: i32, gpu: String) -> Testbed {
    Testbed { cpu, cores: cores.try_into().unwrap_or(u16::MAX), gpu: Some(gpu).filter(|gpu| !gpu.is_empty()) }
}

pub(crate) async fn save(tx: &mut PgConnection, origin: &Origin<'_>, measurement: &Measurement) -> Result<()> {
    let testbed = lock_testbed(tx, &measurement.testbed).await?;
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
        save_benchmarks(tx, &Place { repository: origin.repository, testbed, suite: origin.suite, run: id }, run)
            .await?;
    }
    Ok(())
}

pub(crate) async fn save_benchmarks(tx: &mut PgConnection, place: &Place<'_>, run: &Run) -> Result<()> {
    for (index, batch) in run.benchmarks.chunks(BATCH).enumerate() {
        save_results(tx, place.run, index * BATCH, batch).await?;
        save_samples(tx, place, batch).await?;
    }
    Ok(())
}

async fn save_results(tx: &mut PgConnection, run: i64, first: usize, benchmarks: &[BenchmarkRun]) -> Result<()> {
    let results: Value = (benchmarks.iter().zip(first..))
        .map(|(run, position)| {
            json!({"position": position, "benchmark": run.name, "file": run.file, "outcome": run.outcome,
                   "variant": run.variant, "method": run.method, "details": run.details})
        })
        .collect();
    sqlx::query!(
        "insert into results select $1, position, benchmark, file, outcome, variant, method, details
         from jsonb_to_recordset($2)
             as r (position integer, benchmark text, file text, outcome jsonb, variant jsonb, method text, details jsonb)",
        run,
        results,
    )
    .execute(tx)
    .await?;
    Ok(())
}

async fn save_samples(tx: &mut PgConnection, place: &Place<'_>, benchmarks: &[BenchmarkRun]) -> Result<()> {
    let metrics: Value = (benchmarks.iter().flat_map(|run| run.metrics.iter().map(move |metric| (run, metric))))
        .map(|(run, metric)| {
            let ((pairs, values), (steady_pairs, steady_values)) = (flatten(&metric.samples), flatten(&metric.steady));
            json!({"benchmark": run.name, "metric": metric.name, "unit": metric.unit, "better": metric.better,
                   "gated": metric.gated, "median": metric.value(), "raw_values": values, "pairs": pairs,
                   "steady_values": steady_values, "steady_pairs": steady_pairs})
        })
        .collect();
    sqlx::query!(
        "insert into series (repository_id, testbed_id, suite, benchmark, metric, unit, better)
         select $1, $2, $3, benchmark, metric, unit, better
         from jsonb_to_recordset($4) as m (benchmark text, metric text, unit text, better text) on conflict do nothing",
        place.repository,
        place.testbed,
        place.suite,
        metrics,
    )
    .execute(&mut *tx)
    .await?;
    sqlx::query!(
        "insert into samples (run_id, series_id, median, raw_values, pairs, gated, steady_values, steady_pairs)
         select $5, s.id, m.median, m.raw_values, m.pairs, m.gated, m.steady_values, m.steady_pairs
         from jsonb_to_recordset($4) as m (
             benchmark text, metric text, unit text, better text, gated boolean, median float8,
             raw_values float8[], pairs integer[], steady_values float8[], steady_pairs integer[])
         join series s on (s.repository_id, s.testbed_id, s.suite, md5(s.benchmark), s.metric, s.unit, s.better)
                        = ($1, $2, $3, md5(m.benchmark), m.metric, m.unit, m.better)",
        place.repository,
        place.testbed,
        place.suite,
        metrics,
        place.run,
    )
    .execute(tx)
    .await?;
    Ok(())
}

fn flatten(samples: &BTreeMap<u16, Vec<f64>>) -> (Vec<u16>, Vec<f64>) {
    samples.iter().flat_map(|(pair, values)| values.iter().map(move |value| (*pair, *value))).unzip()
}

fn by_pair(pairs: Vec<i32>, values: Vec<f64>) -> BTreeMap<u16, Vec<f64>> {
    let mut samples = BTreeMap::<u16, Vec<f64>>::new();
    for (pair, value) in pairs.into_iter().zip(values) {
        samples.entry(pair.try_into().unwrap_or(u16::MAX)).or_default().push(value);
    }
    samples
}

impl Store {
    /// All that a job reported. `None` if the repository has no such job, or it measured nothing.
    pub async fn measurement(&self, repository: RepositoryId, job: JobId) -> Result<Option<Measurement>> {
        let rows = sqlx::query!(
            "select r.id, side, system, packages, problem, cpu, cores, gpu
             from runs r join testbeds t on t.id = r.testbed_id where job_id = $1 and repository_id = $2 order by side",
            job.0,
            repository.0,
        );
        let mut base = None;
        for row in rows.fetch_all(&self.pool).await? {
            let run = Run {
                problem: row.problem.map(from_json).transpose()?,
                packages: from_json(row.packages)?,
                benchmarks: benchmarks(&mut *self.pool.acquire().await?, row.id).await?,
            };
            if row.side == Side::Base.name() {
                base = Some(run);
            } else {
                let testbed = testbed(row.cpu, row.cores, row.gpu);
                return Ok(Some(Measurement { testbed, system: row.system, base, head: run }));
            }
        }
        Ok(None)
    }
}

pub(crate) async fn benchmarks(connection: &mut PgConnection, run: i64) -> Result<Vec<BenchmarkRun>> {
    let rows = sqlx::query!(
        "select benchmark, metric, unit, better, gated, median, raw_values, pairs, steady_values, steady_pairs
             from samples join series s on s.id = series_id where run_id = $1 order by metric <> $2, not gated, metric",
        run,
        TIME,
    );
    let mut metrics = HashMap::<String, Vec<Metric>>::new();
    for row in rows.fetch_all(&mut *connection).await? {
        let (samples, steady) = (by_pair(row.pairs, row.raw_values), by_pair(row.steady_pairs, row.steady_values));
        let (better, stated) = (from_text(row.better)?, row.median.filter(|_| samples.is_empty()));
        let metric = Metric { name: row.metric, unit: row.unit, better, gated: row.gated, samples, steady, stated };
        metrics.entry(row.benchmark).or_default().push(metric);
    }
    let results = sqlx::query!(
        "select benchmark, file, outcome, variant, method, details from results where run_id = $1 order by position",
        run
    );
    (results.fetch_all(connection).await?.into_iter())
        .map(|row| {
            let metrics = metrics.remove(&row.benchmark).unwrap_or_default();
            Ok(BenchmarkRun {
                name: row.benchmark,
                file: row.file,
                outcome: from_json(row.outcome)?,
                metrics,
                variant: row.variant.map(from_json).transpose()?,
                method: from_text(row.method)?,
                details: from_json(row.details)?,
            })
        })
        .collect()
}

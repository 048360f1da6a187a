//! Saves and reads the values of a run's metrics.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;

use photofinish_core::comparison::Row;
use photofinish_core::model::{BenchmarkRun, Metric, Sha, Side, TIME};
use sqlx::PgConnection;

use super::series::{SeriesKey, SuiteSeries};
use crate::db::columns::from_text;
use crate::{RepositoryId, Result, Store};

const BYTES_A_MESSAGE: usize = 1 << 16;

pub(crate) async fn save(
    tx: &mut PgConnection,
    run: i64,
    series: &mut SuiteSeries<'_>,
    benchmarks: &[BenchmarkRun],
) -> Result<()> {
    let metrics = benchmarks.iter().flat_map(|run| run.metrics.iter().map(move |metric| (run, metric)));
    let (keys, metrics): (Vec<SeriesKey<'_>>, Vec<&Metric>) =
        metrics.map(|(run, metric)| ([&*run.name, &*metric.name, &*metric.unit, metric.better.name()], metric)).unzip();
    let ids = series.ids(tx, &keys).await?;

    let columns = "run_id, series_id, gated, median, pairs, raw_values, steady_pairs, steady_values";
    let mut copy = tx.copy_in_raw(&format!("copy samples ({columns}) from stdin")).await?;
    let mut lines = Vec::new();
    for (series, metric) in ids.into_iter().zip(metrics) {
        write_line(&mut lines, run, series, metric).map_err(sqlx::Error::Io)?;
        if lines.len() > BYTES_A_MESSAGE {
            copy.send(std::mem::take(&mut lines)).await?;
        }
    }
    copy.send(lines).await?;
    copy.finish().await?;
    Ok(())
}

/// Writes one row in `COPY`'s text format. It holds no free text, so nothing needs escaping.
fn write_line(out: &mut Vec<u8>, run: i64, series: i64, metric: &Metric) -> std::io::Result<()> {
    write!(out, "{run}\t{series}\t{}\t", metric.gated)?;
    match metric.value().filter(|value| value.is_finite()) {
        Some(value) => write!(out, "{value:e}")?,
        None => write!(out, "\\N")?,
    }
    for samples in [&metric.samples, &metric.steady] {
        if samples.is_empty() {
            write!(out, "\t\\N\t\\N")?;
            continue;
        }
        let all = || samples.iter().flat_map(|(pair, values)| values.iter().map(move |value| (pair, value)));
        let pairs: Vec<String> = all().map(|(pair, _)| pair.to_string()).collect();
        let values: Vec<String> = all().map(|(_, value)| format!("{value:e}")).collect();
        write!(out, "\t{{{}}}\t{{{}}}", pairs.join(","), values.join(","))?;
    }
    writeln!(out)
}

pub(super) struct StoredMetric {
    pub benchmark: String,
    pub metric: String,
    pub unit: String,
    pub better: String,
    pub gated: bool,
    pub median: Option<f64>,
    pub raw_values: Option<Vec<f64>>,
    pub pairs: Option<Vec<i32>>,
    pub steady_values: Option<Vec<f64>>,
    pub steady_pairs: Option<Vec<i32>>,
}

impl StoredMetric {
    /// Returns the benchmark's name and the metric.
    pub fn into_metric(self) -> Result<(String, Metric)> {
        let (samples, steady) = (by_pair(self.pairs, self.raw_values), by_pair(self.steady_pairs, self.steady_values));
        let (better, stated) = (from_text(self.better)?, self.median.filter(|_| samples.is_empty()));
        let metric = Metric { name: self.metric, unit: self.unit, better, gated: self.gated, samples, steady, stated };
        Ok((self.benchmark, metric))
    }
}

fn by_pair(pairs: Option<Vec<i32>>, values: Option<Vec<f64>>) -> BTreeMap<u16, Vec<f64>> {
    let mut samples = BTreeMap::<u16, Vec<f64>>::new();
    for (pair, value) in pairs.into_iter().flatten().zip(values.into_iter().flatten()) {
        samples.entry(pair.try_into().unwrap_or(u16::MAX)).or_default().push(value);
    }
    samples
}

/// The run's metrics, by benchmark name.
pub(crate) async fn of_run(connection: &mut PgConnection, run: i64) -> Result<HashMap<String, Vec<Metric>>> {
    let rows = sqlx::query_as!(
        StoredMetric,
        "select benchmark, metric, unit, better, gated, median, raw_values, pairs, steady_values, steady_pairs
         from samples join series s on s.id = series_id where run_id = $1",
        run,
    );
    let mut metrics = HashMap::<String, Vec<Metric>>::new();
    for row in rows.fetch_all(connection).await? {
        let (benchmark, metric) = row.into_metric()?;
        metrics.entry(benchmark).or_default().push(metric);
    }
    metrics.values_mut().for_each(|metrics| put_in_order(metrics));
    Ok(metrics)
}

pub(super) fn put_in_order(metrics: &mut [Metric]) {
    metrics.sort_by_key(|metric| (metric.name != TIME, !metric.gated, metric.name.clone()));
}

impl Store {
    /// The samples behind one side of a row. If no job of `comparison` took them, the run is found by its median.
    pub async fn samples_of_row(
        &self,
        repository: RepositoryId,
        comparison: i64,
        row: &Row,
        (side, commit): (Side, &Sha),
    ) -> Result<Option<Metric>> {
        let (name, value) = match side {
            Side::Base => (row.renamed_from.as_ref().unwrap_or(&row.name), row.base_median.or(row.base)),
            Side::Head => (&row.name, row.head_median.or(row.head)),
        };
        let found = sqlx::query_as!(
            StoredMetric,
            "select benchmark, metric, unit, better, gated, median, raw_values, pairs, steady_values, steady_pairs
             from runs r left join jobs j on j.id = r.job_id
             join series s on s.repository_id = $1 and md5(benchmark) = md5($3) and metric = $4
             cross join lateral (select * from samples where run_id = r.id and series_id = s.id limit 1) v
             where r.repository_id = $1 and sha = $2 and (comparison_id = $5 and side = $6 and s.suite = $7 or median = $8)
             order by coalesce(comparison_id = $5 and side = $6, false) desc, r.id desc limit 1",
            repository.0,
            commit.as_str(),
            name,
            row.metric,
            comparison,
            side.name(),
            row.suite,
            value,
        );
        Ok(found
            .fetch_optional(&self.pool)
            .await?
            .map(StoredMetric::into_metric)
            .transpose()?
            .map(|(_, metric)| metric))
    }
}

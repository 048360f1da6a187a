//! Saves and reads the values of a run's metrics.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;

use photofinish_core::comparison::Row;
use photofinish_core::model::{BenchmarkRun, Metric, Sha, Side, TIME};
use sqlx::PgConnection;

use super::locks;
use crate::db::columns::from_text;
use crate::{RepositoryId, Result, Store};

const BYTES_A_MESSAGE: usize = 1 << 16;

/// The benchmark, the metric, its unit and its direction.
type SeriesKey<'a> = [&'a str; 4];

pub(crate) async fn save(tx: &mut PgConnection, place: &RunLocation<'_>, benchmarks: &[BenchmarkRun]) -> Result<()> {
    let metrics = benchmarks.iter().flat_map(|run| run.metrics.iter().map(move |metric| (run, metric)));
    let (keys, metrics): (Vec<SeriesKey<'_>>, Vec<&Metric>) =
        metrics.map(|(run, metric)| ([&*run.name, &*metric.name, &*metric.unit, metric.better.name()], metric)).unzip();
    let ids = series_ids(tx, place, &keys).await?;

    let columns = "run_id, series_id, gated, median, pairs, raw_values, steady_pairs, steady_values";
    let mut copy = tx.copy_in_raw(&format!("copy samples ({columns}) from stdin")).await?;
    let mut lines = Vec::new();
    for (series, metric) in ids.into_iter().zip(metrics) {
        write_line(&mut lines, place.run, series, metric).map_err(sqlx::Error::Io)?;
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

struct KnownSeries {
    id: i64,
    benchmark: String,
    metric: String,
    unit: String,
    better: String,
}

impl KnownSeries {
    fn entry(&self) -> (SeriesKey<'_>, i64) {
        ([&self.benchmark, &self.metric, &self.unit, &self.better], self.id)
    }
}

/// For the rest of the transaction. A plan that was kept from when a table was small would scan it for each name.
pub(super) async fn plan_afresh(tx: &mut PgConnection) -> Result<()> {
    sqlx::raw_sql("set local plan_cache_mode = force_custom_plan").execute(tx).await?;
    Ok(())
}

/// The id of each key's series. New series are added.
async fn series_ids(tx: &mut PgConnection, place: &RunLocation<'_>, keys: &[SeriesKey<'_>]) -> Result<Vec<i64>> {
    // Reading a small suite's series is quicker than looking each one up.
    let known = sqlx::query_as!(
        KnownSeries,
        "select id, benchmark, metric, unit, better from series where repository_id = $1 and testbed_id = $2 and suite = $3 limit $4",
        place.repository,
        place.testbed,
        place.suite,
        (keys.len() + keys.len() / 4) as i64,
    );
    let known = known.fetch_all(&mut *tx).await?;
    let mut ids: HashMap<SeriesKey<'_>, i64> = known.iter().map(KnownSeries::entry).collect();
    let mut unknown: Vec<&str> = keys.iter().filter(|key| !ids.contains_key(*key)).map(|key| key[0]).collect();
    unknown.dedup();
    let mut found = Vec::new();
    if !unknown.is_empty() {
        // Two runs must not deadlock on the series that both add.
        locks::lock_series(tx, place.repository, place.testbed).await?;
        plan_afresh(tx).await?;
        let lookup = sqlx::query_as!(
            KnownSeries,
            "select id, benchmark, metric, unit, better from unnest($4::text[]) as name cross join lateral (
                 select * from series
                 where repository_id = $1 and testbed_id = $2 and suite = $3 and md5(benchmark) = md5(name) offset 0) s",
            place.repository,
            place.testbed,
            place.suite,
            &unknown as _,
        );
        found = lookup.fetch_all(&mut *tx).await?;
    }
    ids.extend(found.iter().map(KnownSeries::entry));
    let new: Vec<&SeriesKey<'_>> = keys.iter().filter(|key| !ids.contains_key(*key)).collect();
    let [benchmarks, metrics, units, directions]: [Vec<String>; 4] =
        std::array::from_fn(|part| new.iter().map(|key| key[part].to_owned()).collect());
    let added = sqlx::query_as!(
        KnownSeries,
        "insert into series (repository_id, testbed_id, suite, benchmark, metric, unit, better, standing)
         select $1, $2, $3, added.*, coalesce(standing, 'active')
         from unnest($4::text[], $5::text[], $6::text[], $7::text[]) as added (benchmark, metric, unit, better)
         left join (select benchmark, min(standing) as standing from series
                    where repository_id = $1 and suite = $3 and standing <> 'active' group by 1) as known using (benchmark)
         returning id, benchmark, metric, unit, better",
        place.repository,
        place.testbed,
        place.suite,
        &benchmarks,
        &metrics,
        &units,
        &directions,
    );
    let added = if new.is_empty() { Vec::new() } else { added.fetch_all(tx).await? };
    ids.extend(added.iter().map(KnownSeries::entry));
    keys.iter().map(|key| Ok(*ids.get(key).ok_or(sqlx::Error::RowNotFound)?)).collect()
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

/// Where a run's benchmarks belong.
pub(crate) struct RunLocation<'a> {
    pub repository: i64,
    pub testbed: i64,
    pub suite: &'a str,
    pub run: i64,
}

//! Reads runs in batches, so that memory does not grow with their size.

use futures_util::TryStreamExt;
use photofinish_core::model::BenchmarkRun;
use sqlx::types::Json;
use sqlx::{Connection, PgConnection};
use tokio::sync::mpsc;

use super::runs::{self, Listed};
use super::samples::{self, StoredMetric};
use super::{series, sizes};
use crate::db::pool::BEGIN_SNAPSHOT;
use crate::{BATCH, MergedRun, RepositoryId, Result, Store, StoreError};

/// The benchmarks of base's runs and of head's. A name is in one batch only.
pub struct Batch {
    /// Base's runs and then head's, each side's oldest first.
    pub sides: [Vec<Vec<BenchmarkRun>>; 2],
    /// There is no other batch.
    pub is_whole: bool,
}

impl Store {
    /// Sends the benchmarks of both sides. It stops early if the receiver is dropped.
    pub async fn send_batches(
        &self,
        base: Option<&MergedRun>,
        head: &MergedRun,
        batches: mpsc::Sender<Batch>,
    ) -> Result<()> {
        let of_base = base.map_or(&[][..], |base| &base.ids);
        let ids = [of_base, &head.ids].concat();
        let batch = |mut runs: Vec<Vec<BenchmarkRun>>, is_whole| {
            let of_head = runs.split_off(of_base.len());
            Batch { sides: [runs, of_head], is_whole }
        };
        let is_small = base.into_iter().chain([head]).all(|side| side.size <= BATCH);
        let mut connection = self.pool.acquire().await?;
        if !is_small {
            // If the reader gives up, the pool would first read all the rest.
            connection.close_on_drop();
        }
        let mut tx = connection.begin_with(BEGIN_SNAPSHOT).await?;
        check_presence(&mut tx, &ids).await?;
        if is_small {
            let mut whole = Vec::new();
            for id in &ids {
                whole.push(runs::benchmarks(&mut tx, *id).await?);
            }
            tx.commit().await?;
            let _ = batches.send(batch(whole, true)).await;
            return Ok(());
        }
        send(&mut tx, &ids, true, &batches, |runs| batch(runs, false)).await
    }

    /// Visits one run's benchmarks in their order.
    pub async fn visit_benchmarks(
        &self,
        repository: RepositoryId,
        run: i64,
        visitor: impl FnMut(Vec<BenchmarkRun>),
    ) -> Result<()> {
        let mut tx = self.begin_snapshot().await?;
        check_presence(&mut tx, &[run]).await?;
        visit(&mut tx, repository, run, visitor).await
    }
}

pub(super) async fn visit(
    tx: &mut PgConnection,
    repository: RepositoryId,
    run: i64,
    mut visit: impl FnMut(Vec<BenchmarkRun>),
) -> Result<()> {
    if sizes::of_run(tx, repository, run).await? <= BATCH {
        return runs::benchmarks(tx, run).await.map(visit);
    }
    let (sender, mut batches) = mpsc::channel(1);
    let sending = async move { send(tx, &[run], false, &sender, |mut runs| runs.pop().unwrap_or_default()).await };
    let visiting = async {
        while let Some(batch) = batches.recv().await {
            visit(batch);
        }
    };
    tokio::join!(sending, visiting).0
}

/// A run that an upload has replaced must not pass for an empty one.
async fn check_presence(tx: &mut PgConnection, ids: &[i64]) -> Result<()> {
    let are_there = sqlx::query_scalar!(r#"select $1 <@ array(select id from runs where id = any($1)) as "all!""#, ids);
    are_there.fetch_one(tx).await?.then_some(()).ok_or(StoreError::Replaced)
}

/// Each batch has one list for each of `ids`.
async fn send<T>(
    tx: &mut PgConnection,
    ids: &[i64],
    by_name: bool,
    batches: &mpsc::Sender<T>,
    wrap: impl Fn(Vec<Vec<BenchmarkRun>>) -> T,
) -> Result<()> {
    // A new run has no statistics yet, so the planner would take it for a small one.
    series::plan_afresh(tx).await?;
    sqlx::raw_sql("set local enable_nestloop = off; set local jit = off; set local work_mem = '32MB'")
        .execute(&mut *tx)
        .await?;
    let rows = sqlx::query!(
        r#"with listed as materialized (
               select slot, run, part, place, one ->> 'name' as name, one
               from unnest($1::bigint[]) with ordinality as r (run, slot) join run_benchmarks on run_id = run
               cross join jsonb_array_elements(benchmarks) with ordinality as e (one, place) where run_id = any($1))
           select slot as "slot!", one as "listed!: Json<Listed>", metric as "metric?", unit as "unit?", better as "better?",
               gated as "gated?", median, raw_values, pairs, steady_values, steady_pairs
           from listed left join (
               select * from samples join series on id = series_id
               where run_id = any($1) and (repository_id, testbed_id) in (select repository_id, testbed_id from runs where id = any($1))
           ) v on (run_id, benchmark) = (run, name)
           order by case when $2 then name end collate "C", slot, part, place"#,
        ids,
        by_name,
    );
    let mut rows = rows.fetch(tx);
    let empty = || vec![Vec::<BenchmarkRun>::new(); ids.len()];
    let (mut batch, mut count, mut name) = (empty(), 0, String::new());
    loop {
        let row = rows.try_next().await?;
        let is_new_name = row.as_ref().is_none_or(|row| row.listed.name != name);
        if row.is_none() || is_new_name && count >= BATCH {
            batch.iter_mut().flatten().for_each(|benchmark| samples::put_in_order(&mut benchmark.metrics));
            count = 0;
            // The room is awaited before the next batch is begun, so that no more than two are held.
            if batches.send(wrap(std::mem::replace(&mut batch, empty()))).await.is_err()
                || batches.reserve().await.is_err()
            {
                return Ok(());
            }
        }
        let Some(row) = row else { return Ok(()) };
        let Some(run) = batch.get_mut((row.slot - 1) as usize) else { continue };
        name.clone_from(&row.listed.name);
        if run.last().is_none_or(|last| last.name != name) {
            run.push(row.listed.0.with_metrics(Vec::with_capacity(1)));
            count += 1;
        }
        if let (Some(benchmark), Some(metric), Some(unit), Some(better), Some(gated)) =
            (run.last_mut(), row.metric, row.unit, row.better, row.gated)
        {
            let stored = StoredMetric {
                benchmark: String::new(),
                metric,
                unit,
                better,
                gated,
                median: row.median,
                raw_values: row.raw_values,
                pairs: row.pairs,
                steady_values: row.steady_values,
                steady_pairs: row.steady_pairs,
            };
            benchmark.metrics.push(stored.into_metric()?.1);
        }
    }
}

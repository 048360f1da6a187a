//! Reads a series' values along its stream, and stores the trend and the steps found in them.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use photofinish_core::api::Absence;
use photofinish_core::history::trend::{Link, Observation};
use photofinish_core::model::{Better, Outcome, Sha};
use serde::Serialize;
use sqlx::types::Json;

use crate::db::columns::{from_json, from_text};
use crate::{PlacedRun, Result, SeriesId, Store, StreamId};

pub struct IndexedSeries {
    pub id: SeriesId,
    pub better: Better,
    pub name: String,
    /// The commits of the steps that stay where they are: someone has decided on them, or they have a bisection.
    pub settled: Vec<String>,
    pub dismissed: Vec<String>,
    /// All its steps that are in the history, oldest first: each one's position, and its values before and after.
    pub steps: Vec<(i32, f64, f64)>,
}

#[derive(Default)]
pub struct Observed {
    /// The `source` of each is an index into the runs that were asked for.
    pub observations: Vec<Observation>,
    /// The metric is gated in the newest run, or has a verdict in any of the runs.
    pub gated: bool,
}

/// What went wrong in the runs of a stream's newest commit.
#[derive(Default)]
pub struct NewestOutcomes {
    /// A run has failed as a whole.
    pub has_problem: bool,
    /// The benchmarks that failed or were skipped.
    pub by_name: HashMap<String, Outcome>,
}

#[derive(Serialize)]
pub struct FoundTrend {
    pub series_id: SeriesId,
    pub gated: bool,
    pub recent_values: Vec<f64>,
    pub recent_positions: Vec<i32>,
    pub speedup: Option<f64>,
    pub is_clear: bool,
    pub is_dismissed: bool,
    pub value_before: Option<f64>,
    pub value_after: Option<f64>,
    pub absence: Option<Absence>,
    pub drift: Option<f64>,
    pub drift_commits: Option<usize>,
    pub weight: f64,
    pub noise: Option<f64>,
}

#[derive(Serialize)]
pub struct FoundStep {
    pub series_id: SeriesId,
    pub position: i32,
    pub sha: Sha,
    pub committed_at: DateTime<Utc>,
    pub value_before: f64,
    pub value_after: f64,
    pub comparison: String,
    pub previous_sha: Option<Sha>,
    pub commits: Option<i32>,
    pub search_from: Option<Sha>,
    pub search_to: Sha,
    pub recovered_sha: Option<Sha>,
}

/// A step from before those that are replaced, which one of these has undone.
#[derive(Serialize)]
pub struct FoundRecovery {
    pub series_id: SeriesId,
    pub position: i32,
    pub recovered_sha: Sha,
}

/// What has been found in some series of one stream.
#[derive(Default)]
pub struct Analysis {
    pub series: Vec<SeriesId>,
    /// `steps` replace those from this position on.
    pub first: i32,
    pub trends: Vec<FoundTrend>,
    pub steps: Vec<FoundStep>,
    pub recoveries: Vec<FoundRecovery>,
}

impl Store {
    /// The position from which the stream's trends and steps are out of date, and the revision for [`Self::mark_fresh`].
    pub async fn stale_from(&self, stream: StreamId) -> Result<Option<(i32, i64)>> {
        let row = sqlx::query!("select stale_from, revision from streams where id = $1", stream.0);
        let row = row.fetch_one(&self.pool).await?;
        Ok(row.stale_from.map(|position| (position, row.revision)))
    }

    pub async fn mark_fresh(&self, stream: StreamId, revision: i64) -> Result<()> {
        sqlx::query!("update streams set stale_from = null where (id, revision) = ($1, $2)", stream.0, revision)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn series_of(&self, stream: StreamId) -> Result<Vec<SeriesId>> {
        let ids = sqlx::query_scalar!(
            "select array_agg(s.id order by s.id) from streams m join series s using (repository_id, testbed_id, suite) where m.id = $1",
            stream.0,
        );
        Ok(ids.fetch_one(&self.pool).await?.into_iter().flatten().map(SeriesId).collect())
    }

    pub async fn indexed_series(&self, ids: &[SeriesId]) -> Result<Vec<IndexedSeries>> {
        let rows = sqlx::query!(
            r#"select s.id, better, benchmark, coalesce(settled, '{}') as "settled!", coalesce(dismissed, '{}') as "dismissed!",
                   coalesce(steps, '[]') as "steps!: Json<Vec<(i32, f64, f64)>>"
               from unnest($1::bigint[]) as asked cross join lateral (select * from series where id = asked limit 1) s cross join lateral (
                   select array_agg(sha) filter (where decision <> 'open' or bisection_id is not null) as settled,
                       array_agg(sha) filter (where decision = 'dismissed') as dismissed,
                       jsonb_agg(jsonb_build_array(position, value_before, value_after) order by position) filter (where position >= 0) as steps
                   from steps where series_id = s.id) p"#,
            &ids.iter().map(|series| series.0).collect::<Vec<_>>(),
        );
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                Ok(IndexedSeries {
                    id: SeriesId(row.id),
                    better: from_text(row.better)?,
                    name: row.benchmark,
                    settled: row.settled,
                    dismissed: row.dismissed,
                    steps: row.steps.0,
                })
            })
            .collect()
    }

    pub async fn outcomes_of(&self, runs: &[i64]) -> Result<NewestOutcomes> {
        let has_problem = sqlx::query_scalar!(
            r#"select exists (select from runs where id = any($1) and problem is not null) as "has!""#,
            runs
        );
        let listed = sqlx::query!(
            r#"select one ->> 'name' as "name!", one -> 'outcome' as "outcome!"
               from run_benchmarks, jsonb_path_query(benchmarks, '$[*] ? (@.outcome.status != "ok")') as one
               where run_id = any($1) order by run_id"#,
            runs,
        );
        let listed = listed.fetch_all(&self.pool).await?.into_iter().map(|row| Ok((row.name, from_json(row.outcome)?)));
        Ok(NewestOutcomes {
            has_problem: has_problem.fetch_one(&self.pool).await?,
            by_name: listed.collect::<Result<_>>()?,
        })
    }

    /// One for each of `series`.
    pub async fn observe(&self, series: &[SeriesId], runs: &[PlacedRun]) -> Result<Vec<Observed>> {
        let ids: Vec<i64> = runs.iter().map(|run| run.run_id).collect();
        let has_pairs = runs.iter().any(|run| run.base_position.is_some());
        // `limit 1` keeps this to one index lookup for each run, however long the series is.
        let rows = sqlx::query!(
            r#"select slot as "slot!", place as "place!", median as "median!", gated as "gated!",
                   factor as "factor?", error as "error?", is_change
               from unnest($1::bigint[]) with ordinality as asked (series, slot)
               cross join unnest($2::bigint[]) with ordinality as listed (id, place)
               cross join lateral (select median, gated from samples where run_id = listed.id and series_id = series limit 1) s
               left join lateral (select * from ratios where $3 and run_id = listed.id and series_id = series limit 1) r on true
               where median between '-1e300' and '1e300' order by slot, place"#,
            &series.iter().map(|series| series.0).collect::<Vec<_>>(),
            &ids,
            has_pairs,
        );
        let all = rows.fetch_all(&self.pool).await?;
        let of_series =
            |slot: i64| {
                let rows =
                    &all[all.partition_point(|row| row.slot < slot)..all.partition_point(|row| row.slot <= slot)];
                let observations =
                    rows.iter().filter_map(|row| {
                        let source = usize::try_from(row.place - 1).ok()?;
                        let run = runs.get(source)?;
                        let link = (run.base_position.zip(row.factor.zip(row.error)))
                            .map(|(from, (factor, error))| Link { from, factor, error, is_change: row.is_change });
                        Some(Observation {
                            position: run.position,
                            value: row.median,
                            link,
                            is_of_a_job: run.is_of_a_job,
                            source,
                        })
                    });
                Observed {
                    observations: observations.collect(),
                    gated: rows.last().is_some_and(|row| row.gated) || rows.iter().any(|row| row.is_change.is_some()),
                }
            };
        Ok((1..).take(series.len()).map(of_series).collect())
    }

    pub async fn save_analysis(&self, stream: StreamId, analysis: &Analysis) -> Result<()> {
        let series: Vec<i64> = analysis.series.iter().map(|series| series.0).collect();
        let mut tx = self.pool.begin().await?;
        // A series with no new trend has ended before `first`, or its commits have left the history.
        let renewed: HashSet<i64> = analysis.trends.iter().map(|trend| trend.series_id.0).collect();
        let ended: Vec<i64> = series.iter().copied().filter(|id| !renewed.contains(id)).collect();
        sqlx::query!(
            "delete from trends where series_id = any($1) and recent_positions[1] >= $2",
            &ended,
            analysis.first
        )
        .execute(&mut *tx)
        .await?;
        sqlx::query!("update trends set weight = 0 where series_id = any($1) and weight > 0", &ended)
            .execute(&mut *tx)
            .await?;
        sqlx::query!(
            "insert into trends select series_id, $1, gated, recent_values, recent_positions, speedup, is_clear, drift,
                 drift_commits, weight, noise, is_dismissed, value_before, value_after, absence
             from jsonb_populate_recordset(null::trends, $2)
             on conflict (series_id) do update
                 set (gated, recent_values, recent_positions, speedup, is_clear, drift, drift_commits, weight, noise,
                     is_dismissed, value_before, value_after, absence) = (
                     excluded.gated, excluded.recent_values, excluded.recent_positions, excluded.speedup,
                     excluded.is_clear, excluded.drift, excluded.drift_commits, excluded.weight, excluded.noise,
                     excluded.is_dismissed, excluded.value_before, excluded.value_after, excluded.absence)",
            stream.0,
            Json(&analysis.trends) as _,
        )
        .execute(&mut *tx)
        .await?;
        // A confirmed or dismissed step is never deleted. Its position is -1 while its commit is not in the history.
        sqlx::query!(
            "update steps s set position = coalesce((select min(position) from stream_runs where stream_id = $1 and sha = s.sha), -1)
             where series_id = any($2) and decision <> 'open'",
            stream.0,
            &series,
        )
        .execute(&mut *tx)
        .await?;
        // A step that is found again keeps its id.
        sqlx::query!(
            "with found as (select * from jsonb_populate_recordset(null::steps, $4)),
             gone as (
                 delete from steps s where series_id = any($2) and (position >= $3 or position < 0) and decision = 'open'
                     and (series_id, sha) not in (select series_id, sha from found))
             insert into steps (repository_id, series_id, position, sha, committed_at, value_before, value_after, comparison,
                 previous_sha, commits, search_from, search_to, recovered_sha)
             select (select repository_id from streams where id = $1), series_id, position, sha, committed_at,
                 value_before, value_after, comparison, previous_sha, commits, search_from, search_to, recovered_sha
             from found on conflict (series_id, sha) do update
                 set (position, value_before, value_after, comparison, previous_sha, commits, search_from, search_to, recovered_sha)
                 = (excluded.position, excluded.value_before, excluded.value_after, excluded.comparison, excluded.previous_sha,
                    excluded.commits, excluded.search_from, excluded.search_to, excluded.recovered_sha)",
            stream.0,
            &series,
            analysis.first,
            Json(&analysis.steps) as _,
        )
        .execute(&mut *tx)
        .await?;
        sqlx::query!(
            "update steps s set recovered_sha = r.recovered_sha from jsonb_populate_recordset(null::steps, $1) r
             where (s.series_id, s.position) = (r.series_id, r.position) and s.recovered_sha is null",
            Json(&analysis.recoveries) as _,
        )
        .execute(&mut *tx)
        .await?;
        Ok(tx.commit().await?)
    }
}

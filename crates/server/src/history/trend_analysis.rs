//! Recomputes the trend and the steps of each series in a stream.

use std::sync::Arc;

use photofinish_core::config::Threshold;
use photofinish_core::history::trend::{self, Level};
use photofinish_store::{Analysis, FoundStep, FoundTrend, IndexedSeries, Observed, PlacedRun, StoreError, StreamId};

use crate::App;

/// Only this many commits before a new one are read again, so its cost does not grow with the history.
const COMMITS_READ_AGAIN: usize = 300;
/// The first this many of those commits are context only: their steps are not replaced.
const CONTEXT: usize = 150;
const SERIES_A_TRANSACTION: usize = 200;
/// With new values, a step can move by this many commits. It is still the same step.
const SLACK: usize = 2;
/// It exceeds the logarithm of any speedup, so that clear changes are listed before noise.
const WEIGHT_OF_CLEAR: f64 = 1000.0;

/// The stretch of a stream that is analysed.
struct Window {
    runs: Vec<PlacedRun>,
    /// The steps from this position on are replaced.
    first: i32,
    /// A series that ends before this position is no longer measured.
    recent: i32,
    threshold: Threshold,
}

/// Recomputes the stream's trends and steps, if they are stale. `positions` are those of its commits.
pub(crate) async fn recompute(
    app: &App,
    stream: StreamId,
    positions: &[i32],
    threshold: Threshold,
) -> Result<(), StoreError> {
    let Some(stale_from) = app.store.stale_from(stream).await? else { return Ok(()) };
    let start = positions.partition_point(|position| *position < stale_from).saturating_sub(COMMITS_READ_AGAIN);
    let at = |index: usize| positions.get(index).copied().unwrap_or(0);
    let window = Arc::new(Window {
        runs: app.store.stream_runs(stream, at(start)).await?,
        first: if start == 0 { 0 } else { at(start + CONTEXT) },
        recent: at(positions.len().saturating_sub(trend::RECENT)),
        threshold,
    });
    let mut all = app.store.series_of(stream).await?.into_iter().peekable();
    while all.peek().is_some() {
        let mut analysis = Analysis { first: window.first, ..Analysis::default() };
        for series in all.by_ref().take(SERIES_A_TRANSACTION) {
            let (id, observed, window) =
                (series.id, app.store.observe(series.id, &window.runs).await?, Arc::clone(&window));
            let Ok(found) = tokio::task::spawn_blocking(move || window.analyse(&series, &observed)).await else {
                continue;
            };
            analysis.series.push(id);
            if let Some((trend, steps)) = found {
                analysis.trends.push(trend);
                analysis.steps.extend(steps);
            }
        }
        app.store.save_analysis(stream, &analysis).await?;
    }
    app.store.mark_fresh(stream).await
}

impl Window {
    fn analyse(&self, series: &IndexedSeries, observed: &Observed) -> Option<(FoundTrend, Vec<FoundStep>)> {
        let levels = trend::levels(&observed.observations);
        let is_current = levels.last()?.position >= self.recent;
        let steps = trend::steps(&levels);
        let change = trend::recent_change(&levels, &steps, series.better, self.threshold);
        let drift = trend::drift(&levels, &steps, series.better, self.threshold);
        let (speedup, is_clear) = (change.map(|(speedup, _)| speedup), change.is_some_and(|(_, is_clear)| is_clear));
        let sizes = [speedup, drift.map(|drift| drift.speedup)].into_iter().flatten().map(|speedup| speedup.ln().abs());
        let weight =
            sizes.fold(f64::EPSILON, f64::max) + if is_clear || drift.is_some() { WEIGHT_OF_CLEAR } else { 0.0 };
        let recent = &levels[levels.len().saturating_sub(trend::RECENT)..];
        let trend = FoundTrend {
            series_id: series.id,
            gated: observed.gated,
            recent_values: recent.iter().map(|level| level.value).collect(),
            recent_positions: recent.iter().map(|level| level.position).collect(),
            speedup,
            is_clear,
            drift: drift.map(|drift| drift.speedup),
            drift_commits: drift.map(|drift| drift.commits),
            weight: if is_current { weight } else { 0.0 },
            noise: trend::noise(&levels).filter(|noise| is_current && noise.is_finite()),
        };

        let run = |level: &Level| &self.runs[level.source];
        let is_decided = |level: &Level| series.decided.iter().any(|commit| commit == run(level).sha.as_str());
        let steps = steps.into_iter().filter_map(|step| {
            let level = &levels[step.index];
            let near = &levels[step.index.saturating_sub(SLACK)..levels.len().min(step.index + SLACK + 1)];
            let is_kept = |level: &Level| level.position < self.first && series.stepped.contains(&level.position);
            let is_known = near.iter().any(|level| is_kept(level) || is_decided(level));
            let has_moved = level.link.is_none() && !is_decided(level) && is_known;
            let is_due = near.last()?.position >= self.first;
            (is_due && !has_moved && step.before.is_finite()).then(|| FoundStep {
                series_id: series.id,
                position: level.position,
                sha: run(level).sha.clone(),
                committed_at: run(level).committed_at,
                value_before: step.before,
                value_after: step.after,
                comparison: self.runs[level.source_of_step()].page(levels[..step.index].last().map(run)),
            })
        });
        Some((trend, steps.collect()))
    }
}

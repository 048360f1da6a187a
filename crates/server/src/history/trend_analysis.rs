//! Recomputes the trend and the steps of each series in a stream.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use photofinish_core::api::Absence;
use photofinish_core::config::Threshold;
use photofinish_core::history::changes::Change;
use photofinish_core::history::recent;
use photofinish_core::history::trend::{self, Level};
use photofinish_core::model::Outcome;
use photofinish_store::{
    Analysis, FoundRecovery, FoundStep, FoundTrend, IndexedSeries, NewestOutcomes, Observed, PlacedRun, StoreError,
    StreamId,
};

use super::default_branch::DefaultBranch;
use crate::App;

/// Only this many commits before a new one are read again, so its cost does not grow with the history.
const COMMITS_READ_AGAIN: usize = 300;
/// The first this many of those commits are context only: their steps are not replaced.
const CONTEXT: usize = 150;
/// A batch of series is read, analysed and stored together.
const MOST_SERIES_A_BATCH: usize = 1000;
const VALUES_A_BATCH: usize = 30_000;
/// With new values, a step can move by this many commits. It is still the same step.
const SLACK: usize = 2;
/// It exceeds the logarithm of any speedup, so that clear changes are listed before noise.
const WEIGHT_OF_CLEAR: f64 = 1000.0;
/// A count that has left zero, or reached it, is listed like a change by a factor of e.
const SIZE_WITHOUT_SPEEDUP: f64 = 1.0;

/// The stretch of a stream that is analysed.
struct Window {
    runs: Vec<PlacedRun>,
    /// The steps from this position on are replaced.
    first: i32,
    /// A series that ends before this position is no longer measured.
    recent: i32,
    threshold: Threshold,
    branch: Arc<DefaultBranch>,
    newest: NewestOutcomes,
}

/// Recomputes the stream's trends and steps, if they are stale. `positions` are those of its commits.
pub(crate) async fn recompute(
    app: &App,
    stream: StreamId,
    positions: &[i32],
    branch: &Arc<DefaultBranch>,
    threshold: Threshold,
) -> Result<(), StoreError> {
    let Some((stale_from, revision)) = app.store.stale_from(stream).await? else { return Ok(()) };
    let start = positions.partition_point(|position| *position < stale_from).saturating_sub(COMMITS_READ_AGAIN);
    let at = |index: usize| positions.get(index).copied().unwrap_or(0);
    let runs = app.store.stream_runs(stream, at(start)).await?;
    let newest = runs.iter().filter(|run| Some(&run.position) == positions.last()).map(|run| run.run_id);
    let window = Arc::new(Window {
        newest: app.store.outcomes_of(&newest.collect::<Vec<_>>()).await?,
        branch: Arc::clone(branch),
        runs,
        first: if start == 0 { 0 } else { at(start + CONTEXT) },
        recent: at(positions.len().saturating_sub(trend::RECENT)),
        threshold,
    });
    let at_once = (VALUES_A_BATCH / window.runs.len().max(1)).clamp(1, MOST_SERIES_A_BATCH);
    for ids in app.store.series_of(stream).await?.chunks(at_once) {
        let batch = app.store.indexed_series(ids).await?;
        let ids: Vec<_> = batch.iter().map(|series| series.id).collect();
        let (observed, window) = (app.store.observe(&ids, &window.runs).await?, Arc::clone(&window));
        if let Ok(analysis) = tokio::task::spawn_blocking(move || window.analyse_all(&batch, &observed)).await {
            app.store.save_analysis(stream, &analysis).await?;
        }
    }
    app.store.mark_fresh(stream, revision).await
}

impl Window {
    fn analyse_all(&self, batch: &[IndexedSeries], observed: &[Observed]) -> Analysis {
        let mut analysis = Analysis { first: self.first, ..Analysis::default() };
        for (series, observed) in batch.iter().zip(observed) {
            // A fault in one series must not cost the others their trends.
            let Ok(found) = catch_unwind(AssertUnwindSafe(|| self.analyse(series, observed))) else { continue };
            analysis.series.push(series.id);
            if let Some((trend, steps, recoveries)) = found {
                analysis.recoveries.extend(recoveries);
                analysis.trends.push(trend);
                analysis.steps.extend(steps);
            }
        }
        analysis
    }

    fn analyse(
        &self,
        series: &IndexedSeries,
        observed: &Observed,
    ) -> Option<(FoundTrend, Vec<FoundStep>, Vec<FoundRecovery>)> {
        let levels = trend::levels(&observed.observations);
        let mut steps = trend::steps(&levels);
        for step in steps.iter_mut().filter(|step| levels[step.index].link.is_none()) {
            let is_settled = |index: &usize| self.is_among(&levels[*index], &series.settled);
            step.index =
                [step.index].into_iter().chain(near(step.index, &levels)).find(is_settled).unwrap_or(step.index);
        }
        steps.dedup_by_key(|step| step.index);
        let trend = self.trend(series, observed.gated, &levels, &steps)?;
        let found = (0..steps.len()).filter_map(|first| self.step(series, &levels, &steps[first..]));
        let found: Vec<FoundStep> = found.collect();
        let recoveries = self.recoveries_of_older_steps(series, &found);
        Some((trend, found, recoveries))
    }

    fn recoveries_of_older_steps(&self, series: &IndexedSeries, found: &[FoundStep]) -> Vec<FoundRecovery> {
        let start = found.first().map_or(0, |step| step.position.min(self.first));
        let older = &series.steps[..series.steps.partition_point(|(position, ..)| *position < start)];
        let values = older.iter().map(|(_, before, after)| (*before, *after));
        let values = values.chain(found.iter().map(|step| (step.value_before, step.value_after)));
        let all: Vec<Change> =
            values.zip(0..).map(|((before, after), index)| Change { index, before, after }).collect();
        let recovery = |(index, (position, ..)): (usize, &(i32, f64, f64))| {
            let by = recent::recovery(&all[index..], series.better, self.threshold)?.index.checked_sub(older.len())?;
            Some(FoundRecovery { series_id: series.id, position: *position, recovered_sha: found[by].sha.clone() })
        };
        older.iter().enumerate().filter_map(recovery).collect()
    }

    fn trend(&self, series: &IndexedSeries, gated: bool, levels: &[Level], steps: &[Change]) -> Option<FoundTrend> {
        let (is_current, absence) = (levels.last()?.position >= self.recent, self.absence(series, levels.last()?));
        let (dismissed, standing): (Vec<Change>, Vec<Change>) =
            steps.iter().partition(|step| self.is_among(&levels[step.index], &series.dismissed));
        let change = recent::change(levels, steps, &[], self.threshold);
        let is_clear_without_dismissed =
            || recent::change(levels, &standing, &dismissed, self.threshold).is_some_and(|change| change.is_clear);
        let drift = trend::drift(levels, steps, series.better, self.threshold);
        let is_clear = change.is_some_and(|change| change.is_clear);
        let speedup = change
            .filter(|change| change.before > 0.0)
            .map(|change| series.better.speedup(change.before, change.after));
        let speedup = speedup.filter(|speedup| speedup.is_normal() && *speedup > 0.0);
        let sizes = [speedup, drift.map(|drift| drift.speedup)].into_iter().flatten().map(|speedup| speedup.ln().abs());
        let size =
            sizes.fold(if is_clear && speedup.is_none() { SIZE_WITHOUT_SPEEDUP } else { f64::EPSILON }, f64::max);
        let weight = match absence {
            Some(Absence::Fails) => 2.0 * WEIGHT_OF_CLEAR,
            _ if !is_current => 0.0,
            // A rename takes many benchmarks away at once, and they must not bury the changes.
            Some(Absence::Gone | Absence::Skipped) => WEIGHT_OF_CLEAR,
            None if is_clear || drift.is_some() => WEIGHT_OF_CLEAR + size,
            None => size,
        };
        let recent = &levels[levels.len().saturating_sub(trend::RECENT)..];
        Some(FoundTrend {
            series_id: series.id,
            gated,
            recent_values: recent.iter().map(|level| level.value).collect(),
            recent_positions: recent.iter().map(|level| level.position).collect(),
            speedup,
            is_clear,
            is_dismissed: is_clear && !dismissed.is_empty() && !is_clear_without_dismissed(),
            value_before: change.map(|change| change.before),
            value_after: change.map(|change| change.after),
            absence,
            drift: drift.map(|drift| drift.speedup),
            drift_commits: drift.map(|drift| drift.commits),
            weight,
            noise: trend::noise(levels).filter(|noise| is_current && noise.is_finite()),
        })
    }

    fn absence(&self, series: &IndexedSeries, last: &Level) -> Option<Absence> {
        match self.newest.by_name.get(&series.name) {
            _ if self.runs.last()?.position == last.position => None,
            Some(Outcome::Failed(_)) => Some(Absence::Fails),
            Some(Outcome::Skipped { .. }) => Some(Absence::Skipped),
            // A run that failed as a whole says nothing of a benchmark that had gone before it.
            _ if self.newest.has_problem && last.position >= self.recent => Some(Absence::Fails),
            _ => Some(Absence::Gone),
        }
    }

    /// The first of `steps` as it is stored. `None` if it lies before the stretch whose steps are replaced.
    fn step(&self, series: &IndexedSeries, levels: &[Level], steps: &[Change]) -> Option<FoundStep> {
        let step = steps.first().filter(|step| step.before.is_finite())?;
        let (level, near) = (&levels[step.index], &levels[near(step.index, levels)]);
        let is_kept = |level: &Level| {
            level.position < self.first && series.steps.iter().any(|(position, ..)| *position == level.position)
        };
        let has_moved = level.link.is_none() && !self.is_among(level, &series.settled) && near.iter().any(is_kept);
        if has_moved || near.last()?.position < self.first {
            return None;
        }
        let (run, paired_base) = (self.run(level), level.base_of_step());
        let previous = match paired_base {
            Some(position) => self.runs.iter().find(|run| run.position == position),
            None => levels[..step.index].last().map(|level| self.run(level)),
        };
        let (search_from, search_to) = match paired_base {
            Some(_) => (previous, run),
            None => (Some(self.run(&levels[step.index.saturating_sub(SLACK + 1)])), self.run(near.last()?)),
        };
        let commits = previous.and_then(|previous| self.branch.between(&previous.sha, &run.sha));
        let recovery = recent::recovery(steps, series.better, self.threshold);
        Some(FoundStep {
            series_id: series.id,
            position: level.position,
            sha: run.sha.clone(),
            committed_at: run.committed_at,
            value_before: step.before,
            value_after: step.after,
            comparison: self.runs[level.source_of_step()].page(previous),
            previous_sha: previous.map(|run| run.sha.clone()),
            commits: commits.and_then(|commits| (commits.len() - 1).try_into().ok()),
            search_from: search_from.map(|run| run.sha.clone()),
            search_to: search_to.sha.clone(),
            recovered_sha: recovery.map(|later| self.run(&levels[later.index]).sha.clone()),
        })
    }

    fn run(&self, level: &Level) -> &PlacedRun {
        &self.runs[level.source]
    }

    fn is_among(&self, level: &Level, commits: &[String]) -> bool {
        commits.iter().any(|commit| commit == self.run(level).sha.as_str())
    }
}

/// The indices to which the step at `index` may move.
fn near(index: usize, levels: &[Level]) -> Range<usize> {
    index.saturating_sub(SLACK)..levels.len().min(index + SLACK + 1)
}

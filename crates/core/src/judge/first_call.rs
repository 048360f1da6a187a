//! Judges each process's first call where the later ones do far less, as when they hit a cache or a drained input.

use std::collections::HashSet;

use super::figures::{apply, further_row};
use super::matching::match_sides;
use crate::comparison::{OtherMetric, Row};
use crate::config::{Policy, Threshold};
use crate::model::{BenchmarkRun, Better, FIRST_CALL, Metric, Run, TIME};
use crate::stats::verdict::{self, FAR_SLOWER, Status};
use crate::{display, stats};

/// Shorter first calls are ignored, since cold caches alone can explain them.
const LEAST_NS: f64 = 200_000.0;
/// A first call that is this many times a later one may be a warm-up, or may be the work.
const SUSPECT_RATIO: f64 = 10.0;
/// At this ratio of the first call to a later one, the later calls do almost none of the work.
const DOMINANT_RATIO: f64 = 100.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Weight {
    /// Only a far slower first call counts.
    Partial,
    /// The first call is judged at the row's own threshold.
    Full,
}

fn weight(base: &BenchmarkRun, head: &BenchmarkRun) -> Option<Weight> {
    let times = |run: &BenchmarkRun| Some((run.metric(FIRST_CALL)?.value()?, run.metric(TIME)?.value()?));
    let ((base_first, base_later), (head_first, head_later)) = (times(base)?, times(head)?);
    let excess = |first: f64, later: f64| if first < LEAST_NS { 0.0 } else { first / later };
    // Head's ratio counts only if its later calls got far faster, as with a new cache but not a lazy import.
    let of_head = if base_later >= SUSPECT_RATIO * head_later { excess(head_first, head_later) } else { 0.0 };
    // Base's first call may be under `LEAST_NS`, and head's must still be judged once it grows past that.
    let has_grown = base_first >= DOMINANT_RATIO * base_later && head_first >= LEAST_NS;
    match excess(base_first, base_later).max(of_head) {
        excess if excess >= DOMINANT_RATIO => Some(Weight::Full),
        excess if excess >= SUSPECT_RATIO || has_grown => Some(Weight::Partial),
        _ => None,
    }
}

/// Whether the first call does nearly all of the benchmark's work.
pub(super) fn is_the_work(base: &BenchmarkRun, head: &BenchmarkRun) -> bool {
    weight(base, head) == Some(Weight::Full)
}

/// The benchmark's main row: that of the later calls, unless the first ones show something that those hide.
pub(super) fn judge(
    mut later: Row,
    (base, head): (&BenchmarkRun, &BenchmarkRun),
    threshold: Threshold,
    benchmarks: usize,
) -> Row {
    let weight = weight(base, head).filter(|_| later.pairs > 0 && later.metric == TIME);
    let (Some(weight), Some(before), Some(after)) = (weight, base.metric(FIRST_CALL), head.metric(FIRST_CALL)) else {
        later.other_metrics.retain(|metric| metric.name != FIRST_CALL);
        return later;
    };
    let pairs = Metric::pair_speedups(before, after);
    let verdict = verdict::decide(&pairs, threshold, benchmarks);
    let worse = threshold.bounds().0.min(if weight == Weight::Full { 1.0 } else { 1.0 / FAR_SLOWER });
    // The median must be slower too, since a single process may have compiled or downloaded something.
    let is_slower = [verdict.speedup, stats::median(pairs.iter().copied())].iter().flatten().all(|x| *x < worse);
    let leads = match (verdict.status, later.status) {
        (Status::Regression, Status::Regression) => weight == Weight::Full,
        (_, Status::Regression) => false,
        (Status::Regression | Status::Inconclusive, _) => is_slower && !pairs.is_empty(),
        (Status::Improvement, Status::Untouched) => weight == Weight::Full,
        _ => false,
    };
    if !leads {
        return later;
    }
    let mut row = further_row(&later, FIRST_CALL, "ns", Some(before), Some(after));
    let inconclusive;
    (row.status, inconclusive) = apply(&mut row, verdict, pairs.len(), Better::Lower);
    let time = later.head.map(|time| display::quantity(time, "ns")).unwrap_or_default();
    let cause = format!(
        "judged by each process's first call, since later calls take only {time}: they may hit a cache or a drained input"
    );
    row.note = Some(inconclusive.into_iter().chain([cause]).collect::<Vec<_>>().join("; "));
    let (name, unit) = (TIME.to_owned(), "ns".to_owned());
    row.other_metrics = vec![OtherMetric { name, unit, better: Better::Lower, base: later.base, head: later.head }];
    row.other_metrics.extend(later.other_metrics.into_iter().filter(|metric| metric.name != FIRST_CALL));
    row
}

/// Removes the first calls that are not judged, so that they make no series.
pub fn drop_unjudged(policy: &Policy, base: Option<&mut Run>, head: &mut Run) {
    let sides = match_sides(policy, base.as_ref().map_or(&[], |base| &base.benchmarks), &head.benchmarks);
    let judged = sides.into_iter().filter_map(|(base, head)| base.zip(head).filter(|(a, b)| weight(a, b).is_some()));
    let judged: HashSet<String> = judged.flat_map(|(base, head)| [base.name.clone(), head.name.clone()]).collect();
    for run in base.into_iter().chain([head]).flat_map(|run| &mut run.benchmarks) {
        run.metrics.retain(|metric| metric.name != FIRST_CALL || metric.gated || judged.contains(&run.name));
    }
}

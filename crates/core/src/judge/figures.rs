//! Writes a verdict's figures into a row.

use crate::comparison::Row;
use crate::model::{Better, Metric};
use crate::stats::verdict::{self, Status, Verdict};
use crate::{display, text};

pub(crate) fn by_direction(better: Better, base: f64, head: f64) -> Status {
    match better.is_worse(base, head) {
        _ if base == head => Status::Untouched,
        true => Status::Regression,
        false => Status::Improvement,
    }
}

pub(crate) fn further_row(main_row: &Row, name: &str, unit: &str, base: Option<&Metric>, head: Option<&Metric>) -> Row {
    Row {
        metric: name.to_owned(),
        unit: unit.to_owned(),
        base: base.and_then(Metric::value),
        head: head.and_then(Metric::value),
        base_median: base.and_then(Metric::value),
        head_median: head.and_then(Metric::value),
        other_metrics: Vec::new(),
        shared_core: false,
        unreached: false,
        waiting_within: None,
        most_calls: None,
        acknowledged_by: None,
        ..main_row.clone()
    }
}

/// Fills the figures in, and returns the status and its note.
pub(crate) fn apply(row: &mut Row, verdict: Verdict, pairs: usize, better: Better) -> (Status, Option<String>) {
    apply_figures(row, verdict);
    // Each side's own median holds noise that the pairs cancel, so the ratio of the two can contradict the verdict.
    if let (Some(base), Some(head), Some(speedup)) = (row.base, &mut row.head, verdict.speedup) {
        let paired = better.head_for(base, speedup);
        // Keep the measured value if it agrees, so that exact metrics get no rounding error.
        *head = if (paired / *head - 1.0).abs() < 1e-9 { *head } else { paired };
    }
    row.pairs = pairs;
    (verdict.status, (verdict.status == Status::Inconclusive).then(|| why_inconclusive(row)))
}

pub(crate) fn apply_figures(row: &mut Row, verdict: Verdict) {
    row.status = verdict.status;
    row.speedup = verdict.speedup;
    row.display = verdict.speedup.map(|speedup| display::speedup(speedup, &row.unit));
    row.interval = verdict.interval;
    row.statistic = verdict.statistic;
}

fn why_inconclusive(row: &Row) -> String {
    let pairs = text::count(row.pairs, "pair");
    match row.interval {
        _ if row.parameters_vary => "its parameters have other values in each process; make them the same".to_owned(),
        Some(interval) => format!("{} after {pairs}", display::resolution(interval)),
        None if [row.base, row.head].contains(&Some(0.0)) => "a value of zero has no speedup".to_owned(),
        None => format!("the budget allowed {pairs}, and a verdict takes {}", verdict::MIN_PAIRS),
    }
}

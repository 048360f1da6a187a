//! Judges two commits that were never measured together, by the paired comparisons that lead from one to the other.

use std::collections::HashMap;

use super::figures::apply_figures;
use crate::comparison::{Gap, Row, SuiteState, SuiteSummary, SuiteVerdict};
use crate::config::Threshold;
use crate::stats::verdict::{Statistic, Status, Verdict};
use crate::{display, text};

/// A change counts if it is this many times the half-width of its 90% interval, which is 3.3 standard errors.
const LEAST_CHANGE: f64 = 2.0;

/// One comparison on the way from base to head.
pub struct PairedLink {
    pub rows: Vec<Row>,
    /// The way leads from its head to its base.
    pub is_reversed: bool,
}

/// Replaces the figures of the `unpaired` verdict's rows by chained ones, where every link has the row.
///
/// A row that is left unpaired, and looks slower without being decided, becomes a gap.
pub fn apply(unpaired: &mut SuiteVerdict, links: &[PairedLink], threshold: Threshold) {
    let SuiteVerdict { summary, rows } = unpaired;
    let by_name: Vec<HashMap<_, _>> =
        links.iter().map(|link| link.rows.iter().map(|row| ((&*row.name, &*row.metric), row)).collect()).collect();
    let mut chained = 0;
    for row in rows.iter_mut().filter(|row| row.speedup.is_some() && !links.is_empty()) {
        let parts = by_name.iter().zip(links).map(|(rows, link)| Some((*rows.get(&(&*row.name, &*row.metric))?, link)));
        if let Some(whole) = parts.collect::<Option<Vec<_>>>().and_then(|parts| chain(row, &parts, threshold)) {
            (*row, chained) = (whole, chained + 1);
        }
    }
    let left = || rows.iter().filter(|row| row.speedup.is_some() && !row.method.is_paired());
    if chained > 0 {
        if left().next().is_none() {
            summary.remarks.clear();
        }
        let (rows, links) = (text::count(chained, "row"), text::count(links.len(), "paired comparison"));
        summary.remarks.insert(0, format!("Chained: {rows} from the {links} between base and head."));
    }
    if chained > 0 && summary.gaps == [Gap::TooNoisy] && rows.iter().any(Row::is_decided) {
        (summary.gaps, summary.state, summary.problem) = (Vec::new(), SuiteState::Measured, None);
    }
    add_gap(summary, count_doubtful(rows));
}

/// The rows that look slower without being decided, and have no pairs.
pub fn count_doubtful(rows: &[Row]) -> usize {
    let looks_slower = |row: &&Row| row.speedup.is_some_and(|speedup| speedup < 1.0);
    rows.iter().filter(|row| row.status == Status::Inconclusive && !row.method.is_paired()).filter(looks_slower).count()
}

pub fn add_gap(summary: &mut SuiteSummary, doubtful: usize) {
    let mut gaps = std::mem::take(&mut summary.gaps);
    gaps.extend((doubtful > 0).then_some(Gap::NotPaired { benchmarks: doubtful }));
    summary.set_gaps(gaps);
}

fn chain(unpaired: &Row, parts: &[(&Row, &PairedLink)], threshold: Threshold) -> Option<Row> {
    let (mut logarithm, mut variance, mut factor) = (0.0, 0.0, 1.0);
    // The figure of a benchmark that was not reached is only the noise of a few calls.
    for (row, link) in parts.iter().filter(|(row, _)| !row.unreached) {
        let ([low, high], [base, head]) = (row.interval?, row.values());
        let sign = if link.is_reversed { -1 } else { 1 };
        logarithm += f64::from(sign) * row.speedup?.ln();
        variance += ((high / low).ln() / 2.0).powi(2);
        factor *= (head? / base?).powi(sign);
    }
    let (last, _) = parts.last()?;
    let (speedup, error, (worse, better)) =
        (logarithm.exp(), variance.sqrt(), last.threshold.unwrap_or(threshold).bounds());
    let interval = [(logarithm - error).exp(), (logarithm + error).exp()];
    let status = match logarithm.abs() > LEAST_CHANGE * error {
        true if speedup < worse => Status::Regression,
        true if speedup > better => Status::Improvement,
        _ if interval[0] >= worse && interval[1] <= better => Status::Untouched,
        _ => Status::Inconclusive,
    };
    let mut row = Row {
        head: unpaired.base.map(|base| base * factor),
        method: last.method,
        threshold: last.threshold,
        pairs: parts.iter().map(|(row, _)| row.pairs).sum(),
        note: (status == Status::Inconclusive).then(|| format!("{} along the chain", display::resolution(interval))),
        ..unpaired.clone()
    };
    apply_figures(
        &mut row,
        Verdict { status, speedup: Some(speedup), interval: Some(interval), statistic: Statistic::Median },
    );
    (speedup.is_normal() && error.is_finite()).then_some(row)
}

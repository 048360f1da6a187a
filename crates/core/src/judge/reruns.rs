//! Joins the verdicts of a comparison's jobs, where a suite has had more than one.

use std::collections::HashMap;

use crate::comparison::{Row, SuiteState, SuiteVerdict};
use crate::text;
use crate::verdict::Status;

/// The jobs are in their order, each with the filter of the command that asked for it.
pub fn latest(jobs: Vec<(SuiteVerdict, Option<String>)>) -> Vec<SuiteVerdict> {
    let mut suites: Vec<SuiteVerdict> = Vec::new();
    for (mut verdict, filter) in jobs {
        let filter = filter.map(|filter| text::single_line(&filter));
        match (suites.iter_mut().find(|known| known.summary.name == verdict.summary.name), filter) {
            (_, Some(_)) if verdict.ran_and_found_nothing() => {}
            (Some(known), Some(filter)) => renew_rows(known, verdict, &format!("The benchmarks that match {filter}")),
            // Measuring nothing must not erase a regression or a failure, as it would in an optional suite.
            (Some(known), None)
                if verdict.summary.state == SuiteState::NotMeasured
                    && known.summary.state != SuiteState::NotMeasured =>
            {
                renew_rows(known, verdict, "The benchmarks");
            }
            (Some(known), None) => *known = verdict,
            (None, filter) => {
                let remark = filter.map(|filter| format!("Only the benchmarks that match {filter} were measured."));
                verdict.summary.remarks.extend(remark);
                suites.push(verdict);
            }
        }
    }
    suites
}

/// The suite's own state stands: a few rows cannot make up for a gap.
fn renew_rows(known: &mut SuiteVerdict, rerun: SuiteVerdict, which: &str) {
    known.summary.remarks.push(match &rerun.summary.problem {
        Some(problem) if rerun.rows.is_empty() || rerun.summary.state == SuiteState::Failed => {
            format!("{which} could not be measured again: {}.", problem.message)
        }
        _ => format!("{which} were measured again."),
    });
    let key = |row: &Row| (row.name.clone(), row.metric.clone());
    let places: HashMap<_, usize> = known.rows.iter().map(key).zip(0..).collect();
    for row in rerun.rows {
        match places.get(&key(&row)).and_then(|place| known.rows.get_mut(*place)) {
            // A run that could not compare the sides has not undone a verdict.
            Some(old) if !replaces(&row, old) => {}
            Some(old) => *old = row,
            None => known.rows.push(row),
        }
    }
}

fn replaces(new: &Row, old: &Row) -> bool {
    match new.status {
        Status::Regression | Status::Improvement | Status::Untouched | Status::Failed => true,
        Status::New => old.speedup.is_none(),
        Status::Inconclusive | Status::Removed | Status::Skipped => false,
    }
}

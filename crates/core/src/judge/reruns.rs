//! Joins the verdicts of one head's jobs, where a suite has had more than one.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::comparison::{Row, SuiteState, SuiteVerdict};
use crate::model::{FIRST_CALL, TIME};
use crate::stats::verdict::Status;
use crate::text;

/// Returns one verdict for each suite. `jobs` are oldest first, each with the filter of the command that asked for it.
/// `earlier` holds the verdicts of comparisons that this one repeats; only their regressions can still count.
pub fn latest(earlier: &[SuiteVerdict], jobs: Vec<(SuiteVerdict, Option<String>)>) -> Vec<SuiteVerdict> {
    let regressions = standing_regressions(earlier.iter().chain(jobs.iter().map(|(verdict, _)| verdict)));
    let mut suites: Vec<SuiteVerdict> = Vec::new();
    for (mut verdict, filter) in jobs {
        let filter = filter.map(|filter| text::single_line(&filter));
        match (suites.iter_mut().find(|known| known.summary.name == verdict.summary.name), filter) {
            (_, Some(_)) if verdict.ran_and_found_nothing() => {}
            (Some(known), Some(filter)) => renew_rows(known, verdict, &format!("The benchmarks that match {filter}")),
            // Measuring nothing must not erase a failure, as it would in an optional suite.
            (Some(known), None)
                if verdict.rows.iter().all(|row| !row.is_decided())
                    && verdict.summary.state == SuiteState::NotMeasured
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
    suites.iter_mut().for_each(|suite| restore(&suite.summary.name, &mut suite.rows, &regressions));
    suites
}

/// For an upload that is judged again: puts back the `regressions` that `later` does not decide.
pub fn keep_regressions(suite: &str, regressions: &[Row], later: &mut Vec<Row>) {
    if !regressions.is_empty() {
        let standing = {
            let is_decided = decided_by(later);
            regressions.iter().map(|row| (key(row), row.clone())).filter(|(old, _)| !is_decided(old)).collect()
        };
        restore(suite, later, &standing);
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct RowKey {
    suite: String,
    name: String,
    metric: String,
}

fn key(row: &Row) -> RowKey {
    // One row stands for a benchmark's first calls and its later ones.
    let metric = if row.metric == FIRST_CALL { TIME } else { &row.metric };
    RowKey { suite: row.suite.clone(), name: row.name.clone(), metric: metric.to_owned() }
}

/// Whether `rerun` decides what an earlier row was about. A further metric that has not changed gets no row.
fn decided_by(rerun: &[Row]) -> impl Fn(&RowKey) -> bool {
    let rows: HashMap<RowKey, bool> = rerun.iter().map(|row| (key(row), row.is_decided())).collect();
    let compared: HashSet<&str> = rerun.iter().filter(|row| row.is_decided()).map(|row| row.name.as_str()).collect();
    move |old| rows.get(old).copied().unwrap_or_else(|| compared.contains(old.name.as_str()))
}

/// The regressions that no later job has decided anew.
fn standing_regressions<'a>(jobs: impl Iterator<Item = &'a SuiteVerdict>) -> BTreeMap<RowKey, Row> {
    let mut standing = BTreeMap::<RowKey, Row>::new();
    for job in jobs {
        if !standing.is_empty() {
            let is_decided = decided_by(&job.rows);
            standing.retain(|old, _| old.suite != job.summary.name || !is_decided(old));
        }
        standing
            .extend(job.rows.iter().filter(|row| row.status == Status::Regression).map(|row| (key(row), row.clone())));
    }
    standing
}

fn restore(suite: &str, rows: &mut Vec<Row>, regressions: &BTreeMap<RowKey, Row>) {
    let shown: HashSet<RowKey> = rows.iter().filter(|row| row.status == Status::Regression).map(key).collect();
    let is_lost = |old: &RowKey| old.suite == suite && regressions.contains_key(old) && !shown.contains(old);
    // A failed row stays, beside the restored regression.
    rows.retain(|row| row.status == Status::Failed || regressions.is_empty() || !is_lost(&key(row)));
    let note = Some("from an earlier run, since the last one did not decide it".to_owned());
    let lost = regressions.iter().filter(|(old, _)| is_lost(old));
    rows.extend(lost.map(|(_, row)| Row { note: note.clone(), ..row.clone() }));
}

/// Merges a rerun's rows into `known`. The suite keeps its state, since a few rows cannot make up for a gap.
fn renew_rows(known: &mut SuiteVerdict, rerun: SuiteVerdict, which: &str) {
    known.summary.remarks.push(match &rerun.summary.problem {
        Some(problem) if rerun.rows.is_empty() || rerun.summary.state == SuiteState::Failed => {
            format!("{which} could not be measured again: {}.", problem.message)
        }
        _ => format!("{which} were measured again."),
    });
    let (is_decided, renewed) = (decided_by(&rerun.rows), rerun.rows.iter().map(key).collect::<HashSet<_>>());
    known.rows.retain(|row| renewed.contains(&key(row)) || !is_decided(&key(row)));
    drop(is_decided);
    let places: HashMap<_, usize> = known.rows.iter().map(key).zip(0..).collect();
    for row in rerun.rows {
        match places.get(&key(&row)).and_then(|place| known.rows.get_mut(*place)) {
            // A rerun that could not compare the sides does not replace an earlier verdict.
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
        Status::Inconclusive => new.is_suspect() && old.status != Status::Regression && old.status != Status::Failed,
        Status::Removed | Status::Skipped => false,
    }
}

//! Turns a suite's samples into rows. The engine's stopping rule and every report use it.

mod matching;
pub mod reruns;
mod rows;
mod unpaired;
mod variants;

use std::collections::BTreeSet;

pub use matching::{Sides, likely_renames, match_sides};
pub use rows::{RowJudge, main_metrics};
pub use unpaired::{History, Unpaired};

use crate::comparison::{PackageDifference, Row, SuiteState, SuiteSummary, SuiteVerdict};
use crate::measurement::{BenchmarkRun, Measurement, Outcome, PEAK_MEMORY, Problem, Run};
use crate::plan::SuitePlan;
use crate::text;
use crate::verdict::Status;

pub fn judge(plan: &SuitePlan, measurement: &Measurement) -> SuiteVerdict {
    let Measurement { base, head, .. } = measurement;
    let base_problem = base.as_ref().and_then(|base| base.problem.clone());
    let mut sides = match_sides(&plan.policy, base.as_ref().map_or(&[], |base| &base.benchmarks), &head.benchmarks);
    if head.problem.is_some() {
        // Head never listed its benchmarks, so nothing is known to be removed.
        sides.retain(|(_, head)| head.is_some());
    }
    let compared = sides.iter().filter(|(base, head)| matches!(main_metrics(*base, *head), (Some(_), Some(_)))).count();
    let judge = RowJudge::new(plan, measurement.testbed.to_string(), base_problem.is_some(), compared);
    let is_unexplained_skip = |(base, head): &Sides<'_>| {
        let is_untried = |run: &BenchmarkRun| {
            run.outcome == Outcome::Ok
                && run.metrics.is_empty()
                && !run.details.borrowed
                && !plan.policy.ignores(&run.name)
        };
        base.is_some_and(is_untried) && head.is_some_and(|run| matches!(run.outcome, Outcome::Skipped { .. }))
    };
    let gap = (base_problem.is_none() && sides.iter().any(is_unexplained_skip))
        .then(|| "head skips a benchmark, and the budget ended before it had run on base".to_owned());
    let gap = gap.or((plan.base.is_some() && base.is_none() && head.problem.is_none())
        .then(|| "base's harness cannot take turns with head's, so nothing was compared".to_owned()));
    let old_names = likely_renames(&sides);
    let mut rows: Vec<Row> = sides.into_iter().flat_map(|(base, head)| judge.rows(base, head)).collect();
    for row in rows.iter_mut().filter(|row| row.status == Status::New && row.note.is_none()) {
        let advice = |old| format!("if this is {old} renamed, join the two in the suite's `renamed`");
        row.note = old_names.get(row.name.as_str()).map(advice);
    }
    let (state, problem) = match (&head.problem, why_undecided(plan, &rows).or(gap)) {
        (Some(problem), _) => (SuiteState::Failed, Some(problem.clone())),
        (None, Some(reason)) => (SuiteState::NotMeasured, Some(Problem::new(reason))),
        (None, None) => (SuiteState::Measured, None),
    };
    let summary = SuiteSummary {
        name: plan.name.clone(),
        optional: plan.optional,
        state,
        problem,
        base_problem,
        testbed: Some(judge.testbed),
        package_differences: base.as_ref().map(|base| package_differences(base, head)).unwrap_or_default(),
        variants: variants::compare(head, plan.threshold),
        remarks: (plan.head.iter().filter_map(|head| head.harness.round()))
            .map(|round| format!("Measured in rounds: base and head took turns, each with {round}."))
            .collect(),
    };
    SuiteVerdict { summary, rows }
}

/// The verdict on a suite that produced no measurement at all.
pub fn not_measured(plan: &SuitePlan, problem: Problem) -> SuiteVerdict {
    SuiteVerdict { summary: unmeasured_summary(&plan.name, plan.optional, Some(problem)), rows: Vec::new() }
}

/// The verdict on a suite whose results have not come.
pub fn missing(suite: &str, optional: bool, reason: &str) -> SuiteVerdict {
    SuiteVerdict { summary: unmeasured_summary(suite, optional, Some(Problem::new(reason))), rows: Vec::new() }
}

/// The rows that a job has decided while it still runs.
pub fn so_far(suite: &str, rows: Vec<Row>) -> SuiteVerdict {
    let summary =
        SuiteSummary { testbed: rows.first().map(|row| row.testbed.clone()), ..unmeasured_summary(suite, false, None) };
    SuiteVerdict { summary, rows }
}

fn unmeasured_summary(name: &str, optional: bool, problem: Option<Problem>) -> SuiteSummary {
    SuiteSummary {
        name: name.to_owned(),
        optional,
        state: SuiteState::NotMeasured,
        problem,
        base_problem: None,
        testbed: None,
        package_differences: Vec::new(),
        variants: Vec::new(),
        remarks: Vec::new(),
    }
}

/// Why a suite that head's config no longer has is not measured.
pub fn dropped() -> Problem {
    Problem::new("head's config drops this suite")
}

/// `None` if the suite has a decided row.
fn why_undecided(plan: &SuitePlan, rows: &[Row]) -> Option<String> {
    // A ratio that has barely moved says nothing about the times.
    let counts_as = |row: &Row| match row.status {
        // It is still a new benchmark, and shows nothing about the ones that base has.
        Status::Improvement | Status::Untouched if row.borrowed => Status::New,
        status => status,
    };
    let main_rows = || rows.chunk_by(|one, next| one.name == next.name).filter_map(<[Row]>::first);
    let has = |status| match status {
        Status::Regression => rows.iter().any(|row| row.status == status),
        _ => main_rows().any(|row| counts_as(row) == status),
    };
    let is_decided = [Status::Regression, Status::Improvement, Status::Untouched, Status::Failed].into_iter().any(has)
        || rows.iter().any(|row| row.base_is_broken)
        // A new suite has only new rows, but one new row does not excuse a suite of undecided ones.
        || (has(Status::New) && !has(Status::Inconclusive));
    // Whatever else was decided, these might fail on head.
    let never_ran = main_rows().filter(|row| row.status == Status::Inconclusive && row.head.is_none()).count();
    if never_ran > 0 {
        Some(format!("the budget ended before {} had run on head", text::count(never_ran, "benchmark")))
    } else if rows.iter().any(|row| row.metric == PEAK_MEMORY && row.base.and(row.head).is_none()) {
        Some("the config gates peak memory, and the runner could not read it".to_owned())
    } else if is_decided {
        None
    } else if has(Status::Inconclusive) {
        Some("no benchmark was decided; raise the budget or the threshold".to_owned())
    } else if has(Status::Skipped) {
        Some("every benchmark was skipped on head, or is ignored".to_owned())
    } else if let Some(filter) = &plan.filter {
        Some(format!("no benchmark on head matches the filter {}", text::single_line(&filter.to_string())))
    } else {
        Some("no benchmarks were found on head".to_owned())
    }
}

pub fn package_differences(base: &Run, head: &Run) -> Vec<PackageDifference> {
    if base.problem.is_some() || head.problem.is_some() {
        return Vec::new();
    }
    let names: BTreeSet<&String> = base.packages.keys().chain(head.packages.keys()).collect();
    (names.into_iter())
        .map(|name| PackageDifference {
            name: name.clone(),
            base: base.packages.get(name).cloned(),
            head: head.packages.get(name).cloned(),
        })
        .filter(|difference| difference.base != difference.head)
        .collect()
}

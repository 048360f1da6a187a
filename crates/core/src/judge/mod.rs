//! Turns a suite's samples into rows. The engine's stopping rule and every report use it.

pub mod calibration;
pub mod chained;
mod coverage;
pub mod few_pairs;
mod figures;
pub mod first_call;
mod matching;
pub mod reruns;
mod rows;
pub mod shards;
mod unpaired;
pub mod unreached;
mod variants;

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use coverage::{Basis, Coverage, SuiteFacts};
pub use matching::{Identified, Sides, match_sides};
pub use rows::{RowJudge, main_metrics};
pub use unpaired::{History, Unpaired, UnpairedProgress};

use crate::comparison::{Gap, PackageDifference, Row, SuiteState, SuiteSummary, SuiteVerdict};
use crate::config::{Harness, TimeLimit};
use crate::model::{Measurement, Method, Problem, Run, TIME};
use crate::planning::SuitePlan;
use crate::stats::verdict::Status;

pub fn judge(plan: &SuitePlan, measurement: &Measurement) -> SuiteVerdict {
    let Measurement { base, head, substitute_base, .. } = measurement;
    let base_problem = base.as_ref().and_then(|base| base.problem.as_ref());
    let mut sides = match_sides(&plan.policy, base.as_ref().map_or(&[], |base| &base.benchmarks), &head.benchmarks);
    if head.problem.is_some() {
        // Head never listed its benchmarks, so nothing is known to be removed.
        sides.retain(|(_, head)| head.is_some());
    }
    // Other shards' benchmarks count too, since the evidence that a verdict needs depends on the size of the whole suite.
    let is_compared = |(base, head): &&Sides<'_>| {
        matches!(main_metrics(*base, *head), (Some(_), Some(_)))
            || base.and(*head).is_some_and(|run| run.details.in_other_shard)
    };
    let compared = sides.iter().filter(is_compared).count();
    let judge = RowJudge::new(plan, measurement.testbed.to_string(), base_problem.is_some(), compared);
    let rows: Vec<Row> = sides.iter().flat_map(|(base, head)| judge.rows(*base, *head)).collect();

    let of_ancestor = substitute_base.iter().map(|substitute| {
        let commit = substitute.commit.short();
        format!("Base is broken, so head was compared with {commit}, its nearest ancestor that works.")
    });
    let of_rounds = remark_on_rounds(plan, head, &rows);
    let of_budget = (head.budget_needed.filter(|_| rows.iter().any(|row| row.status == Status::Inconclusive)))
        .map(|budget| format!("A budget of about {budget} would probably decide the inconclusive rows."));
    let mut summary = SuiteSummary {
        base_problem: substitute_base.as_ref().map(|substitute| &substitute.problem).or(base_problem).cloned(),
        substitute_base: substitute_base.as_ref().map(|substitute| substitute.commit.clone()),
        testbed: Some(judge.testbed),
        package_differences: base.as_ref().map(|base| package_differences(base, head)).unwrap_or_default(),
        variants: variants::compare(head, plan.threshold),
        remarks: of_ancestor.chain(of_rounds).chain(of_budget).collect(),
        ..SuiteSummary::new(&plan.name, plan.optional)
    };
    let basis = basis(plan, measurement);
    let facts = SuiteFacts { basis, is_paired: true, filter: plan.filter.as_ref(), problem: head.problem.as_ref() };
    let mut coverage = Coverage::default();
    coverage.add(&plan.policy, &sides, &rows);
    coverage.conclude(&mut summary, &facts);
    SuiteVerdict { summary, rows }
}

fn remark_on_rounds(plan: &SuitePlan, head: &Run, rows: &[Row]) -> Option<String> {
    let harness = plan.head.as_ref()?.harness;
    let round = harness.round()?;
    // It would have used lockstep, if it had had anything to measure.
    if harness.is_hooked() && head.benchmarks.is_empty() {
        return None;
    }
    let subject = match rows.iter().filter(|row| row.rounds_reason.is_some() && row.metric == TIME).count() {
        _ if head.benchmarks.iter().all(|run| run.method == Method::Rounds) => "Measured".to_owned(),
        0 => return None,
        1 => "1 benchmark was measured".to_owned(),
        count => format!("{count} benchmarks were measured"),
    };
    Some(format!("{subject} in rounds: base and head took turns, each with {round}."))
}

fn basis(plan: &SuitePlan, measurement: &Measurement) -> Basis {
    let (Some(commands), Some(base)) = (&plan.base, &measurement.base) else {
        return if plan.base.is_some() { Basis::OtherHarness } else { Basis::Absent };
    };
    // A single failure on base may be what head repairs, so it takes two, unless the command is the one benchmark.
    let least_failures = if commands.harness == Harness::Command { 1 } else { 2 };
    match base.problem.as_ref().or(base.total_failure(least_failures)) {
        Some(_) if plan.is_first_config => Basis::Absent,
        Some(_) => Basis::Broken,
        None if measurement.substitute_base.is_some() => Basis::Ancestor,
        None => Basis::Working,
    }
}

/// The verdict on a suite that has no rows, for this reason.
pub fn with_gap(suite: &str, optional: bool, gap: Gap) -> SuiteVerdict {
    let mut summary = SuiteSummary::new(suite, optional);
    summary.set_gaps(vec![gap]);
    SuiteVerdict { summary, rows: Vec::new() }
}

/// The verdict on a suite that has no rows, where the reason is free text from a runner, git or the server.
pub fn missing(suite: &str, optional: bool, problem: Problem) -> SuiteVerdict {
    let mut verdict = with_gap(suite, optional, Gap::Other);
    verdict.summary.problem = Some(problem);
    verdict
}

/// The verdict on a suite that produced no measurement at all.
pub fn not_measured(plan: &SuitePlan, problem: Problem) -> SuiteVerdict {
    missing(&plan.name, plan.optional, problem)
}

/// The verdict on a suite that head's config no longer has.
pub fn dropped(plan: &SuitePlan) -> SuiteVerdict {
    with_gap(&plan.name, plan.optional, Gap::Dropped)
}

/// The verdict on a required upload that has not come, for a comparison that began at `start`.
pub fn awaited(suite: &str, testbed: Option<String>, wait: TimeLimit, start: DateTime<Utc>) -> SuiteVerdict {
    with_gap(suite, false, Gap::UploadAwaited { testbed, wait, due_at: start + wait.duration() })
}

/// The partial verdict of a running job, from the rows that it has decided so far.
pub fn so_far(suite: &str, rows: Vec<Row>) -> SuiteVerdict {
    let testbed = rows.first().map(|row| row.testbed.clone());
    let summary = SuiteSummary { state: SuiteState::NotMeasured, testbed, ..SuiteSummary::new(suite, false) };
    SuiteVerdict { summary, rows }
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

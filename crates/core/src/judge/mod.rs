//! Turns a suite's samples into rows. The engine's stopping rule and every report use it.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::comparison::{Method, OtherMetric, PackageDifference, Row, SuiteState, SuiteSummary, SuiteVerdict};
use crate::measurement::{BenchmarkRun, Measurement, Metric, Outcome, Problem, Run, TIME};
use crate::plan::SuitePlan;
use crate::verdict::{self, Status};
use crate::{display, text};

pub fn judge(plan: &SuitePlan, measurement: &Measurement) -> SuiteVerdict {
    let Measurement { base, head, .. } = measurement;
    let base_problem = base.as_ref().and_then(|base| base.problem.clone());
    let mut sides = match_by_name(base.as_ref(), head);
    if head.problem.is_some() {
        // Head never listed its benchmarks, so nothing is known to be removed.
        sides.retain(|(_, head)| head.is_some());
    }
    let judge = RowJudge {
        plan,
        testbed: measurement.testbed.to_string(),
        base_is_broken: base_problem.is_some(),
        benchmarks: sides.iter().filter(|(base, head)| time(*base).and(time(*head)).is_some()).count(),
    };
    let rows: Vec<Row> = sides.into_iter().filter_map(|(base, head)| judge.row(base, head)).collect();
    let (state, problem) = match (&head.problem, why_undecided(plan, &rows)) {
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
    };
    SuiteVerdict { summary, rows }
}

/// The verdict on a suite that produced no measurement at all.
pub fn not_measured(plan: &SuitePlan, problem: Problem) -> SuiteVerdict {
    let summary = SuiteSummary {
        name: plan.name.clone(),
        optional: plan.optional,
        state: SuiteState::NotMeasured,
        problem: Some(problem),
        base_problem: None,
        testbed: None,
        package_differences: Vec::new(),
    };
    SuiteVerdict { summary, rows: Vec::new() }
}

/// Why a suite that head's config no longer has is not measured.
pub fn dropped() -> Problem {
    Problem::new("head's config drops this suite")
}

type Sides<'a> = (Option<&'a BenchmarkRun>, Option<&'a BenchmarkRun>);

fn match_by_name<'a>(base: Option<&'a Run>, head: &'a Run) -> Vec<Sides<'a>> {
    let base = base.map_or(&[][..], |base| &base.benchmarks);
    let by_name: HashMap<&str, &BenchmarkRun> = base.iter().map(|run| (run.name.as_str(), run)).collect();
    let on_head: HashSet<&str> = head.benchmarks.iter().map(|run| run.name.as_str()).collect();
    let kept = head.benchmarks.iter().map(|run| (by_name.get(run.name.as_str()).copied(), Some(run)));
    let removed = base.iter().filter(|run| !on_head.contains(run.name.as_str())).map(|run| (Some(run), None));
    kept.chain(removed).collect()
}

fn time(run: Option<&BenchmarkRun>) -> Option<&Metric> {
    run?.metric(TIME)
}

struct RowJudge<'a> {
    plan: &'a SuitePlan,
    testbed: String,
    base_is_broken: bool,
    benchmarks: usize,
}

impl RowJudge<'_> {
    fn row(&self, base: Option<&BenchmarkRun>, head: Option<&BenchmarkRun>) -> Option<Row> {
        let either = head.or(base)?;
        let mut row = Row {
            suite: self.plan.name.clone(),
            name: either.name.clone(),
            file: either.file.clone(),
            status: Status::Inconclusive,
            metric: TIME.to_owned(),
            unit: "ns".to_owned(),
            base: time(base).and_then(Metric::value),
            head: time(head).and_then(Metric::value),
            speedup: None,
            display: None,
            interval: None,
            pairs: 0,
            method: Method::Lockstep,
            testbed: self.testbed.clone(),
            note: None,
            log: None,
            base_is_broken: false,
            other_metrics: other_metrics(base, head),
        };
        let log_of = |problem: &Problem| Some(problem.log.clone()).filter(|log| !log.is_empty());
        let paired =
            time(base).zip(time(head)).map(|(base, head)| Metric::pair_speedups(base, head)).unwrap_or_default();
        let verdict = verdict::decide(&paired, self.plan.threshold, self.benchmarks);
        (row.status, row.note) = match (base.map(|run| &run.outcome), head.map(|run| &run.outcome)) {
            (_, None) => (Status::Removed, None),
            (_, Some(Outcome::Failed(problem))) => {
                row.head = None;
                row.log = log_of(problem);
                (Status::Failed, Some(problem.message.clone()))
            }
            (_, Some(Outcome::Skipped { reason })) if row.base.is_some() => {
                (Status::Skipped, Some(format!("ran on base, skipped on head: {reason}")))
            }
            (_, Some(Outcome::Skipped { reason })) => (Status::Skipped, Some(reason.clone())),
            _ if row.head.is_none() => (Status::Inconclusive, Some("the budget ended before its turn".to_owned())),
            // A base that breaks late must not hide a regression that its pairs have shown.
            (Some(base), _) if *base == Outcome::Ok || verdict.status == Status::Regression => {
                row.speedup = verdict.speedup;
                row.display = verdict.speedup.map(|speedup| display::speedup(speedup, &row.unit));
                row.interval = verdict.interval;
                row.pairs = paired.len();
                (verdict.status, (verdict.status == Status::Inconclusive).then(|| doubt(&row)))
            }
            (Some(Outcome::Failed(problem)), _) => {
                row.base = None;
                row.log = log_of(problem);
                row.base_is_broken = true;
                (Status::New, Some(format!("base is broken: {}", problem.message)))
            }
            (Some(Outcome::Skipped { reason }), _) => (Status::New, Some(format!("skipped on base: {reason}"))),
            _ => {
                row.base_is_broken = self.base_is_broken;
                (Status::New, self.base_is_broken.then(|| "base is broken".to_owned()))
            }
        };
        Some(row)
    }
}

fn doubt(row: &Row) -> String {
    let pairs = text::count(row.pairs, "pair");
    match row.interval {
        Some(interval) => format!("{} after {pairs}", display::resolution(interval)),
        None => format!("the budget allowed {pairs}, and a verdict takes {}", verdict::MIN_PAIRS),
    }
}

fn other_metrics(base: Option<&BenchmarkRun>, head: Option<&BenchmarkRun>) -> Vec<OtherMetric> {
    let value = |run: Option<&BenchmarkRun>, like: &Metric| {
        run?.metric(&like.name).filter(|metric| metric.unit == like.unit)?.value()
    };
    let metrics = head.or(base).map_or(&[][..], |run| &run.metrics);
    (metrics.iter().filter(|metric| metric.name != TIME))
        .map(|metric| OtherMetric {
            name: metric.name.clone(),
            unit: metric.unit.clone(),
            better: metric.better,
            base: value(base, metric),
            head: value(head, metric),
        })
        .collect()
}

/// `None` if the suite has a decided row.
fn why_undecided(plan: &SuitePlan, rows: &[Row]) -> Option<String> {
    let has = |status| rows.iter().any(|row| row.status == status);
    let is_decided = [Status::Regression, Status::Improvement, Status::Untouched, Status::Failed].into_iter().any(has)
        || rows.iter().any(|row| row.base_is_broken)
        // A new suite has only new rows, but one new row does not excuse a suite of undecided ones.
        || (has(Status::New) && !has(Status::Inconclusive));
    if is_decided {
        None
    } else if has(Status::Inconclusive) {
        Some("no benchmark was decided; raise the budget or the threshold".to_owned())
    } else if has(Status::Skipped) {
        Some("every benchmark was skipped on head".to_owned())
    } else if let Some(filter) = &plan.filter {
        Some(format!("no benchmark on head matches the filter {}", text::single_line(&filter.to_string())))
    } else {
        Some("no benchmarks were found on head".to_owned())
    }
}

fn package_differences(base: &Run, head: &Run) -> Vec<PackageDifference> {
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

//! One benchmark's rows: always its main metric, and any other gated metric that has changed.

use super::figures::{apply, by_direction, further_row};
use super::{few_pairs, first_call, unreached};
use crate::comparison::{OtherMetric, Row};
use crate::config::{Policy, Threshold};
use crate::model::{BenchmarkRun, Better, Method, Metric, Outcome, PEAK_MEMORY, Problem, TIME};
use crate::planning::SuitePlan;
use crate::stats::evidence;
use crate::stats::verdict::{self, Statistic, Status};

/// Each side's main metric. Base says which it is, so a pull request cannot choose another.
pub fn main_metrics<'a>(
    base: Option<&'a BenchmarkRun>,
    head: Option<&'a BenchmarkRun>,
) -> (Option<&'a Metric>, Option<&'a Metric>) {
    match base.and_then(BenchmarkRun::main_metric) {
        Some(main) => (Some(main), head.and_then(|head| head.metric(&main.name)).filter(|head| head.unit == main.unit)),
        None => (None, head.and_then(BenchmarkRun::main_metric)),
    }
}

pub struct RowJudge<'a> {
    pub suite: &'a str,
    pub threshold: Threshold,
    pub policy: &'a Policy,
    pub testbed: String,
    pub base_is_broken: bool,
    /// How many benchmarks are compared. The more there are, the more evidence a change needs.
    pub benchmarks: usize,
}

impl<'a> RowJudge<'a> {
    pub fn new(plan: &'a SuitePlan, testbed: String, base_is_broken: bool, benchmarks: usize) -> Self {
        Self { suite: &plan.name, threshold: plan.threshold, policy: &plan.policy, testbed, base_is_broken, benchmarks }
    }

    pub fn rows(&self, base: Option<&BenchmarkRun>, head: Option<&BenchmarkRun>) -> Vec<Row> {
        let Some(main_row) = self.main_row(base, head) else { return Vec::new() };
        let further = base.filter(|_| main_row.pairs > 0).map_or(&[][..], |base| &base.metrics);
        let changed: Vec<Row> = (further.iter().filter(|metric| metric.gated && metric.name != main_row.metric))
            .filter_map(|base| self.changed_metric(&main_row, base, head?.metric(&base.name)))
            .chain(base.zip(head).and_then(|(base, head)| self.changed_memory(&main_row, base, head)))
            .collect();
        let main_row = match base.zip(head) {
            Some(sides) => {
                let threshold = main_row.threshold.unwrap_or(self.threshold);
                first_call::judge(main_row, sides, threshold, self.benchmarks)
            }
            None => main_row,
        };
        [main_row].into_iter().chain(changed).collect()
    }

    fn changed_memory(&self, main_row: &Row, base: &BenchmarkRun, head: &BenchmarkRun) -> Option<Row> {
        let threshold =
            self.policy.memory_threshold(&base.name).filter(|_| main_row.pairs > 0 && !base.details.is_untimed)?;
        let (base, head) = (base.metric(PEAK_MEMORY), head.metric(PEAK_MEMORY));
        let mut row = further_row(main_row, PEAK_MEMORY, "B", base, head);
        row.threshold = self.unless_usual(threshold);
        let paired = base.zip(head).map(|(base, head)| evidence::of_memory(base, head)).unwrap_or_default();
        row.base = row.base.map(evidence::resolvable_memory);
        let verdict = verdict::decide(&paired, threshold, self.benchmarks);
        (row.status, row.note) = apply(&mut row, verdict, paired.len(), Better::Lower);
        (row.status != Status::Untouched).then_some(row)
    }

    fn unless_usual(&self, threshold: Threshold) -> Option<Threshold> {
        Some(threshold).filter(|threshold| *threshold != self.threshold)
    }

    /// Base says which metrics are gated, so a pull request cannot take one out of the gate.
    fn changed_metric(&self, main_row: &Row, base: &Metric, head: Option<&Metric>) -> Option<Row> {
        let head = head.filter(|head| (&head.unit, head.better) == (&base.unit, base.better));
        let mut row = further_row(main_row, &base.name, &base.unit, Some(base), head);
        if row.base == row.head {
            return None;
        }
        let paired = head.map(|head| Metric::pair_speedups(base, head)).unwrap_or_default();
        let is_exact = base.is_exact() && head.is_some_and(Metric::is_exact);
        let verdict = verdict::decide(&paired, row.threshold.unwrap_or(self.threshold), self.benchmarks);
        (row.status, row.note) = apply(&mut row, verdict, paired.len(), base.better);
        if head.is_none() {
            (row.status, row.note) = (Status::Skipped, Some("base reports this metric, and head does not".to_owned()));
        } else if paired.is_empty() {
            row.note = Some("a value that is not above zero has no speedup".to_owned());
            if let (true, Some((before, after))) = (is_exact, row.base.zip(row.head)) {
                row.status = by_direction(base.better, before, after);
            }
        }
        // A noisy figure always differs a little, and that is no change.
        (row.status != Status::Untouched || is_exact).then_some(row)
    }

    pub(super) fn main_row(&self, base: Option<&BenchmarkRun>, head: Option<&BenchmarkRun>) -> Option<Row> {
        let either = head.or(base)?;
        // Rules match base's name, so that a rename cannot bring a looser threshold.
        let threshold = self.policy.threshold(&base.unwrap_or(either).name).unwrap_or(self.threshold);
        let mains = main_metrics(base, head);
        let (metric, unit) = mains.0.or(mains.1).map_or((TIME, "ns"), |main| (main.name.as_str(), main.unit.as_str()));
        let fingerprints = [base, head].map(|run| run.and_then(|run| run.details.fingerprint.as_ref()));
        let both_ran = [base, head].iter().all(|run| run.is_some_and(|run| run.outcome == Outcome::Ok));
        let mut row = Row {
            suite: self.suite.to_owned(),
            name: either.name.clone(),
            file: either.file.clone(),
            metric: metric.to_owned(),
            unit: unit.to_owned(),
            base: mains.0.and_then(Metric::value),
            head: mains.1.and_then(Metric::value),
            base_median: mains.0.and_then(Metric::value),
            head_median: mains.1.and_then(Metric::value),
            method: if both_ran { either.method } else { Method::Lockstep },
            rounds_reason: rounds_reason(base, either).filter(|_| both_ran && either.method == Method::Rounds),
            testbed: self.testbed.clone(),
            other_metrics: other_metrics(base, head, metric),
            threshold: self.unless_usual(threshold),
            renamed_from: base.map(|base| base.name.clone()).filter(|name| *name != either.name),
            function_changed: matches!(fingerprints, [Some(base), Some(head)] if base != head),
            function_diff: either.details.function_diff.clone(),
            borrowed: base.is_some_and(|base| base.details.borrowed && base.outcome == Outcome::Ok),
            shared_core: either.details.shared_core,
            waiting_within: either.details.waiting_within,
            changed_functions: either.details.changed_functions.clone(),
            most_calls: either.details.most_calls,
            parameters_vary: base.into_iter().chain(head).any(|run| run.details.parameters_vary),
            ..Row::default()
        };
        if self.policy.ignores(&base.unwrap_or(either).name) {
            let note = Some("ignored by a rule in the config".to_owned());
            (row.base, row.head, row.base_median, row.head_median) = Default::default();
            return Some(Row { status: Status::Skipped, note, ..row });
        }
        let log_of = |problem: &Problem| Some(problem.log.clone()).filter(|log| !log.is_empty());
        let times = mains.0.zip(mains.1);
        let paired = times.map(|(base, head)| evidence::of_times(base, head, either.method)).unwrap_or_default();
        let verdict = match base.zip(head).and_then(|(base, head)| few_pairs::for_verdict(base, head)) {
            Some((pairs, noise)) => pairs.decide(noise, threshold, self.benchmarks),
            None => verdict::decide_by_both(&paired, threshold, self.benchmarks),
        };
        // A row whose figure contradicts the proof is judged like any other.
        let noisy_calls = row.most_calls.filter(|_| paired.len() == 1 && !row.shared_core);
        let tolerance = unreached::tolerance(noisy_calls, threshold);
        let is_within = |speedup: f64| speedup.ln().abs() <= tolerance;
        row.unreached =
            both_ran && either.details.unreached && !row.parameters_vary && verdict.speedup.is_some_and(is_within);
        let verdict = if row.unreached { unreached::VERDICT } else { verdict };
        let is_borrowed = base.is_some_and(|base| base.details.borrowed);
        (row.status, row.note) = match (base.map(|run| &run.outcome), head.map(|run| &run.outcome)) {
            (_, None) => (Status::Removed, None),
            (_, Some(Outcome::Failed(problem))) => {
                row.head = None;
                row.log = log_of(problem);
                (Status::Failed, Some(problem.message.clone()))
            }
            (_, Some(Outcome::Skipped { reason })) if is_borrowed => {
                row.base = None;
                (Status::Skipped, Some(reason.clone()))
            }
            (_, Some(Outcome::Skipped { reason })) if row.base.is_some() => {
                (Status::Skipped, Some(format!("ran on base, skipped on head: {reason}")))
            }
            (_, Some(Outcome::Skipped { reason })) => (Status::Skipped, Some(reason.clone())),
            _ if row.head.is_none() && head.is_some_and(|head| !head.metrics.is_empty()) => {
                (Status::Skipped, Some("base reports this metric, and head does not".to_owned()))
            }
            _ if either.details.in_other_shard => (Status::Inconclusive, Some("no shard measured it".to_owned())),
            _ if row.head.is_none() => (Status::Inconclusive, Some("the budget ended before its turn".to_owned())),
            // A base that breaks late must not hide a regression that its pairs have shown.
            (Some(base), _) if *base == Outcome::Ok || verdict.status == Status::Regression => {
                if let (Statistic::Mean, Some((base, head))) = (verdict.statistic, times) {
                    (row.base, row.head) = (base.mean(), head.mean());
                }
                match (times.filter(|_| paired.is_empty()), row.base.zip(row.head)) {
                    (Some((base, head)), Some((before, after)))
                        if has_a_direction(base, head, either.details.is_untimed) =>
                    {
                        row.pairs = head.samples.len();
                        (by_direction(base.better, before, after), None)
                    }
                    _ => apply(&mut row, verdict, paired.len(), mains.0.map_or(Better::Lower, |main| main.better)),
                }
            }
            (Some(Outcome::Failed(Problem { message: reason, .. }) | Outcome::Skipped { reason }), _)
                if is_borrowed =>
            {
                row.base = None;
                (Status::New, Some(format!("it does not run against base's library: {reason}")))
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
        (row.base_median, row.head_median) = (row.base.and(row.base_median), row.head.and(row.head_median));
        Some(row)
    }
}

fn rounds_reason(base: Option<&BenchmarkRun>, head: &BenchmarkRun) -> Option<String> {
    head.details.rounds_reason.clone().or_else(|| Some(format!("on base {}", base?.details.rounds_reason.as_ref()?)))
}

/// Whether values that have no ratio, as with a zero, still get a verdict: both sides are exact, or one is and all of
/// the other's lie on one side of it.
fn has_a_direction(base: &Metric, head: &Metric, is_untimed: bool) -> bool {
    let is_below = |one: &Metric, other: &Metric| {
        one.all_samples().into_iter().fold(f64::MIN, f64::max)
            < other.all_samples().into_iter().fold(f64::MAX, f64::min)
    };
    let are_apart = is_below(base, head) || is_below(head, base);
    (base.name != TIME || is_untimed)
        && base.samples.len().min(head.samples.len()) >= verdict::MIN_PAIRS
        && if are_apart { base.is_exact() || head.is_exact() } else { base.is_exact() && head.is_exact() }
}

fn other_metrics(base: Option<&BenchmarkRun>, head: Option<&BenchmarkRun>, main: &str) -> Vec<OtherMetric> {
    let value = |run: Option<&BenchmarkRun>, like: &Metric| {
        run?.metric(&like.name).filter(|metric| metric.unit == like.unit)?.value()
    };
    let metrics = head.or(base).map_or(&[][..], |run| &run.metrics);
    (metrics.iter().filter(|metric| metric.name != main))
        .map(|metric| OtherMetric {
            name: metric.name.clone(),
            unit: metric.unit.clone(),
            better: metric.better,
            base: value(base, metric),
            head: value(head, metric),
        })
        .collect()
}

//! One benchmark's rows: always its time, and any other gated metric that has changed.

use crate::comparison::{OtherMetric, Row};
use crate::config::Threshold;
use crate::measurement::{BenchmarkRun, Better, Method, Metric, Outcome, PEAK_MEMORY, Problem, TIME};
use crate::plan::SuitePlan;
use crate::verdict::{self, Statistic, Status, Verdict};
use crate::{display, evidence, text};

pub(super) fn time(run: Option<&BenchmarkRun>) -> Option<&Metric> {
    run?.metric(TIME)
}

pub struct RowJudge<'a> {
    pub plan: &'a SuitePlan,
    pub testbed: String,
    pub base_is_broken: bool,
    /// How many are compared, which sets how much evidence a change needs.
    pub benchmarks: usize,
}

impl RowJudge<'_> {
    pub fn rows(&self, base: Option<&BenchmarkRun>, head: Option<&BenchmarkRun>) -> Vec<Row> {
        let Some(time_row) = self.time_row(base, head) else { return Vec::new() };
        let further = base.filter(|_| time_row.pairs > 0).map_or(&[][..], |base| &base.metrics);
        let changed: Vec<Row> = (further.iter().filter(|metric| metric.gated && metric.name != TIME))
            .filter_map(|base| self.changed_metric(&time_row, base, head?.metric(&base.name)))
            .chain(base.zip(head).and_then(|(base, head)| self.changed_memory(&time_row, base, head)))
            .collect();
        [time_row].into_iter().chain(changed).collect()
    }

    fn changed_memory(&self, time_row: &Row, base: &BenchmarkRun, head: &BenchmarkRun) -> Option<Row> {
        let threshold = self.plan.policy.memory_threshold(&base.name).filter(|_| time_row.pairs > 0)?;
        let (base, head) = (base.metric(PEAK_MEMORY), head.metric(PEAK_MEMORY));
        let mut row = further_row(time_row, PEAK_MEMORY, "B", base, head);
        row.threshold = self.unless_usual(threshold);
        let paired = base.zip(head).map(|(base, head)| evidence::of_memory(base, head)).unwrap_or_default();
        (row.status, row.note) = apply(&mut row, verdict::decide(&paired, threshold, self.benchmarks), paired.len());
        (row.status != Status::Untouched).then_some(row)
    }

    fn unless_usual(&self, threshold: Threshold) -> Option<Threshold> {
        Some(threshold).filter(|threshold| *threshold != self.plan.threshold)
    }

    /// Base says which metrics are gated, so a pull request cannot take one out of the gate.
    fn changed_metric(&self, time_row: &Row, base: &Metric, head: Option<&Metric>) -> Option<Row> {
        let head = head.filter(|head| (&head.unit, head.better) == (&base.unit, base.better));
        let mut row = further_row(time_row, &base.name, &base.unit, Some(base), head);
        if row.base == row.head {
            return None;
        }
        let paired = head.map(|head| Metric::pair_speedups(base, head)).unwrap_or_default();
        let is_exact = base.is_exact() && head.is_some_and(Metric::is_exact);
        let verdict = verdict::decide(&paired, row.threshold.unwrap_or(self.plan.threshold), self.benchmarks);
        (row.status, row.note) = apply(&mut row, verdict, paired.len());
        if head.is_none() {
            (row.status, row.note) = (Status::Skipped, Some("base reports this metric, and head does not".to_owned()));
        } else if paired.is_empty() {
            row.note = Some("a value that is not above zero has no speedup".to_owned());
            let is_better = (row.head > row.base) == (base.better == Better::Higher);
            if is_exact {
                row.status = if is_better { Status::Improvement } else { Status::Regression };
            }
        }
        // A noisy figure always differs a little, and that is no change.
        (row.status != Status::Untouched || is_exact).then_some(row)
    }

    fn time_row(&self, base: Option<&BenchmarkRun>, head: Option<&BenchmarkRun>) -> Option<Row> {
        let either = head.or(base)?;
        // By base's name, so that a new name cannot bring a looser rule.
        let threshold = self.plan.threshold_of(&base.unwrap_or(either).name);
        let fingerprints = base
            .zip(head)
            .and_then(|(base, head)| base.details.fingerprint.as_ref().zip(head.details.fingerprint.as_ref()));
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
            method: if [base, head].iter().all(|run| run.is_some_and(|run| run.outcome == Outcome::Ok)) {
                either.method
            } else {
                Method::Lockstep
            },
            testbed: self.testbed.clone(),
            note: None,
            log: None,
            base_is_broken: false,
            other_metrics: other_metrics(base, head),
            statistic: Statistic::Median,
            threshold: self.unless_usual(threshold),
            renamed_from: base.map(|base| base.name.clone()).filter(|name| *name != either.name),
            function_changed: fingerprints.is_some_and(|(base, head)| base != head),
            borrowed: base.is_some_and(|base| base.details.borrowed && base.outcome == Outcome::Ok),
            shared_core: either.details.shared_core,
            most_calls: either.details.most_calls,
        };
        if self.plan.policy.ignores(&base.unwrap_or(either).name) {
            let note = Some("ignored by a rule in the config".to_owned());
            return Some(Row { status: Status::Skipped, base: None, head: None, note, ..row });
        }
        let log_of = |problem: &Problem| Some(problem.log.clone()).filter(|log| !log.is_empty());
        let times = time(base).zip(time(head));
        let paired = times.map(|(base, head)| evidence::of_times(base, head, either.method)).unwrap_or_default();
        let verdict = verdict::decide_by_both(&paired, threshold, self.benchmarks);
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
            _ if row.head.is_none() => (Status::Inconclusive, Some("the budget ended before its turn".to_owned())),
            // A base that breaks late must not hide a regression that its pairs have shown.
            (Some(base), _) if *base == Outcome::Ok || verdict.status == Status::Regression => {
                if let (Statistic::Mean, Some((base, head))) = (verdict.statistic, times) {
                    (row.base, row.head) = (base.mean(), head.mean());
                }
                apply(&mut row, verdict, paired.len())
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
        Some(row)
    }
}

fn further_row(time_row: &Row, name: &str, unit: &str, base: Option<&Metric>, head: Option<&Metric>) -> Row {
    Row {
        metric: name.to_owned(),
        unit: unit.to_owned(),
        base: base.and_then(Metric::value),
        head: head.and_then(Metric::value),
        other_metrics: Vec::new(),
        shared_core: false,
        most_calls: None,
        ..time_row.clone()
    }
}

/// Fills the figures in, and returns the status and its note.
fn apply(row: &mut Row, verdict: Verdict, pairs: usize) -> (Status, Option<String>) {
    row.speedup = verdict.speedup;
    row.display = verdict.speedup.map(|speedup| display::speedup(speedup, &row.unit));
    row.interval = verdict.interval;
    row.pairs = pairs;
    row.statistic = verdict.statistic;
    (verdict.status, (verdict.status == Status::Inconclusive).then(|| doubt(row)))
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

//! Judges results that were measured at different times, and so share no noise.

use std::collections::HashMap;

use super::coverage::{Basis, Coverage, SuiteFacts};
use super::figures::{apply_figures, by_direction, further_row};
use super::matching::{Sides, match_sides};
use super::rows::RowJudge;
use crate::comparison::{Row, SuiteSummary, SuiteVerdict};
use crate::config::{Policy, Threshold};
use crate::model::{BenchmarkRun, Method, Metric, Outcome, Run, TIME, units};
use crate::stats::noise;
use crate::stats::verdict::{self, Status};
use crate::{display, text};

/// Earlier values by base's benchmark, metric and unit, in the order of their commits.
pub type History = HashMap<(String, String, String), Vec<f64>>;

pub struct Unpaired<'a> {
    pub suite: &'a str,
    pub testbed: Option<String>,
    pub threshold: Threshold,
    pub policy: &'a Policy,
    /// `None` when two files are compared, since only their samples then show the noise.
    pub history: Option<&'a History>,
}

/// What the batches of one suite have shown so far.
#[derive(Default)]
pub struct UnpairedProgress {
    coverage: Coverage,
    /// The numbers of rows with a figure, in the order of [`METHODS`].
    judged: [usize; 3],
    base_failures: usize,
    base_has_a_result: bool,
}

const METHODS: [Method; 3] = [Method::History, Method::Samples, Method::Threshold];

impl Unpaired<'_> {
    pub fn judge(&self, base: Option<&Run>, head: &Run) -> SuiteVerdict {
        let mut progress = UnpairedProgress::default();
        let sides = match_sides(self.policy, base.map_or(&[], |base| &base.benchmarks), &head.benchmarks);
        let rows = self.judge_batch(base, &sides, &mut progress);
        SuiteVerdict { summary: self.summary(base, head, &progress), rows }
    }

    /// The rows of some of the suite's benchmarks. `base` need not hold its benchmarks.
    pub fn judge_batch(&self, base: Option<&Run>, sides: &[Sides<'_>], progress: &mut UnpairedProgress) -> Vec<Row> {
        let judge = RowJudge {
            suite: self.suite,
            threshold: self.threshold,
            policy: self.policy,
            testbed: self.testbed.clone().unwrap_or_default(),
            base_is_broken: base.is_some_and(|base| base.problem.is_some()),
            benchmarks: 1,
        };
        let mut rows = Vec::with_capacity(sides.len());
        for &(base, head) in sides {
            if let Some(base) = base.filter(|base| !base.details.borrowed) {
                progress.base_failures += usize::from(base.outcome.failure().is_some());
                progress.base_has_a_result |= base.has_a_result();
            }
            let Some(row) = judge.main_row(base, head) else { continue };
            let row = Row { method: Method::Threshold, pairs: 0, speedup: None, display: None, interval: None, ..row };
            match base.zip(head).filter(|(base, head)| self.is_comparable(base, head)) {
                Some((base, head)) => rows.extend(self.rows(&row, base, head)),
                None => rows.push(Row { head: row.head_median, ..row }),
            }
        }
        progress.coverage.add(self.policy, sides, &rows);
        for (count, method) in progress.judged.iter_mut().zip(METHODS) {
            *count += rows.iter().filter(|row| row.method == method && row.speedup.is_some()).count();
        }
        rows
    }

    /// The suite's summary, after its last batch. Neither run need hold its benchmarks.
    pub fn summary(&self, base: Option<&Run>, head: &Run, progress: &UnpairedProgress) -> SuiteSummary {
        let mut summary = SuiteSummary {
            testbed: self.testbed.clone(),
            base_problem: base.and_then(|base| base.problem.clone()),
            remarks: self.remarks(progress),
            ..SuiteSummary::new(self.suite, false)
        };
        let basis = match base {
            None => Basis::Absent,
            Some(base) if base.problem.is_some() => Basis::Broken,
            // A single failure may be what head repairs.
            Some(_) if progress.base_failures >= 2 && !progress.base_has_a_result => Basis::Broken,
            Some(_) => Basis::Working,
        };
        let facts = SuiteFacts { basis, is_paired: false, filter: None, problem: head.problem.as_ref() };
        progress.coverage.conclude(&mut summary, &facts);
        summary
    }

    fn is_comparable(&self, base: &BenchmarkRun, head: &BenchmarkRun) -> bool {
        base.outcome == Outcome::Ok
            && head.outcome == Outcome::Ok
            && base.main_metric().is_some()
            && !self.policy.ignores(&base.name)
    }

    /// The main metric's row, and those of the other gated metrics that have changed.
    fn rows(&self, main: &Row, base: &BenchmarkRun, head: &BenchmarkRun) -> Vec<Row> {
        let mut rows = Vec::new();
        for metric in base.metrics.iter().filter(|metric| metric.gated || metric.name == main.metric) {
            let is_main = metric.name == main.metric;
            let row = further_row(main, &metric.name, &metric.unit, Some(metric), None);
            let row = self.decide(row, &base.name, metric, head.metric(&metric.name));
            if is_main {
                rows.insert(0, Row { other_metrics: main.other_metrics.clone(), ..row });
            } else if row.status != Status::Untouched {
                rows.push(row);
            }
        }
        rows
    }

    fn decide(&self, mut row: Row, name: &str, base: &Metric, head: Option<&Metric>) -> Row {
        let convertible = head.and_then(|head| Some((head, units::conversion(&head.unit, &base.unit)?)));
        let Some((head, factor)) = convertible else {
            let note = match head {
                Some(head) => format!("base reports it in {:?}, and head in {:?}", base.unit, head.unit),
                None => "base reports this metric, and head does not".to_owned(),
            };
            return Row { status: Status::Skipped, note: Some(note), ..row };
        };
        row.head = head.value().map(|value| value * factor);
        row.head_median = row.head;
        let (before, after) = (row.base.unwrap_or(0.0), row.head.unwrap_or(0.0));
        let speedup = base.better.speedup(before, after);
        if before <= 0.0 || after <= 0.0 || !speedup.is_normal() {
            let (status, note) = match base.name.as_str() {
                TIME => (Status::Inconclusive, "a time of zero is below what the harness can measure"),
                _ => (by_direction(base.better, before, after), "a value that is not above zero has no speedup"),
            };
            return Row { status, note: (status != Status::Untouched).then(|| note.to_owned()), ..row };
        }

        let threshold = row.threshold.unwrap_or(self.threshold);
        let mut verdict = verdict::by_threshold(speedup, threshold);
        row.note = None;
        if let Some(history) = self.history {
            let past = history.get(&(name.to_owned(), base.name.clone(), base.unit.clone()));
            if let Some(noise) = past.and_then(|values| noise::factor(values)) {
                row.method = Method::History;
                if verdict.status != Status::Untouched && speedup.ln().abs() <= noise.ln() {
                    verdict.status = Status::Inconclusive;
                    row.note = Some(format!("within its past noise of {}", display::resolution([1.0 / noise, noise])));
                }
            }
        } else if let Some(by_samples) =
            verdict::by_samples(speedup, &base.all_samples(), &head.all_samples(), threshold)
        {
            (verdict, row.method) = (by_samples, Method::Samples);
            row.note = (verdict.interval.filter(|_| verdict.status == Status::Inconclusive))
                .map(|interval| format!("its samples leave {} in doubt", display::resolution(interval)));
        }
        apply_figures(&mut row, verdict);
        row
    }

    fn remarks(&self, progress: &UnpairedProgress) -> Vec<String> {
        let alone = match self.history {
            Some(_) => format!("by the threshold alone, having under {} earlier results", noise::LEAST_HISTORY),
            None => "by the threshold alone, having too few samples to show any noise".to_owned(),
        };
        let ways =
            ["against past noise", "by the spread of samples, which cannot show a drift between the two runs", &alone];
        let judged: Vec<String> = (progress.judged.into_iter().zip(ways))
            .filter(|(count, _)| *count > 0)
            .map(|(count, way)| format!("{} judged {way}", text::count(count, "row")))
            .collect();
        let remark = format!("Unpaired: base and head were measured at different times. {}.", judged.join("; "));
        if judged.is_empty() { Vec::new() } else { vec![remark] }
    }
}

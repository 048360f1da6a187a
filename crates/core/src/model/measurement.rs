//! What measuring one suite on a base and a head produces: raw samples, before any verdict.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Sha;
use super::metric::{Metric, TIME};
use crate::config::TimeLimit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Base,
    Head,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Base, Self::Head];

    /// Both names have four letters, which keeps the two sides' paths equally long.
    pub fn name(self) -> &'static str {
        match self {
            Self::Base => "base",
            Self::Head => "head",
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Measurement {
    pub testbed: Testbed,
    /// The operating system, recorded with each run. It does not make another testbed.
    pub system: String,
    /// `None` where head adds the suite.
    pub base: Option<Run>,
    pub head: Run,
    /// Set where `base` is the run of an ancestor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub substitute_base: Option<SubstituteBase>,
}

impl Measurement {
    pub fn side(&self, side: Side) -> Option<&Run> {
        if side == Side::Base { self.base.as_ref() } else { Some(&self.head) }
    }
}

/// An ancestor that serves in the place of a base which cannot be set up or started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SubstituteBase {
    pub commit: Sha,
    /// What went wrong on base itself.
    pub problem: Problem,
}

/// A class of machine whose numbers belong in one series.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Testbed {
    /// For uploaded results, the name that they were given.
    pub cpu: String,
    /// 0 for uploaded results.
    pub cores: u16,
    /// The model of the card that the job was given.
    #[serde(default)]
    pub gpu: Option<String>,
}

impl Testbed {
    pub fn named(name: &str) -> Self {
        Self { cpu: name.to_owned(), cores: 0, gpu: None }
    }

    /// The runners' testbed that is shown as `name`, if `name` has that form. Otherwise it is just a name.
    pub fn shown_as(name: &str) -> Self {
        let of_runners = name.match_indices(", ").find_map(|(end, separator)| {
            let mut rest = name[end + separator.len()..].splitn(2, ", ");
            let cores = rest.next()?.split_once(" core")?.0.parse().ok()?;
            Some(Self { cpu: name[..end].to_owned(), cores, gpu: rest.next().map(str::to_owned) })
        });
        of_runners.filter(|testbed| testbed.to_string() == name).unwrap_or_else(|| Self::named(name))
    }
}

impl fmt::Display for Testbed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cpu)?;
        if self.cores > 0 {
            write!(f, ", {}", crate::text::count(self.cores.into(), "core"))?;
        }
        self.gpu.iter().try_for_each(|gpu| write!(f, ", {gpu}"))
    }
}

/// One side of one job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// Set when the set-up failed, or the harness did not start.
    pub problem: Option<Problem>,
    /// Third-party packages and their versions.
    pub packages: BTreeMap<String, String>,
    pub benchmarks: Vec<BenchmarkRun>,
    /// On head, where the budget left rows undecided: about the budget that would decide them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget_needed: Option<TimeLimit>,
}

impl Run {
    /// The first failure, if at least `least` benchmarks failed and none has a result. Borrowed ones do not count.
    pub fn total_failure(&self, least: usize) -> Option<&Problem> {
        let own = || self.benchmarks.iter().filter(|run| !run.details.borrowed);
        let mut failures = own().filter_map(|run| run.outcome.failure());
        let has_a_result = own().any(BenchmarkRun::has_a_result);
        failures.next().filter(|_| !has_a_result && 1 + failures.count() >= least)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub message: String,
    /// The end of the output that explains it; may be empty.
    #[serde(default)]
    pub log: String,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), log: String::new() }
    }

    /// The first line is the message, and the rest the log.
    pub fn from_lines(text: &str) -> Self {
        let (message, log) = text.split_once('\n').unwrap_or((text, ""));
        Self { message: message.to_owned(), log: log.trim().to_owned() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BenchmarkRun {
    pub name: String,
    pub file: Option<String>,
    pub outcome: Outcome,
    pub metrics: Vec<Metric>,
    #[serde(default)]
    pub variant: Option<Variant>,
    #[serde(default)]
    pub method: Method,
    #[serde(default)]
    pub details: Details,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Details {
    /// Changes when the benchmark's own function does.
    pub fingerprint: Option<String>,
    /// On base: it is head's new benchmark, run against base's library.
    pub borrowed: bool,
    /// Some of its pairs ran both calls at once on one core.
    pub shared_core: bool,
    /// Set where it is judged by CPU time: the largest change in waiting or parallelism that plain calls leave possible.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_within: Option<f64>,
    /// On head, where it may be judged from fewer than five pairs: the noise of the suite as a whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suite_noise: Option<SuiteNoise>,
    /// On head: it is proved that nothing which differs between the sides ran in it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unreached: bool,
    /// On head: the changed functions that it ran on either side, as far as they are known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_functions: Vec<String>,
    /// On head, where the benchmark's own function differs: the difference, as a unified diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function_diff: Option<String>,
    /// On head: the seconds that its longest pair took. Shards are split by them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pair_seconds: Option<f64>,
    /// It was listed, and left to another shard.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_other_shard: bool,
    /// Its worker gives one value in each pair, and takes no samples.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_untimed: bool,
    /// Why this side needs rounds, although its harness has lockstep.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rounds_reason: Option<String>,
    /// The most calls that one process timed.
    pub most_calls: Option<u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub parameters: BTreeMap<String, String>,
    /// Its id stands for other values in each process.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub parameters_vary: bool,
}

/// What a suite as a whole shows of its noise, as standard deviations of the logarithm of a speedup.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SuiteNoise {
    /// What a fresh pair of processes adds.
    pub process: f64,
    /// That of one turn on a shared core. Such turns are long, so a benchmark may have too few to show it.
    pub shared_turn: f64,
}

/// Benchmarks of one group do the same work in different ways. The first is the reference.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Variant {
    pub group: String,
    pub label: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Both processes are alive, and take single samples in turns.
    #[default]
    Lockstep,
    /// In each pair, one process ends before the other starts.
    Rounds,
    /// Unpaired, and judged against the benchmark's own past noise.
    History,
    /// Unpaired, and judged by the spread of each side's samples.
    Samples,
    /// Unpaired, and judged by the threshold alone.
    Threshold,
}

impl Method {
    pub fn is_paired(self) -> bool {
        matches!(self, Self::Lockstep | Self::Rounds)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Outcome {
    /// Nothing went wrong. It has no samples if the budget ended before its turn.
    Ok,
    Skipped {
        reason: String,
    },
    Failed(Problem),
}

impl Outcome {
    pub fn failure(&self) -> Option<&Problem> {
        let Self::Failed(problem) = self else { return None };
        Some(problem)
    }
}

impl Details {
    pub fn note_pair_time(&mut self, time: Duration) {
        self.pair_seconds = Some((time.as_millis() as f64 / 1000.0).max(self.pair_seconds.unwrap_or(0.0)));
    }
}

impl BenchmarkRun {
    pub fn has_a_result(&self) -> bool {
        self.outcome == Outcome::Ok && !self.metrics.is_empty()
    }

    pub fn new(name: String, file: Option<String>) -> Self {
        let (metrics, variant, method, details) = Default::default();
        Self { name, file, outcome: Outcome::Ok, metrics, variant, method, details }
    }

    pub fn metric(&self, name: &str) -> Option<&Metric> {
        self.metrics.iter().find(|metric| metric.name == name)
    }

    /// The time, or else the gated metric whose name sorts first, so that the order of storage has no effect.
    pub fn main_metric(&self) -> Option<&Metric> {
        self.metric(TIME)
            .or_else(|| self.metrics.iter().filter(|metric| metric.gated).min_by_key(|metric| &metric.name))
    }

    /// Adds one pair's values to the metric that is named like `metric`.
    pub fn record(&mut self, metric: Metric, pair: u16, values: Vec<f64>) {
        self.metric_like(metric).samples.insert(pair, values);
    }

    pub fn record_steady_times(&mut self, pair: u16, values: Vec<f64>) {
        self.metric_like(Metric::time()).steady.insert(pair, values);
    }

    fn metric_like(&mut self, metric: Metric) -> &mut Metric {
        let index = self.metrics.iter().position(|known| known.name == metric.name).unwrap_or(self.metrics.len());
        if index == self.metrics.len() {
            self.metrics.push(metric);
        }
        &mut self.metrics[index]
    }
}

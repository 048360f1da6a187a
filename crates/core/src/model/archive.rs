//! A run with its commit, suite and testbed, as `upload` and `import` store it and `export` writes it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use chrono::{DateTime, Datelike, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::results::{MAX_METRIC_NAME_CHARS, MAX_METRICS, MAX_NAME_CHARS, MAX_UNIT_CHARS};
use super::{BenchmarkRun, Metric, Outcome, Run, Sha, TIME, Testbed};
use crate::{stats, text};

/// The most benchmarks in one stored run.
pub const MAX_BENCHMARKS: usize = 200_000;
/// The most benchmarks that one commit brings to a comparison, over all its suites, testbeds and uploads.
pub const MAX_BENCHMARKS_OF_A_COMPARISON: usize = 500_000;
pub const MAX_SUBJECT_CHARS: usize = 300;
const MAX_KEY_BYTES: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StoredRun {
    pub commit: Sha,
    /// The first line of the commit's message, for a commit that git may not have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    pub branch: Option<String>,
    /// A pull request's run is never the base of another comparison, since a fork may have made it.
    pub pull_request: Option<i32>,
    pub suite: String,
    pub testbed: Testbed,
    /// A run replaces the one that has its commit, pull request, suite, testbed and key.
    pub key: String,
    pub measured_at: DateTime<Utc>,
    #[serde(default)]
    pub system: String,
    pub run: Run,
}

impl StoredRun {
    /// Checks the limits on a stored run. The error names the one that is broken.
    pub fn check(&self) -> Result<(), String> {
        check_suite_name(&self.suite)?;
        check_testbed(&self.testbed)?;
        check_origin(self.branch.as_deref(), self.pull_request)?;
        line("a commit's subject", self.subject.as_deref().unwrap_or_default(), 0, MAX_SUBJECT_CHARS)?;
        line("the key", &self.key, 1, MAX_KEY_BYTES)?;
        if self.key.len() > MAX_KEY_BYTES {
            return Err(format!("the limit for a key is {MAX_KEY_BYTES} bytes"));
        }
        if !(1970..=9999).contains(&self.measured_at.year()) {
            return Err(format!("{} is no time of measuring", self.measured_at));
        }
        check_run(&self.run)
    }
}

pub(crate) fn check_testbed(testbed: &Testbed) -> Result<(), String> {
    line("the testbed's name", &testbed.cpu, 1, 200)?;
    line("the GPU's name", testbed.gpu.as_deref().unwrap_or_default(), 0, 200)
}

pub(crate) fn check_suite_name(suite: &str) -> Result<(), String> {
    line("the suite's name", suite, 1, 100)
}

pub(crate) fn check_origin(branch: Option<&str>, pull_request: Option<i32>) -> Result<(), String> {
    if pull_request.is_some_and(|number| number < 1) {
        return Err("a pull request's number starts at 1".to_owned());
    }
    line("the branch's name", branch.unwrap_or_default(), 0, 300)
}

pub(crate) fn check_run(run: &Run) -> Result<(), String> {
    let mut check = RunCheck::default();
    run.benchmarks.iter().try_for_each(|benchmark| check.add(benchmark))
}

/// Checks a run's benchmarks one by one, so that a large run need not be held whole.
#[derive(Default)]
pub struct RunCheck {
    /// Two hashes of each name stand for it, which makes a false match as good as impossible.
    names: HashSet<[u64; 2]>,
    hasher: RandomState,
}

impl RunCheck {
    /// The error names the limit that is broken.
    pub fn add(&mut self, benchmark: &BenchmarkRun) -> Result<(), String> {
        if self.names.len() == MAX_BENCHMARKS {
            return Err(format!("the limit is {MAX_BENCHMARKS} benchmarks a run; send them in several uploads"));
        }
        let name = || text::one_line(&benchmark.name, 200);
        check_benchmark(benchmark).map_err(|cause| format!("benchmark {:?}: {cause}", name()))?;
        let is_new = self.names.insert([0_u8, 1].map(|salt| self.hasher.hash_one((salt, &benchmark.name))));
        is_new.then_some(()).ok_or_else(|| format!("two benchmarks are named {:?}", name()))
    }
}

fn check_benchmark(benchmark: &BenchmarkRun) -> Result<(), String> {
    line("a name", &benchmark.name, 1, MAX_NAME_CHARS)?;
    if benchmark.metrics.len() > MAX_METRICS {
        return Err(format!("the limit is {MAX_METRICS} metrics"));
    }
    let mut names = HashSet::new();
    for metric in &benchmark.metrics {
        line("a metric's name", &metric.name, 1, MAX_METRIC_NAME_CHARS)?;
        line("a unit", &metric.unit, 0, MAX_UNIT_CHARS)?;
        if !names.insert(&metric.name) {
            return Err(format!("two metrics are named {:?}", metric.name));
        }
        if metric.name == TIME && metric.unit != "ns" {
            return Err(format!("its time is in {:?}, and must be in ns", metric.unit));
        }
    }
    Ok(())
}

fn line(what: &str, text: &str, least: usize, most: usize) -> Result<(), String> {
    let fits = (least..=most).contains(&text.chars().count()) && !text.contains(char::is_control);
    fits.then_some(()).ok_or_else(|| format!("{what} takes {least} to {most} characters, on one line"))
}

/// Adds one commit's runs up. Also returns how many benchmarks were in more than one: their values
/// are pooled, and a failure in any stands.
pub fn add_up(runs: Vec<Run>) -> (Run, usize) {
    let mut sum = Run::default();
    let mut places = HashMap::<String, usize>::new();
    let mut repeats = HashMap::<usize, Vec<BenchmarkRun>>::new();
    for run in runs {
        sum.problem = sum.problem.or(run.problem);
        sum.packages.extend(run.packages);
        for benchmark in run.benchmarks {
            match places.get(&benchmark.name) {
                Some(place) => repeats.entry(*place).or_default().push(benchmark),
                None => {
                    places.insert(benchmark.name.clone(), sum.benchmarks.len());
                    sum.benchmarks.push(benchmark);
                }
            }
        }
    }
    let repeated = repeats.len();
    for (place, mut all) in repeats {
        all.push(sum.benchmarks[place].clone());
        if let Some(pooled) = pool(&all) {
            sum.benchmarks[place] = pooled;
        }
    }
    (sum, repeated)
}

fn pool(all: &[BenchmarkRun]) -> Option<BenchmarkRun> {
    let failed = all.iter().find(|run| matches!(run.outcome, Outcome::Failed(_)));
    let mut pooled = failed.or_else(|| all.iter().find(|run| run.outcome == Outcome::Ok)).or(all.first())?.clone();
    let mut alike = BTreeMap::<&str, Vec<&Metric>>::new();
    for metric in all.iter().filter(|_| failed.is_none()).flat_map(|run| &run.metrics) {
        alike.entry(&metric.name).or_default().push(metric);
    }
    pooled.metrics = (alike.into_values())
        .filter_map(|metrics| {
            let first = *metrics.first()?;
            let values = metrics.iter().filter(|other| other.unit == first.unit).filter_map(|other| other.value());
            // Each run counts once, however many samples it took. A median would hide a change in one of them.
            let values: Vec<f64> = values.collect();
            let centre = if values.iter().all(|value| *value > 0.0) {
                stats::geometric_mean(&values)
            } else {
                stats::mean(values)
            };
            Some(Metric { gated: first.gated, stated: centre, ..Metric::new(&first.name, &first.unit, first.better) })
        })
        .collect();
    Some(pooled)
}

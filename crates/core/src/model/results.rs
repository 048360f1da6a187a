//! The Results form: what one run of any harness found. `parse` prints it, and `upload` sends it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BenchmarkRun, Better, Metric, Outcome, Problem, Run, TIME};

pub const MAX_NAME_CHARS: usize = 2000;
pub const MAX_METRICS: usize = 200;
pub const MAX_METRIC_NAME_CHARS: usize = 200;
pub const MAX_UNIT_CHARS: usize = 50;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Results {
    pub benchmarks: Vec<Benchmark>,
    /// The run failed, and no one benchmark is to blame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Benchmark {
    pub name: String,
    pub status: Status,
    /// Why it failed or was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parameters: BTreeMap<String, String>,
    #[serde(default)]
    pub metrics: Vec<Reading>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Ok,
    Skipped,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reading {
    pub name: String,
    pub unit: String,
    pub better: Better,
    /// The median of the samples, else the file's own median, else its mean or only value.
    pub value: f64,
    #[serde(default)]
    pub samples: Vec<f64>,
    /// Whether it is judged. Time always is, and so is the first metric where none is marked.
    #[serde(default)]
    pub gated: bool,
}

impl Results {
    pub fn into_run(self) -> Run {
        let benchmarks = self.benchmarks.into_iter().map(Benchmark::into_run).collect();
        Run { problem: self.problem.map(Problem::new), benchmarks, ..Run::default() }
    }
}

impl Benchmark {
    pub fn settle_gates(&mut self) {
        self.metrics.iter_mut().for_each(|metric| metric.gated |= metric.name == TIME);
        if !self.metrics.iter().any(|metric| metric.gated) {
            self.metrics.iter_mut().take(1).for_each(|metric| metric.gated = true);
        }
    }

    /// Converts a benchmark's run, keeping each metric's value and dropping its samples.
    pub fn of_run(run: BenchmarkRun) -> Self {
        let (status, reason) = match run.outcome {
            Outcome::Ok => (Status::Ok, None),
            Outcome::Skipped { reason } => (Status::Skipped, Some(reason)),
            Outcome::Failed(problem) => (Status::Failed, Some(problem.message)),
        };
        let metrics = run.metrics.into_iter().filter_map(|metric| {
            let value = metric.value()?;
            let Metric { name, unit, better, gated, .. } = metric;
            Some(Reading { name, unit, better, value, samples: Vec::new(), gated })
        });
        let (name, file, parameters) = (run.name, run.file, run.details.parameters);
        Self { name, status, reason, file, parameters, metrics: metrics.collect() }
    }

    /// Converts to a benchmark's run, with all samples in pair 0.
    pub fn into_run(mut self) -> BenchmarkRun {
        self.settle_gates();
        let mut run = BenchmarkRun::new(self.name, self.file);
        run.outcome = match self.status {
            Status::Ok => Outcome::Ok,
            Status::Skipped => Outcome::Skipped { reason: self.reason.unwrap_or_else(|| "skipped".to_owned()) },
            Status::Failed => Outcome::Failed(Problem::from_lines(self.reason.as_deref().unwrap_or("it failed"))),
        };
        run.details.parameters = self.parameters;
        for reading in self.metrics {
            let mut metric =
                Metric { gated: reading.gated, ..Metric::new(&reading.name, &reading.unit, reading.better) };
            if reading.samples.is_empty() {
                metric.stated = Some(reading.value);
            } else {
                metric.samples.insert(0, reading.samples);
            }
            run.metrics.push(metric);
        }
        run
    }
}

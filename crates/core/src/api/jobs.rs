//! The bodies by which runners lease jobs and report them.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::comparison::Row;
use crate::config::{Harness, Label, Threshold};
use crate::model::{Measurement, Outcome, Problem, Progress, RepoName, Sha};
use crate::planning::SuitePlan;
use crate::profile::ProfileOutcome;

/// How much of one attempt's log is kept.
pub const MAX_LOG_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LeaseRequest {
    pub runner: Label,
    #[serde(default)]
    pub labels: Vec<Label>,
    /// What it has but does not offer this time, such as its other cards. Jobs go on waiting for these.
    #[serde(default)]
    pub other_labels: Vec<Label>,
    /// It takes only the jobs that need all of these.
    #[serde(default)]
    pub only_for: Vec<Label>,
    /// Its CPU and cores, by which the shards of a suite are kept on one class of machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub testbed: Option<String>,
    /// The harnesses that it can drive, beyond those of the first release.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub harnesses: Vec<String>,
    /// It takes jobs that are only for a profile.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub takes_profiles: bool,
}

impl LeaseRequest {
    /// The harnesses whose jobs it must not get, since it could not even read them.
    pub fn unknown_harnesses(&self) -> Vec<String> {
        let is_known = |name: &&str| self.harnesses.iter().any(|known| known == name);
        Harness::SINCE_FIRST_RELEASE.into_iter().filter(|name| !is_known(name)).map(str::to_owned).collect()
    }
}

/// A runner's word that it takes none of the jobs which its labels fit.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Declined {
    #[serde(flatten)]
    pub runner: LeaseRequest,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Obstacle {
    pub runner: String,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Lease {
    pub job: i64,
    /// Fences out a runner whose lease has passed to another.
    pub attempt: i32,
    pub repository: RepoName,
    /// What a runner keeps for the repository goes by this. A new repository can take an old one's name and address.
    #[serde(default)]
    pub repository_key: Option<String>,
    pub clone_url: String,
    pub pull_request: Option<i32>,
    /// Both commits have been on the default branch, so other jobs may use what they build.
    #[serde(default)]
    pub is_default_branch: bool,
    pub base: Sha,
    pub head: Sha,
    pub suite: SuitePlan,
    /// Set if the job is only to take this row's profile. Sending that ends it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profiled_row: Option<Row>,
}

impl Lease {
    /// The repository's key in a runner's cache. An older server sends none, so the name is the fallback.
    pub fn cache_key(&self) -> &str {
        self.repository_key.as_deref().unwrap_or(self.repository.as_str())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Heartbeat {
    pub attempt: i32,
    pub progress: Option<Progress>,
    pub log: Option<LogChunk>,
    #[serde(default)]
    pub decided: Option<RowChunk>,
}

/// Rows that have been decided. `offset` counts those before them.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RowChunk {
    pub offset: u32,
    pub rows: Vec<Row>,
}

/// What an idle runner has found on the built-in workload.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunnerCalibration {
    pub runner: Label,
    pub testbed: String,
    /// The smallest that it held; `None` if it held none.
    pub threshold: Option<Threshold>,
    pub measured_at: DateTime<Utc>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CalibrationList {
    /// The newest of each runner. Namesakes with different tokens are different runners.
    pub calibrations: Vec<ListedCalibration>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedCalibration {
    #[serde(flatten)]
    pub calibration: RunnerCalibration,
    /// The name of the token that reported it; `None` for the built-in runner, and for the admin token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

/// `offset` counts the bytes before this chunk, so that sending it twice does no harm.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LogChunk {
    pub offset: u32,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub attempt: i32,
    pub result: JobResult,
    /// The runner goes on to profile the regressions and improvements.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub profiles_follow: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ProfileReport {
    pub attempt: i32,
    /// By the benchmarks' names.
    pub profiles: BTreeMap<String, ProfileOutcome>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobResult {
    Measured(Box<Measurement>),
    /// Trouble on the runner, such as a clone that fails. The commits are not to blame.
    Trouble(Problem),
    /// The runner is shutting down, and another may take the job at once.
    HandedBack,
}

impl JobResult {
    pub fn problems_mut(&mut self) -> Vec<&mut Problem> {
        let measurement = match self {
            Self::Measured(measurement) => &mut **measurement,
            Self::Trouble(problem) => return vec![problem],
            Self::HandedBack => return Vec::new(),
        };
        let mut problems: Vec<_> = measurement.substitute_base.iter_mut().map(|base| &mut base.problem).collect();
        for run in measurement.base.iter_mut().chain([&mut measurement.head]) {
            problems.extend(&mut run.problem);
            problems.extend(run.benchmarks.iter_mut().filter_map(|benchmark| match &mut benchmark.outcome {
                Outcome::Failed(problem) => Some(problem),
                _ => None,
            }));
        }
        problems
    }
}

/// `runner`, or `runner labelled gpu`.
pub fn runner_with(labels: &[impl ToString]) -> String {
    let labels: Vec<String> = labels.iter().map(ToString::to_string).collect();
    if labels.is_empty() { "runner".to_owned() } else { format!("runner labelled {}", labels.join(", ")) }
}

//! The API's bodies for runs, the queue, requested comparisons and backfills.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{State, Trigger};
use crate::comparison::Revision;
use crate::model::results::Benchmark;
use crate::model::{Problem, Progress, Sha, Side};
use crate::planning::ShardNumber;

/// The most comparisons that one backfill may queue.
pub const MAX_BACKFILL: usize = 5000;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunList {
    /// The first of the jobs that run or wait, in the order in which they are taken.
    pub queue: Vec<QueuedJob>,
    pub queue_length: i64,
    /// Newest first.
    pub runs: Vec<RunSummary>,
    /// Set when older runs exist; pass it as `?before=`.
    pub next: Option<i64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct QueuedJob {
    pub comparison_id: i64,
    pub suite: String,
    /// Set where the job measures one shard of its suite.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<ShardNumber>,
    pub state: State,
    pub head: Revision,
    pub pull_request: Option<i32>,
    pub runner: Option<String>,
    pub progress: Option<Progress>,
    pub queued_at: DateTime<Utc>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunSummary {
    pub id: i64,
    pub trigger: Trigger,
    pub measured_at: DateTime<Utc>,
    /// Its label is the branch.
    pub commit: Revision,
    pub subject: Option<String>,
    pub pull_request: Option<i32>,
    /// The pull request's.
    pub title: Option<String>,
    pub suite: String,
    pub testbed: String,
    /// These three are set for a job's run.
    pub side: Option<Side>,
    pub job: Option<i64>,
    pub comparison_id: Option<i64>,
    pub problem: Option<Problem>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunView {
    #[serde(flatten)]
    pub summary: RunSummary,
    pub system: String,
    pub packages: BTreeMap<String, String>,
    /// Without their samples.
    pub benchmarks: Vec<Benchmark>,
    /// The sum of their times, in nanoseconds.
    pub total: Option<f64>,
    /// The end of its job's log.
    pub log: String,
}

/// Each is a commit, a branch, a tag or `run:ID`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Measure {
    pub base: String,
    pub head: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Queued {
    pub comparison_id: i64,
    pub url: String,
}

/// Which commits of the default branch to measure, each against the one before it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Backfill {
    /// Every Nth, and the newest.
    pub every: Option<std::num::NonZeroUsize>,
    /// Those with a tag, and the newest.
    pub tags: bool,
    /// Look no further back than this many commits.
    pub last: Option<usize>,
    /// Queue nothing.
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Backfilled {
    pub branch: String,
    /// The heads of the comparisons that are queued, or would be. Newest first.
    pub commits: Vec<Sha>,
    /// Those that are measured or queued already.
    pub known: usize,
    /// For one runner.
    pub seconds: f64,
    /// False where no job has ended yet, and the estimate is the suites' budgets.
    pub from_past_jobs: bool,
}

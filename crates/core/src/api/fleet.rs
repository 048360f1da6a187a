//! The API's bodies for runners, their tokens and the queue.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RunnerCalibration;
use crate::config::Label;
use crate::model::{RepoName, Sha};
use crate::planning::ShardNumber;

/// Carries a random id of the runner's process, so that other runners with the same token cannot report its job.
pub const INSTANCE_HEADER: &str = "x-photofinish-instance";
pub const MAX_LABELS: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NewRunnerToken {
    pub name: Label,
    /// With none, it serves every repository.
    #[serde(default)]
    pub repositories: Vec<RepoName>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunnerToken {
    pub id: i64,
    pub name: String,
    /// `None` if it serves all.
    pub repositories: Option<Vec<String>>,
    pub created_at: DateTime<Utc>,
    /// `None` if not in the last week.
    pub last_used_at: Option<DateTime<Utc>>,
    /// Only in the answer that makes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunnerTokenList {
    pub tokens: Vec<RunnerToken>,
}

/// Says that a runner's process is ending.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Departure {
    pub runner: Label,
}

/// Of the jobs that one kind of runner could take.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct QueueDepth {
    pub queued: i64,
    pub running: i64,
    /// By the database's clock.
    pub now: DateTime<Utc>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Fleet {
    pub runners: Vec<FleetRunner>,
    pub running: Vec<FleetJob>,
    /// The first hundred, in about the order of their turns.
    pub queued: Vec<FleetJob>,
    pub queue_length: i64,
    /// The newest that have failed or were cancelled, and can be tried again.
    pub failed: Vec<FleetJob>,
    /// The server's own work that has failed, and will be tried again.
    pub delays: Vec<Delay>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FleetRunner {
    pub name: String,
    pub labels: Vec<String>,
    pub only_for: Vec<String>,
    /// Its token's name; `None` for the built-in runner, and for the admin token.
    pub token: Option<String>,
    /// `None` if it serves all.
    pub repositories: Option<Vec<String>>,
    pub is_connected: bool,
    pub seen_at: DateTime<Utc>,
    pub job: Option<i64>,
    /// Why it takes no job.
    pub obstacle: Option<String>,
    pub calibration: Option<RunnerCalibration>,
    /// The listed queued jobs that its labels and its token allow. The store decides that, as it does for a lease.
    #[serde(skip)]
    pub fitting_jobs: Vec<i64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FleetJob {
    pub id: i64,
    pub repository: RepoName,
    pub comparison_id: i64,
    pub pull_request: Option<i32>,
    pub head: Sha,
    pub suite: String,
    /// Set where the job measures one shard of its suite.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<ShardNumber>,
    pub needs: Vec<String>,
    pub runner: Option<String>,
    /// When it was queued, began, or failed.
    pub since: DateTime<Utc>,
    /// The median of its suite's last ten jobs.
    pub usual_seconds: Option<f64>,
    /// For one that is queued. `None` with no runner for it, or behind a suite that has never been timed.
    pub expected_wait_seconds: Option<f64>,
    /// Its progress, or why it failed.
    pub message: Option<String>,
    /// Set for one of `failed` that has not failed by itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cancelled_by: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Delay {
    pub kind: String,
    pub count: i64,
    /// Of the one that has failed most often.
    pub error: String,
}

impl FleetRunner {
    pub fn can_take(&self, job: &FleetJob) -> bool {
        self.is_connected && self.obstacle.is_none() && self.fitting_jobs.contains(&job.id)
    }
}

impl Fleet {
    /// Estimates waits by simulating the queue: each job goes to the eligible runner that is free soonest.
    pub fn estimate_waits(&mut self, now: DateTime<Utc>) {
        let length = |job: &FleetJob| job.usual_seconds.unwrap_or(f64::INFINITY);
        let busy_for = |runner: &FleetRunner| {
            let job = self.running.iter().find(|job| Some(job.id) == runner.job);
            job.map_or(0.0, |job| (length(job) - (now - job.since).as_seconds_f64()).max(0.0))
        };
        let mut free_in: Vec<f64> = self.runners.iter().map(busy_for).collect();
        for job in &mut self.queued {
            let fit = self.runners.iter().zip(&mut free_in).filter(|(runner, _)| runner.can_take(job));
            if let Some(first) = fit.map(|(_, seconds)| seconds).min_by(|a, b| a.total_cmp(b)) {
                job.expected_wait_seconds = first.is_finite().then_some(*first);
                *first += length(job);
            }
        }
    }
}

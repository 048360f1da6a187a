//! The API's bodies for bisections.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::State;
use crate::bisection::Findings;
use crate::model::Sha;
use crate::stats::verdict::Status;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BisectionSummary {
    pub id: i64,
    pub suite: String,
    /// `regression` or `improvement`.
    pub sought: Status,
    pub good: Sha,
    pub bad: Sha,
    /// How many follow `good`, with `bad`.
    pub commits: i32,
    /// Set if the commits are a pull request's own.
    pub pull_request: Option<i32>,
    pub state: State,
    /// What it has found, what it waits for, or why it has failed.
    pub message: Option<String>,
    pub created_at: DateTime<Utc>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BisectionList {
    /// The newest hundred, newest first.
    pub bisections: Vec<BisectionSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Bisection {
    #[serde(flatten)]
    pub summary: BisectionSummary,
    #[serde(flatten)]
    pub findings: Findings,
    /// In the order in which they were asked for.
    pub comparisons: Vec<BisectionComparison>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BisectionComparison {
    pub id: i64,
    pub base: Sha,
    pub head: Sha,
    pub subject: Option<String>,
    pub state: State,
    /// The headline once there is one, else why there is none.
    pub headline: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StartedBisections {
    /// One for each suite.
    pub bisection_ids: Vec<i64>,
    /// The page of the first.
    pub url: String,
}

/// What a bisection says of one step's benchmark.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StepBisection {
    pub id: i64,
    pub state: State,
    /// Oldest first.
    pub culprits: Vec<StepCulprit>,
    /// Some of its change is spread over several commits.
    pub is_gradual: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StepCulprit {
    pub sha: Sha,
    pub subject: Option<String>,
    /// The commits before it that could not be measured, and may be to blame.
    pub or_one_of: Vec<Sha>,
    pub display: Option<String>,
    pub comparison_id: i64,
}

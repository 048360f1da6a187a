//! The API's bodies for adding and listing repositories.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ComparisonSummary, Figure, QueuedJob, Series, Step};
use crate::model::RepoName;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AddRepository {
    pub name: RepoName,
    pub clone_url: String,
    #[serde(default)]
    pub public: bool,
    /// The text of a config, for commits that have none.
    pub config: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AddedRepository {
    /// False if it was there, and its settings have been replaced.
    pub created: bool,
    pub url: String,
    pub webhook_url: String,
    /// Set if the server cannot reach the clone URL at present.
    pub warning: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RepositoryList {
    pub repositories: Vec<RepositorySummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RepositorySummary {
    pub name: RepoName,
    pub public: bool,
    pub open_pull_requests: i64,
    pub last_activity: Option<DateTime<Utc>>,
}

/// A repository's pull requests, and the measured commits of its default branch. Newest first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RepositoryOverview {
    pub name: RepoName,
    pub public: bool,
    /// Whether the default branch has a config, once that is known.
    #[serde(default)]
    pub has_config: Option<bool>,
    /// The GitHub App is installed on it.
    #[serde(default)]
    pub is_installed: bool,
    /// The App was, and is no more.
    #[serde(default)]
    pub is_removed: bool,
    pub pull_requests: Vec<ComparisonSummary>,
    pub history: Vec<ComparisonSummary>,
    /// Set when older entries exist; pass it as `?page=`.
    pub next_page: Option<u32>,
    /// Only on the first page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub health: Option<Health>,
}

/// How the default branch and the queue stand.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Health {
    /// The last attempt to read the repository with git failed.
    pub git_failed: bool,
    /// The newest of the steps that nobody has confirmed or dismissed.
    pub open_steps: Vec<Step>,
    pub open_step_count: i64,
    /// `None` unless the default branch has a tag before its tip.
    pub since_tag: Option<SinceTag>,
    /// The first of the jobs that run or wait.
    pub queue: Vec<QueuedJob>,
    pub queue_length: i64,
    pub noisiest: Vec<NoisySeries>,
}

/// What the steps since the default branch's last tag add up to.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SinceTag {
    pub tag: String,
    pub branch: String,
    /// The commits after the tag, and how many of them have results.
    pub commits: i32,
    pub measured_commits: i64,
    /// If it is false, a step after the tag may hold changes from before it.
    pub is_tag_measured: bool,
    /// One suite has results for both the tag and the branch's tip.
    pub is_comparable: bool,
    /// The series whose steps together exceed the threshold. The worst is first, and the best is last.
    pub changes: Vec<SeriesChange>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SeriesChange {
    #[serde(flatten)]
    pub series: Series,
    pub change: Figure,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NoisySeries {
    #[serde(flatten)]
    pub series: Series,
    /// The factor within which a change of it cannot be told from noise, such as 1.04.
    pub noise: f64,
}

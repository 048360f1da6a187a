//! The API's bodies for adding and listing repositories.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ComparisonSummary;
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
}

//! The API's bodies for notices of regressions on the default branch.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::Sha;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    Regression,
    Recovery,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Notice {
    pub id: i64,
    /// It is unique among all servers.
    pub uuid: String,
    pub kind: NoticeKind,
    pub created_at: DateTime<Utc>,
    #[serde(flatten)]
    pub content: NoticeContent,
    /// The pull request or the issue that it was told on.
    pub github_number: Option<i32>,
    pub is_an_issue: bool,
    /// Why GitHub or the webhook was not told.
    pub problems: Vec<String>,
}

/// It is stored in this form, so a new field needs a default. A recovery repeats its regression's.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NoticeContent {
    /// The culprit, or the newest of the commits that may be.
    pub commit: Sha,
    pub subject: Option<String>,
    /// The commit that it was compared with, and how many follow that. Either may be unknown for uploaded results.
    pub base: Option<Sha>,
    pub commits: Option<usize>,
    /// The commits before it that could not be measured, and may be to blame.
    pub or_one_of: Vec<Sha>,
    pub is_gradual: bool,
    /// The commit is where unpaired results seem to change, and may be a few measured commits off.
    #[serde(default)]
    pub is_estimate: bool,
    /// The largest losses, and how many there are in all.
    pub benchmarks: Vec<NoticedBenchmark>,
    pub benchmark_count: usize,
    /// For a recovery: the first measured commit that is as fast as before.
    pub recovered_at: Option<Sha>,
    /// Under the repository's path.
    pub page: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NoticedBenchmark {
    pub suite: String,
    pub name: String,
    pub metric: String,
    pub unit: String,
    pub base: Option<f64>,
    pub head: Option<f64>,
    pub speedup: Option<f64>,
    /// The speedup as it is shown, or else the two values.
    pub display: String,
    /// Where most of the time went, as in `+31 ms in encode, src/indexing.py:1502, changed`.
    pub function: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NoticeList {
    /// The newest fifty, newest first.
    pub notices: Vec<Notice>,
}

impl NoticeContent {
    /// The commits of which one is to blame, oldest first. It is empty if the change has not been narrowed down.
    pub fn suspects(&self) -> Vec<&Sha> {
        let is_narrow = self.commits == Some(self.or_one_of.len() + 1) && !self.is_gradual && !self.is_estimate;
        self.or_one_of.iter().chain([&self.commit]).filter(|_| is_narrow).collect()
    }
}

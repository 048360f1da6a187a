//! The few fields that we need of GitHub's objects, in payloads and in answers alike.

use chrono::{DateTime, Utc};
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
pub struct User {
    pub id: Option<i64>,
    pub login: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl User {
    pub fn is_bot(&self) -> bool {
        self.kind.as_deref() == Some("Bot")
    }
}

pub fn login(user: Option<&User>) -> Option<&str> {
    user?.login.as_deref()
}

#[derive(Clone, Debug, Deserialize)]
pub struct Repository {
    pub id: Option<i64>,
    pub full_name: String,
    pub private: Option<bool>,
    pub default_branch: Option<String>,
    pub clone_url: Option<String>,
    permissions: Option<Permissions>,
}

#[derive(Clone, Debug, Deserialize)]
struct Permissions {
    #[serde(default)]
    push: bool,
}

impl Repository {
    /// Whether the user whose token listed the repository may push to it.
    pub fn is_writable(&self) -> bool {
        self.permissions.as_ref().is_some_and(|permissions| permissions.push)
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Repositories {
    pub repositories: Vec<Repository>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Installation {
    pub id: i64,
    pub account: Option<User>,
    pub suspended_at: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Installations {
    pub installations: Vec<Installation>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct PullRequest {
    pub number: Option<i32>,
    pub title: Option<String>,
    pub user: Option<User>,
    pub state: Option<String>,
    pub draft: Option<bool>,
    pub labels: Option<Vec<Label>>,
    pub updated_at: Option<DateTime<Utc>>,
    pub merged_at: Option<DateTime<Utc>>,
    pub head: Branch,
    pub base: Branch,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Label {
    pub name: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Branch {
    #[serde(rename = "ref")]
    pub name: Option<String>,
    pub sha: Option<String>,
    pub repo: Option<Identity>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Identity {
    id: Option<i64>,
    pub full_name: Option<String>,
}

impl PullRequest {
    /// A head is a fork's unless it is shown to be ours. A deleted fork has no `repo` at all.
    pub fn is_fork(&self, our_id: Option<i64>, our_name: &str) -> bool {
        let Some(head) = &self.head.repo else { return true };
        let base = self.base.repo.as_ref();
        let our_name = base.and_then(|base| base.full_name.as_deref()).unwrap_or(our_name);
        let same_id = head.id.zip(base.and_then(|base| base.id).or(our_id)).map(|(head, ours)| head == ours);
        let same_name = head.full_name.as_ref().map(|name| name.eq_ignore_ascii_case(our_name));
        !matches!((same_id, same_name), (Some(true), None | Some(true)) | (None, Some(true)))
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Comment {
    pub id: i64,
    pub body: Option<String>,
    pub user: Option<User>,
    html_url: Option<String>,
    pub created_at: Option<DateTime<Utc>>,
    pub updated_at: Option<DateTime<Utc>>,
}

impl Comment {
    /// The number of the comment's pull request, or `None` for a comment on an issue.
    pub fn pull_request(&self) -> Option<i32> {
        self.html_url.as_ref()?.split('#').next()?.rsplit_once("/pull/")?.1.parse().ok()
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Issue {
    pub number: i32,
    pub body: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Reference {
    #[serde(rename = "ref")]
    pub name: String,
    pub object: Object,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Object {
    pub sha: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Activity {
    pub after: String,
    #[serde(alias = "pusher")]
    pub actor: Option<User>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Permission {
    pub permission: String,
    pub user: Option<User>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct CheckRuns {
    pub check_runs: Vec<KnownCheckRun>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct KnownCheckRun {
    pub id: i64,
    pub head_sha: String,
    pub external_id: Option<String>,
    pub status: Option<String>,
    pub conclusion: Option<String>,
    pub output: Option<Output>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Output {
    pub title: Option<String>,
    pub summary: Option<String>,
    pub annotations_count: Option<usize>,
}

#[derive(Deserialize)]
pub struct Token {
    pub token: String,
}

pub const QUEUE_PREFIX: &str = "refs/heads/gh-readonly-queue/";

/// The branch, the number and the base in `refs/heads/gh-readonly-queue/BRANCH/pr-NUMBER-BASE`.
pub fn queue_entry(reference: &str) -> Option<(&str, i32, &str)> {
    let (branch, last) = reference.strip_prefix(QUEUE_PREFIX)?.rsplit_once('/')?;
    let (number, base) = last.strip_prefix("pr-")?.split_once('-')?;
    Some((branch, number.parse().ok()?, base))
}

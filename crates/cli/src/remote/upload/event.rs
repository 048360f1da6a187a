//! Reads the commit, branch and pull request of a workflow run from GitHub Actions' variables and event file.

use anyhow::Context;
use chrono::{DateTime, Utc};
use photofinish_core::api::UploadedPullRequest;
use photofinish_core::model::Sha;
use serde_json::Value;

use crate::settings::environment::variable;

pub struct Event {
    pub commit: Sha,
    /// For a pull request, `GITHUB_SHA`: GitHub's test merge commit, which is on no branch.
    pub merge_commit: Option<Sha>,
    pub branch: Option<String>,
    pub default_branch: Option<String>,
    pub pull_request: Option<UploadedPullRequest>,
    pub started_at: Option<DateTime<Utc>>,
    /// The run is for a pull request or a fork, so the upload must name a pull request even if the event does not.
    pub needs_pull_request: bool,
    /// The event is `workflow_run`, so the checkout is not the commit that was measured.
    pub is_of_another_run: bool,
    /// The job has the repository's secrets, though the commit may be a stranger's.
    pub is_privileged: bool,
    pub is_from_a_fork: bool,
    /// For a push, the branch's last commit. For a merge group, the commit that it is built on.
    pub before: Option<Sha>,
}

impl Event {
    pub fn is_about(&self, commit: &Sha) -> bool {
        self.commit == *commit || self.merge_commit.as_ref() == Some(commit)
    }
}

/// `None` outside GitHub Actions.
pub fn read() -> anyhow::Result<Option<Event>> {
    let Some(github_sha) = variable("GITHUB_SHA") else { return Ok(None) };
    let payload: Value = match variable("GITHUB_EVENT_PATH") {
        Some(path) => (std::fs::read(&path).map_err(anyhow::Error::from))
            .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
            .with_context(|| format!("cannot read GITHUB_EVENT_PATH, {path}"))?,
        None => Value::Null,
    };
    let (pull, run) = (&payload["pull_request"], &payload["workflow_run"]);
    let mut event = Event {
        commit: github_sha.parse().context("GITHUB_SHA")?,
        merge_commit: None,
        branch: None,
        default_branch: text(&payload["repository"]["default_branch"]),
        pull_request: None,
        started_at: parsed(&run["created_at"]).or_else(|| parsed(&pull["updated_at"])),
        needs_pull_request: false,
        is_of_another_run: run.is_object(),
        is_privileged: run.is_object() || variable("GITHUB_EVENT_NAME").as_deref() == Some("pull_request_target"),
        is_from_a_fork: pull["head"]["repo"]["id"] != pull["base"]["repo"]["id"],
        before: parsed(&payload["merge_group"]["base_sha"]).or_else(|| parsed(&payload["before"])),
    };
    let reference = variable("GITHUB_REF").unwrap_or_default();
    if run.is_object() {
        event.commit = parsed(&run["head_sha"]).context("the workflow_run event has no head_sha")?;
        event.branch = text(&run["head_branch"]);
        let is_fork = run["head_repository"]["full_name"].as_str().zip(payload["repository"]["full_name"].as_str());
        event.needs_pull_request = run["event"].as_str().is_some_and(|name| name.starts_with("pull_request"))
            || is_fork.is_some_and(|(head, own)| head != own);
        // The list also has pull requests from this branch into other people's forks.
        let is_ours = |pull: &&Value| pull["base"]["repo"]["id"] == payload["repository"]["id"];
        let pull =
            run["pull_requests"].as_array().into_iter().flatten().find(is_ours).filter(|_| event.needs_pull_request);
        event.pull_request = pull.and_then(|pull| pull_request(pull, &pull["number"], event.started_at));
    } else if pull.is_object() {
        let head: Sha = parsed(&pull["head"]["sha"]).context("the pull_request event has no head.sha")?;
        event.merge_commit = Some(std::mem::replace(&mut event.commit, head)).filter(|_| !event.is_privileged);
        event.branch = text(&pull["head"]["ref"]).or_else(|| variable("GITHUB_HEAD_REF"));
        event.pull_request = pull_request(pull, pull.get("number").unwrap_or(&payload["number"]), event.started_at);
        event.needs_pull_request = true;
    } else if reference.starts_with("refs/pull/") {
        anyhow::bail!("GITHUB_SHA is a merge commit, and GITHUB_EVENT_PATH does not name the pull request's head");
    } else {
        let by_name = || variable("GITHUB_REF_NAME").filter(|_| reference.is_empty());
        event.branch = reference.strip_prefix("refs/heads/").map(str::to_owned).or_else(by_name);
    }
    Ok(Some(event))
}

fn pull_request(pull: &Value, number: &Value, pushed_at: Option<DateTime<Utc>>) -> Option<UploadedPullRequest> {
    Some(UploadedPullRequest {
        number: number.as_i64()?.try_into().ok()?,
        title: text(&pull["title"]),
        author: text(&pull["user"]["login"]),
        base: parsed(&pull["base"]["sha"]),
        base_branch: text(&pull["base"]["ref"]).or_else(|| variable("GITHUB_BASE_REF")),
        pushed_at,
    })
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn parsed<T: std::str::FromStr>(value: &Value) -> Option<T> {
    value.as_str()?.parse().ok()
}

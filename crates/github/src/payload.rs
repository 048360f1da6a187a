//! The few fields that we need from a delivery. octocrab's own types refuse an action that they do
//! not know, and GitHub adds actions.

use std::borrow::Cow;

use chrono::{DateTime, Utc};
use serde::Deserialize;

#[derive(Debug)]
pub enum Event {
    PullRequest(Box<PullRequestEvent>),
    Push(PushEvent),
    /// Anything that calls for no work.
    Other,
}

#[derive(Debug, thiserror::Error)]
pub enum PayloadError {
    #[error("the body is neither JSON nor a form with a `payload` field")]
    Encoding,
    #[error("the payload cannot be read: {0}")]
    Json(#[from] serde_json::Error),
}

impl Event {
    /// `name` is the `X-GitHub-Event` header.
    pub fn parse(name: &str, body: &[u8]) -> Result<Self, PayloadError> {
        #[derive(Deserialize)]
        struct Action {
            action: String,
        }
        Ok(match name {
            "pull_request" => {
                let json = json_of(body)?;
                match serde_json::from_slice::<Action>(&json)?.action.as_str() {
                    "opened" | "reopened" | "synchronize" | "ready_for_review" | "edited" | "closed" => {
                        Self::PullRequest(serde_json::from_slice(&json)?)
                    }
                    _ => Self::Other,
                }
            }
            "push" => Self::Push(serde_json::from_slice(&json_of(body)?)?),
            _ => Self::Other,
        })
    }
}

fn json_of(body: &[u8]) -> Result<Cow<'_, [u8]>, PayloadError> {
    #[derive(Deserialize)]
    struct Form {
        payload: String,
    }
    if body.trim_ascii_start().starts_with(b"{") {
        return Ok(Cow::Borrowed(body));
    }
    let form: Form = serde_urlencoded::from_bytes(body).map_err(|_| PayloadError::Encoding)?;
    Ok(Cow::Owned(form.payload.into_bytes()))
}

#[derive(Debug, Deserialize)]
pub struct PullRequestEvent {
    pub action: String,
    number: Option<i32>,
    /// The head before a `synchronize`.
    pub before: Option<String>,
    changes: Option<Changes>,
    pub pull_request: PullRequest,
    pub repository: Repository,
}

#[derive(Debug, Deserialize)]
struct Changes {
    base: Option<serde::de::IgnoredAny>,
}

#[derive(Debug, Deserialize)]
pub struct PullRequest {
    number: Option<i32>,
    pub title: Option<String>,
    pub user: Option<User>,
    state: Option<String>,
    pub updated_at: Option<DateTime<Utc>>,
    pub head: Branch,
    pub base: Branch,
}

#[derive(Debug, Deserialize)]
pub struct Branch {
    #[serde(rename = "ref")]
    pub name: Option<String>,
    pub sha: Option<String>,
    repo: Option<Identity>,
}

#[derive(Debug, Deserialize)]
struct Identity {
    id: Option<u64>,
    full_name: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct User {
    pub login: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Repository {
    id: Option<u64>,
    pub full_name: String,
    default_branch: Option<String>,
}

impl PullRequestEvent {
    pub fn number(&self) -> Option<i32> {
        self.pull_request.number.or(self.number).filter(|number| *number > 0)
    }

    pub fn is_closed(&self) -> bool {
        self.action == "closed" || self.pull_request.state.as_deref() == Some("closed")
    }

    /// False for an edit that leaves the base alone.
    pub fn wants_measuring(&self) -> bool {
        self.action != "edited" || self.changes.as_ref().is_some_and(|changes| changes.base.is_some())
    }

    /// A head is a fork's unless it is shown to be ours. A deleted fork has no `repo` at all.
    pub fn is_fork(&self) -> bool {
        let Some(head) = &self.pull_request.head.repo else { return true };
        let our_id = self.pull_request.base.repo.as_ref().and_then(|base| base.id).or(self.repository.id);
        let same_id = head.id.zip(our_id).map(|(head, ours)| head == ours);
        let same_name = head.full_name.as_ref().map(|name| name.eq_ignore_ascii_case(&self.repository.full_name));
        !matches!((same_id, same_name), (Some(true), None | Some(true)) | (None, Some(true)))
    }
}

#[derive(Debug, Deserialize)]
pub struct PushEvent {
    #[serde(rename = "ref")]
    reference: String,
    pub before: Option<String>,
    pub after: String,
    #[serde(default)]
    deleted: bool,
    pub repository: Repository,
}

impl PushEvent {
    /// The branch's name, if this push moves the default branch.
    pub fn default_branch(&self) -> Option<&str> {
        let branch = self.reference.strip_prefix("refs/heads/").filter(|_| !self.deleted)?;
        let is_default =
            self.repository.default_branch.as_ref().map_or(matches!(branch, "main" | "master"), |name| name == branch);
        is_default.then_some(branch)
    }
}

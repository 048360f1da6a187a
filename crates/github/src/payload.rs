//! Reads a delivery. Only the actions that call for work are read whole, since GitHub adds others.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::models::{Comment, KnownCheckRun, PullRequest, Repository, User};

#[derive(Debug)]
pub enum Event {
    OfRepository(Box<Envelope>, Box<Body>),
    /// The App's installations, or their repositories, have changed.
    Installation,
    /// Someone has withdrawn their sign-in.
    Revocation(Option<User>),
    /// Anything that calls for no work.
    Other,
}

#[derive(Debug, Deserialize)]
pub struct Envelope {
    #[serde(default)]
    pub action: String,
    pub repository: Repository,
    pub sender: Option<User>,
    pub installation: Option<InstallationId>,
}

#[derive(Debug, Deserialize)]
pub struct InstallationId {
    pub id: i64,
}

#[derive(Debug)]
pub enum Body {
    PullRequest(Box<PullRequestEvent>),
    Push(PushEvent),
    MergeGroup(MergeGroupEvent),
    Comment(CommentEvent),
    CheckRun(CheckRunEvent),
    CheckSuite(CheckSuiteEvent),
    Repository,
}

#[derive(Debug, thiserror::Error)]
pub enum PayloadError {
    #[error("the body is neither JSON nor a form with a `payload` field")]
    Encoding,
    #[error("the payload cannot be read: {0}")]
    Json(#[from] serde_json::Error),
}

const EVENTS: &str = "pull_request push merge_group issue_comment check_run check_suite repository installation \
    installation_repositories installation_target github_app_authorization";

impl Event {
    /// `name` is the `X-GitHub-Event` header.
    pub fn parse(name: &str, body: &[u8]) -> Result<Self, PayloadError> {
        #[derive(Deserialize)]
        struct Start {
            #[serde(default)]
            action: String,
            sender: Option<User>,
        }
        if !EVENTS.split_whitespace().any(|known| known == name) {
            return Ok(Self::Other);
        }
        let json = &*json_of(body)?;
        let Start { action, sender } = serde_json::from_slice(json)?;
        let body = match (name, action.as_str()) {
            (
                "pull_request",
                "opened" | "reopened" | "synchronize" | "ready_for_review" | "converted_to_draft" | "labeled"
                | "unlabeled" | "edited" | "closed",
            ) => Body::PullRequest(serde_json::from_slice(json)?),
            ("push", _) => Body::Push(serde_json::from_slice(json)?),
            ("merge_group", "checks_requested" | "destroyed") => Body::MergeGroup(serde_json::from_slice(json)?),
            ("issue_comment", "created") => Body::Comment(serde_json::from_slice(json)?),
            ("check_run", "rerequested" | "requested_action") => Body::CheckRun(serde_json::from_slice(json)?),
            ("check_suite", "rerequested") => Body::CheckSuite(serde_json::from_slice(json)?),
            ("repository", "renamed" | "transferred" | "edited" | "privatized" | "publicized" | "deleted") => {
                Body::Repository
            }
            ("installation" | "installation_repositories" | "installation_target", _) => return Ok(Self::Installation),
            ("github_app_authorization", "revoked") => return Ok(Self::Revocation(sender)),
            _ => return Ok(Self::Other),
        };
        Ok(Self::OfRepository(serde_json::from_slice(json)?, Box::new(body)))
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
    pub number: Option<i32>,
    /// The heads before and after a `synchronize`.
    pub before: Option<String>,
    pub after: Option<String>,
    changes: Option<Changes>,
    pub pull_request: PullRequest,
}

#[derive(Debug, Deserialize)]
struct Changes {
    base: Option<IgnoredAny>,
}

impl PullRequestEvent {
    pub fn changes_base(&self) -> bool {
        self.changes.as_ref().is_some_and(|changes| changes.base.is_some())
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
}

impl PushEvent {
    /// The branch's name, if this push moves the default branch.
    pub fn default_branch(&self, repository: &Repository) -> Option<&str> {
        let branch = self.reference.strip_prefix("refs/heads/").filter(|_| !self.deleted)?;
        let is_default =
            repository.default_branch.as_ref().map_or(matches!(branch, "main" | "master"), |name| name == branch);
        is_default.then_some(branch)
    }
}

#[derive(Debug, Deserialize)]
pub struct MergeGroupEvent {
    pub merge_group: MergeGroup,
}

#[derive(Debug, Deserialize)]
pub struct MergeGroup {
    pub head_sha: String,
    #[serde(default)]
    pub head_ref: String,
    pub base_sha: String,
}

#[derive(Debug, Deserialize)]
pub struct CommentEvent {
    issue: Issue,
    pub comment: Comment,
}

#[derive(Debug, Deserialize)]
struct Issue {
    number: i32,
    pull_request: Option<IgnoredAny>,
}

impl CommentEvent {
    pub fn pull_request(&self) -> Option<i32> {
        self.issue.pull_request.map(|_| self.issue.number)
    }
}

#[derive(Debug, Deserialize)]
pub struct CheckRunEvent {
    pub check_run: KnownCheckRun,
    pub requested_action: Option<RequestedAction>,
}

#[derive(Debug, Deserialize)]
pub struct RequestedAction {
    pub identifier: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct CheckSuiteEvent {
    pub check_suite: CheckSuite,
}

#[derive(Debug, Deserialize)]
pub struct CheckSuite {
    pub head_sha: String,
}

//! What we write on a repository: checks, statuses, comments, issues and reactions.

use http::Method;
use photofinish_core::report::Annotation;
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::models::{CheckRuns, Comment, Issue, KnownCheckRun};
use crate::{ApiError, RepositoryApi};

const NAME: &str = "photofinish";
/// The start of each comment of ours, by which it is recognised.
pub const COMMENT_MARKER: &str = "<!-- photofinish ";
/// GitHub's limit on a check's summary and on a comment.
pub const MAX_TEXT_BYTES: usize = 65_535;
const MAX_DESCRIPTION_CHARS: usize = 140;
const MAX_TITLE_CHARS: usize = 250;
const MAX_MESSAGE_CHARS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StatusState {
    Success,
    Pending,
    Error,
    Failure,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CommitStatus {
    pub state: StatusState,
    pub description: String,
    pub target_url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Queued,
    InProgress,
    Completed(Conclusion),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Success,
    /// It passes a required check, and is not green.
    Neutral,
    Cancelled,
    ActionRequired,
    Failure,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Button {
    pub label: &'static str,
    pub description: &'static str,
    pub identifier: &'static str,
}

pub struct CheckRun {
    pub external_id: String,
    pub progress: Progress,
    pub title: String,
    pub summary: String,
    pub details_url: String,
    pub buttons: Vec<Button>,
    /// Up to 50, which is what one request may have.
    pub annotations: Vec<Annotation>,
}

impl RepositoryApi {
    pub async fn set_status(&self, sha: &str, status: &CommitStatus) -> Result<(), ApiError> {
        let body = json!({
            "state": status.state,
            "context": NAME,
            "description": plain_line(&status.description, MAX_DESCRIPTION_CHARS),
            "target_url": status.target_url,
        });
        self.caller.write::<IgnoredAny>(Method::POST, &self.path(&format!("/statuses/{sha}")), &body).await.map(drop)
    }

    /// Creates or updates our check. It reads the existing ones first, so a retry makes no second check.
    pub async fn set_check(&self, app_id: i64, sha: &str, check: &CheckRun) -> Result<(), ApiError> {
        let mut body = json!({
            "name": NAME,
            "external_id": check.external_id,
            "details_url": check.details_url,
            "status": match check.progress {
                Progress::Queued => "queued",
                Progress::InProgress => "in_progress",
                Progress::Completed(_) => "completed",
            },
            "output": {"title": plain_line(&check.title, MAX_TITLE_CHARS), "summary": check.summary},
            "actions": check.buttons,
        });
        if let Progress::Completed(conclusion) = check.progress {
            body["conclusion"] = json!(conclusion);
        }
        let says_the_same = |known: &KnownCheckRun| {
            let output = known.output.as_ref().map(|output| json!({"title": output.title, "summary": output.summary}));
            json!([known.status, known.conclusion, known.external_id, output])
                == json!([body["status"], body["conclusion"], body["external_id"], body["output"]])
        };
        // The same verdict may gain details, such as its profiles. Annotations cannot be taken back, so it must have none.
        let can_be_amended = |known: &KnownCheckRun| {
            let Some(output) = &known.output else { return false };
            output.annotations_count.map_or(check.annotations.is_empty(), |count| count == 0)
                && json!([known.conclusion, known.external_id, output.title])
                    == json!([body["conclusion"], body["external_id"], body["output"]["title"]])
        };
        let path = self.path(&format!("/commits/{sha}/check-runs?check_name={NAME}&filter=all&app_id={app_id}"));
        let known = self.caller.list(&path, |page: CheckRuns| page.check_runs).await?;
        let (method, path) = match known.iter().max_by_key(|known| known.id) {
            Some(known) if says_the_same(known) => return Ok(()),
            // A completed check cannot be reopened, so a new one is made. GitHub uses the newest of a name.
            Some(known) if known.status.as_deref() != Some("completed") || can_be_amended(known) => {
                (Method::PATCH, format!("/check-runs/{}", known.id))
            }
            _ => {
                body["head_sha"] = sha.into();
                (Method::POST, "/check-runs".to_owned())
            }
        };
        // Each request adds to a check's annotations, so an open check, which is often updated, gets none.
        if matches!(check.progress, Progress::Completed(_)) && !check.annotations.is_empty() {
            let annotation = |Annotation { path, line, title, message }: &Annotation| {
                json!({
                    "path": path,
                    "start_line": line,
                    "end_line": line,
                    "annotation_level": "warning",
                    "title": plain_line(title, MAX_TITLE_CHARS),
                    "message": plain_line(message, MAX_MESSAGE_CHARS),
                })
            };
            body["output"]["annotations"] = check.annotations.iter().map(annotation).collect();
        }
        self.caller.write::<IgnoredAny>(method, &self.path(&path), &body).await.map(drop)
    }

    pub async fn add_comment(&self, number: i32, text: &str) -> Result<i64, ApiError> {
        let path = self.path(&format!("/issues/{number}/comments"));
        Ok(self.caller.write::<Comment>(Method::POST, &path, &json!({"body": text})).await?.id)
    }

    pub async fn edit_comment(&self, id: i64, text: &str) -> Result<(), ApiError> {
        let path = self.path(&format!("/issues/comments/{id}"));
        self.caller.write::<IgnoredAny>(Method::PATCH, &path, &json!({"body": text})).await.map(drop)
    }

    /// Returns its number.
    pub async fn open_issue(&self, title: &str, text: &str) -> Result<i32, ApiError> {
        let body = json!({"title": plain_line(title, MAX_TITLE_CHARS), "body": text});
        Ok(self.caller.write::<Issue>(Method::POST, &self.path("/issues"), &body).await?.number)
    }

    pub async fn close_issue(&self, number: i32) -> Result<(), ApiError> {
        let body = json!({"state": "closed", "state_reason": "completed"});
        self.caller.write::<IgnoredAny>(Method::PATCH, &self.path(&format!("/issues/{number}")), &body).await.map(drop)
    }

    pub async fn react(&self, comment: i64, succeeded: bool) -> Result<(), ApiError> {
        let body = json!({"content": if succeeded { "+1" } else { "confused" }});
        let path = self.path(&format!("/issues/comments/{comment}/reactions"));
        self.caller.write::<IgnoredAny>(Method::POST, &path, &body).await.map(drop)
    }
}

/// Fits text to a title or a description. GitHub refuses one that is too long, or has a four-byte character.
fn plain_line(text: &str, most_chars: usize) -> String {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut chars: Vec<char> = words.chars().map(|c| if c.len_utf8() == 4 { '?' } else { c }).collect();
    if chars.len() > most_chars {
        chars.truncate(most_chars - 1);
        chars.push('…');
    }
    chars.into_iter().collect()
}

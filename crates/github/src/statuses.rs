//! Commit statuses, with a token. Nothing is retried here: that is the outbox's job.

use std::time::Duration;

use http::{HeaderMap, StatusCode};
use octocrab::Octocrab;
pub use octocrab::models::StatusState;
use serde_json::json;

const CONTEXT: &str = "photofinish";
const MAX_DESCRIPTION_CHARS: usize = 140;
/// Below the lease of the task that makes the call.
const TIME_LIMIT: Option<Duration> = Some(Duration::from_secs(10));

#[derive(Clone, Debug, PartialEq)]
pub struct CommitStatus {
    pub state: StatusState,
    pub description: String,
    pub target_url: String,
}

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("GitHub's rate limit is reached for {} s", .0.as_secs())]
    RateLimited(Duration),
    /// Sending the same again cannot succeed.
    #[error("GitHub refused the request: {0}")]
    Refused(String),
    #[error("{0}")]
    Failed(String),
}

#[derive(Clone)]
pub struct Client(Octocrab);

impl Client {
    pub fn new(api_url: &str, token: &str) -> Result<Self, ApiError> {
        let builder = (Octocrab::builder().personal_token(token.to_owned()))
            .set_connect_timeout(TIME_LIMIT)
            .set_read_timeout(TIME_LIMIT)
            .set_write_timeout(TIME_LIMIT);
        builder.base_uri(api_url.trim_end_matches('/')).and_then(|builder| builder.build()).map(Self).map_err(failed)
    }

    /// `repository` is `owner/name`.
    pub async fn set_status(&self, repository: &str, sha: &str, status: &CommitStatus) -> Result<(), ApiError> {
        let body = json!({
            "state": status.state,
            "context": CONTEXT,
            "description": description(&status.description),
            "target_url": status.target_url,
        });
        // The raw call: an answer that we could not parse would make us post the status twice.
        let response =
            self.0._post(format!("/repos/{repository}/statuses/{sha}"), Some(&body)).await.map_err(failed)?;
        let code = response.status();
        if code.is_success() {
            return Ok(());
        }
        if let Some(wait) = rate_limit(code, response.headers()) {
            return Err(ApiError::RateLimited(wait));
        }
        let answer: String = self.0.body_to_string(response).await.unwrap_or_default().chars().take(300).collect();
        Err(match code {
            StatusCode::UNPROCESSABLE_ENTITY => ApiError::Refused(answer),
            StatusCode::FORBIDDEN if answer.contains("rate limit") => ApiError::RateLimited(Duration::from_secs(60)),
            _ => ApiError::Failed(format!("GitHub answered {code}: {answer}")),
        })
    }
}

/// GitHub refuses a longer description, and one with a character of four bytes.
fn description(text: &str) -> String {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut chars: Vec<char> = words.chars().map(|c| if c.len_utf8() == 4 { '?' } else { c }).collect();
    if chars.len() > MAX_DESCRIPTION_CHARS {
        chars.truncate(MAX_DESCRIPTION_CHARS - 1);
        chars.push('…');
    }
    chars.into_iter().collect()
}

fn rate_limit(code: StatusCode, headers: &HeaderMap) -> Option<Duration> {
    if code != StatusCode::FORBIDDEN && code != StatusCode::TOO_MANY_REQUESTS {
        return None;
    }
    let number = |name| headers.get(name)?.to_str().ok()?.parse::<i64>().ok();
    let until_reset = || {
        let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0))?;
        Some(reset.saturating_sub(chrono::Utc::now().timestamp()))
    };
    let seconds =
        number("retry-after").or_else(until_reset).or((code == StatusCode::TOO_MANY_REQUESTS).then_some(60))?;
    Some(Duration::from_secs(seconds.clamp(1, 3600).unsigned_abs()))
}

/// octocrab's own messages carry a backtrace, and leave the cause out.
fn failed(error: octocrab::Error) -> ApiError {
    let causes = std::iter::successors(std::error::Error::source(&error), |cause| cause.source());
    let cause = causes.last().map_or_else(|| error.to_string(), ToString::to_string);
    ApiError::Failed(format!("cannot call GitHub: {}", cause.lines().next().unwrap_or_default()))
}

//! How a call to GitHub fails.

use std::time::Duration;

use http::StatusCode;
use http::header::HeaderMap;

const LONGEST_WAIT_SECONDS: i64 = 3600;

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("GitHub's rate limit is reached for {} s", .0.as_secs())]
    RateLimited(Duration),
    #[error("GitHub does not accept the credentials: {0}")]
    Unauthorized(String),
    #[error("GitHub does not allow it: {0}")]
    Forbidden(String),
    #[error("GitHub has no such thing, or does not show it to us")]
    Missing,
    /// Sending the same again cannot succeed.
    #[error("GitHub refused the request: {0}")]
    Refused(String),
    #[error("{0}")]
    Failed(String),
}

impl ApiError {
    pub fn is_temporary(&self) -> bool {
        matches!(self, Self::RateLimited(_) | Self::Failed(_))
    }

    /// Whether it says nothing about what was asked, since GitHub was not reached or did not accept our own credentials.
    pub fn leaves_question_open(&self) -> bool {
        self.is_temporary() || matches!(self, Self::Unauthorized(_))
    }

    /// Only the innermost cause is named, since the outer messages hold the address, which may hold a secret code.
    pub(crate) fn unreachable(error: &dyn std::error::Error) -> Self {
        let cause = std::iter::successors(Some(error), |cause| cause.source()).last().unwrap_or(error);
        Self::Failed(format!("cannot call GitHub: {cause}"))
    }

    /// GitHub's API answers only in JSON. Anything else comes from a proxy or a portal, and counts as temporary.
    pub(crate) fn not_from_github(code: StatusCode) -> Self {
        Self::Failed(format!("the answer from GitHub's address is {code}, and no JSON"))
    }

    /// Classifies a failed response. `strikes` counts the rate limits met in a row before this one.
    pub(crate) fn of_answer(code: StatusCode, headers: &HeaderMap, body: &str, strikes: u32) -> Self {
        let said: String = body.chars().filter(|c| !c.is_control()).take(300).collect();
        let is_limit = code == StatusCode::TOO_MANY_REQUESTS || said.to_lowercase().contains("rate limit");
        let wait = stated_wait(headers).or(is_limit.then_some(60 << strikes.min(6)));
        match (code.as_u16(), wait) {
            (403 | 429, Some(wait)) => {
                Self::RateLimited(Duration::from_secs(wait.clamp(1, LONGEST_WAIT_SECONDS).unsigned_abs()))
            }
            _ if body.trim_start().starts_with('<') => Self::not_from_github(code),
            (401, _) => Self::Unauthorized(said),
            (403, _) => Self::Forbidden(said),
            (404 | 410, _) => Self::Missing,
            // GitHub answers 409 when asked for the refs of an empty repository.
            (400 | 405 | 409 | 422 | 501, _) => Self::Refused(said),
            _ => Self::Failed(format!("GitHub answered {code}: {said}")),
        }
    }
}

fn stated_wait(headers: &HeaderMap) -> Option<i64> {
    let number = |name| headers.get(name)?.to_str().ok()?.parse::<i64>().ok();
    number("retry-after").or_else(|| {
        let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0))?;
        Some(reset.saturating_sub(chrono::Utc::now().timestamp()))
    })
}

impl From<octocrab::Error> for ApiError {
    fn from(error: octocrab::Error) -> Self {
        Self::unreachable(&error)
    }
}

impl From<http::Error> for ApiError {
    fn from(error: http::Error) -> Self {
        Self::unreachable(&error)
    }
}

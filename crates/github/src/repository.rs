//! What we read of one repository.

use std::convert::identity;

use chrono::{DateTime, SecondsFormat, Utc};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::models::{
    Activity, Comment, Issue, Permission, PullRequest, QUEUE_PREFIX, Reference, Repository, User, login,
};
use crate::{ApiError, Caller};

const UNSAFE_IN_A_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const UNSAFE_IN_A_PATH: &AsciiSet = &UNSAFE_IN_A_SEGMENT.remove(b'/');

pub struct RepositoryApi {
    pub caller: Caller,
    /// `owner/name`.
    pub name: String,
    /// Set where we act as the App, which alone can write checks.
    pub app_id: Option<i64>,
}

impl RepositoryApi {
    pub(crate) fn path(&self, rest: &str) -> String {
        format!("/repos/{}{rest}", self.name)
    }

    pub async fn repository(&self) -> Result<Repository, ApiError> {
        self.caller.get(&self.path("")).await
    }

    /// The person whose token this is. `None` for an App's or a workflow's token.
    pub async fn own_login(&self) -> Result<Option<String>, ApiError> {
        match self.caller.get::<User>("/user").await {
            Err(ApiError::Forbidden(_) | ApiError::Missing) => Ok(None),
            found => Ok(found?.login),
        }
    }

    pub async fn pull_request(&self, number: i32) -> Result<PullRequest, ApiError> {
        self.caller.get(&self.path(&format!("/pulls/{number}"))).await
    }

    pub async fn open_pull_requests(&self) -> Result<Vec<PullRequest>, ApiError> {
        self.caller.list(&self.path("/pulls?state=open"), identity).await
    }

    /// The pull request whose merge brought the commit to `branch`.
    pub async fn merged_by(&self, commit: &str, branch: &str) -> Result<Option<i32>, ApiError> {
        let pulls: Vec<PullRequest> =
            self.caller.list(&self.path(&format!("/commits/{commit}/pulls")), identity).await?;
        let merged =
            pulls.into_iter().filter(|pull| pull.merged_at.is_some() && pull.base.name.as_deref() == Some(branch));
        Ok(merged.min_by_key(|pull| pull.merged_at).and_then(|pull| pull.number))
    }

    /// The issues and pull requests that were opened or changed since `time`.
    pub async fn issues_since(&self, time: DateTime<Utc>) -> Result<Vec<Issue>, ApiError> {
        let since = time.to_rfc3339_opts(SecondsFormat::Secs, true);
        self.caller.list(&self.path(&format!("/issues?state=all&since={since}")), identity).await
    }

    pub async fn comments_on(&self, number: i32) -> Result<Vec<Comment>, ApiError> {
        self.caller.list(&self.path(&format!("/issues/{number}/comments")), identity).await
    }

    /// The comments that were written or edited since `time`, oldest first.
    pub async fn comments_since(&self, time: DateTime<Utc>) -> Result<Vec<Comment>, ApiError> {
        let since = time.to_rfc3339_opts(SecondsFormat::Secs, true);
        let path = self.path(&format!("/issues/comments?sort=created&direction=asc&since={since}"));
        self.caller.list(&path, identity).await
    }

    pub async fn tip(&self, branch: &str) -> Result<String, ApiError> {
        let path = self.path(&format!("/git/ref/heads/{}", utf8_percent_encode(branch, UNSAFE_IN_A_PATH)));
        Ok(self.caller.get::<Reference>(&path).await?.object.sha)
    }

    pub async fn merge_queue(&self) -> Result<Vec<Reference>, ApiError> {
        let start = QUEUE_PREFIX.trim_start_matches("refs/").trim_end_matches('/');
        self.caller.get(&self.path(&format!("/git/matching-refs/{start}"))).await
    }

    /// Whether the user has write access. A login can pass to another person, so `id` is checked if it is known.
    pub async fn can_write(&self, user: &str, id: Option<i64>) -> Result<bool, ApiError> {
        let path = self.path(&format!("/collaborators/{}/permission", utf8_percent_encode(user, UNSAFE_IN_A_SEGMENT)));
        match self.caller.get::<Permission>(&path).await {
            Ok(found) => {
                let is_another = id.zip(found.user.and_then(|user| user.id)).is_some_and(|(id, found)| id != found);
                Ok(!is_another && matches!(found.permission.as_str(), "admin" | "maintain" | "write"))
            }
            Err(ApiError::Missing) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Who last moved a fork's branch, if that was to `commit`.
    pub async fn pusher(&self, fork: &str, branch: &str, commit: &str) -> Result<Option<String>, ApiError> {
        let reference = utf8_percent_encode(branch, UNSAFE_IN_A_SEGMENT);
        let path = format!("/repos/{fork}/activity?per_page=1&ref=refs/heads/{reference}");
        let last = self.caller.get::<Vec<Activity>>(&path).await?.into_iter().next();
        Ok(last.filter(|last| last.after == commit).and_then(|last| login(last.actor.as_ref()).map(str::to_owned)))
    }
}

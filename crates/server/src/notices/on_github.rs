//! Tells a notice on GitHub: on the pull request that brought the commit, or in an issue.

use chrono::TimeDelta;
use photofinish_core::api::{Notice, NoticeKind};
use photofinish_core::config::Telling;
use photofinish_github::{ApiError, COMMENT_MARKER, RepositoryApi};
use photofinish_store::{Channel, DueNotice, RepositoryId, Told};

use super::wording::Wording;
use crate::history::default_branch::DefaultBranch;
use crate::tasks::error::TaskError;
use crate::{App, github};

/// A refusal may be an old token's, which lacks a right that was given since. The next attempt has a new one.
const ATTEMPTS_AT_A_REFUSAL: i32 = 3;
/// With more commits that may be to blame, no pull request is looked for.
const MOST_SUSPECTS: usize = 20;
/// Allows for a difference between our clock and GitHub's.
const CLOCK_SLACK: TimeDelta = TimeDelta::hours(1);

pub(crate) async fn tell_all(app: &App, repository: RepositoryId, attempts: i32) -> Result<(), TaskError> {
    while let Some(due) = app.store.next_notice(repository, Channel::GitHub).await? {
        let outcome = match tell(app, repository, &due).await {
            // A notice that GitHub keeps refusing must not hold the later ones up.
            Err(TaskError::GitHub(error))
                if matches!(error, ApiError::Refused(_))
                    || !error.is_temporary() && attempts >= ATTEMPTS_AT_A_REFUSAL =>
            {
                tracing::warn!(%error, notice = due.notice.id, "cannot tell a notice on GitHub");
                Err(format!("It was not posted. {error}"))
            }
            told => Ok(told?),
        };
        app.store.finish_notice(due.notice.id, Channel::GitHub, outcome).await?;
    }
    Ok(())
}

/// `None` if there is no place to tell it.
async fn tell(app: &App, repository: RepositoryId, due: &DueNotice) -> Result<Option<Told>, TaskError> {
    let DueNotice { notice, regression_told } = due;
    let Some(api) = github::api(app, &app.store.link(repository).await?).await? else { return Ok(None) };
    let wording = Wording { notice, repository: &api.name, public_url: &app.settings.public_url };
    let marker = format!("{COMMENT_MARKER}notice {} -->", notice.uuid);
    let text = format!("{marker}\n{}", wording.markdown());
    // An earlier attempt may have posted it and lost the answer.
    let is_ours = |body: &Option<String>| body.as_ref().is_some_and(|body| body.starts_with(&marker));

    let place = match notice.kind {
        NoticeKind::Recovery => *regression_told,
        NoticeKind::Regression => {
            let DefaultBranch { name, config, .. } = DefaultBranch::read(app, repository).await?;
            match config.and_then(Result::ok).map(|config| config.github).unwrap_or_default().telling() {
                Telling::Never => None,
                Telling::Comment => pull_request(&api, notice, name.as_deref().unwrap_or_default()).await?,
                Telling::Issue => {
                    let known = api.issues_since(notice.created_at - CLOCK_SLACK).await?;
                    let number = match known.iter().find(|issue| is_ours(&issue.body)) {
                        Some(issue) => issue.number,
                        None => api.open_issue(&wording.title(), &text).await?,
                    };
                    return Ok(Some(Told { number, is_an_issue: true }));
                }
            }
        }
    };
    let Some(Told { number, is_an_issue }) = place else { return Ok(None) };
    if !api.comments_on(number).await?.iter().any(|comment| is_ours(&comment.body)) {
        api.add_comment(number, &text).await?;
    }
    if is_an_issue {
        api.close_issue(number).await?;
    }
    Ok(place)
}

/// The one pull request that brought every commit that may be to blame, so that no innocent one is accused.
async fn pull_request(api: &RepositoryApi, notice: &Notice, branch: &str) -> Result<Option<Told>, ApiError> {
    let (suspects, mut numbers) = (notice.content.suspects(), Vec::new());
    for commit in suspects.iter().filter(|_| suspects.len() <= MOST_SUSPECTS) {
        numbers.push(api.merged_by(commit.as_str(), branch).await?);
    }
    numbers.dedup();
    Ok(if let [Some(number)] = numbers[..] { Some(Told { number, is_an_issue: false }) } else { None })
}

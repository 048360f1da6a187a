//! Tells GitHub a commit's present state. It never replays an old one, so order cannot go wrong.

use std::time::Duration;

use photofinish_core::api::State;
use photofinish_core::gate::Gate;
use photofinish_github::{ApiError, CommitStatus, StatusState};
use photofinish_store::{Publication, StoreError, Task};

use super::{Next, back_off};
use crate::App;

const LONGEST_PAUSE: Duration = Duration::from_secs(120);
/// About three days, which leaves time to replace an expired token.
const MOST_ATTEMPTS: i32 = 2000;

pub(super) async fn publish(app: &App, task: &Task) -> Result<Next, StoreError> {
    let Some(github) = &app.settings.github else { return Ok(Next::Done) };
    let publications = app.store.publications(task.comparison()).await?;
    // A status belongs to a commit, and two pull requests can share one. The worse verdict stands.
    let chosen = (publications.iter().filter_map(|publication| Some((publication, status(app, publication)?))))
        .max_by_key(|(publication, status)| {
            (
                publication.is_open && publication.is_newest,
                publication.state != State::Cancelled,
                severity(status.state),
            )
        });
    let Some((publication, status)) = chosen else { return Ok(Next::Done) };
    Ok(match github.set_status(publication.repository.as_str(), publication.sha.as_str(), &status).await {
        Ok(()) => Next::Done,
        Err(ApiError::RateLimited(wait)) => {
            tracing::warn!(?wait, "GitHub's rate limit is reached");
            // Waiting here holds back every other status too, as GitHub asks.
            tokio::time::sleep(wait).await;
            Next::Retry { delay: Duration::ZERO, error: ApiError::RateLimited(wait).to_string() }
        }
        Err(ApiError::Failed(error)) if task.attempts < MOST_ATTEMPTS => {
            Next::Retry { delay: back_off(task, LONGEST_PAUSE), error }
        }
        Err(error) => {
            tracing::error!(%error, repository = %publication.repository, sha = %publication.sha, "gave a status up");
            Next::Done
        }
    })
}

fn status(app: &App, publication: &Publication) -> Option<CommitStatus> {
    let text = publication.text.clone().unwrap_or_default();
    let (state, description) = match publication.state {
        State::Queued | State::Running => (StatusState::Pending, "Measuring base and head".to_owned()),
        State::AwaitingApproval => (StatusState::Pending, "Awaiting approval: a fork's code is not run".to_owned()),
        State::Cancelled => (StatusState::Error, format!("Not measured. {text}")),
        State::Done | State::Failed => match publication.gate? {
            Gate::Passed => (StatusState::Success, text),
            Gate::Regression | Gate::Failed => (StatusState::Failure, text),
            Gate::NotMeasured => (StatusState::Error, text),
        },
    };
    let page = if publication.is_newest {
        format!("pulls/{}", publication.pull_request)
    } else {
        format!("comparisons/{}", publication.comparison.0)
    };
    Some(CommitStatus {
        state,
        description,
        target_url: format!("{}/repos/{}/{page}", app.settings.public_url, publication.repository),
    })
}

fn severity(state: StatusState) -> u8 {
    match state {
        StatusState::Success => 0,
        StatusState::Pending => 1,
        StatusState::Error => 2,
        _ => 3,
    }
}

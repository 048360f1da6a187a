//! Whether a fork's head may run with no approval.

use photofinish_core::config::GitHubConfig;
use photofinish_core::model::RepoName;
use photofinish_github::{ApiError, RepositoryApi};
use photofinish_store::{Fork, PlanInput};

use crate::tasks::error::TaskError;
use crate::{App, github};

pub(crate) const RULE: &str = "the trust in its author and its pusher";

/// Both the author and whoever pushed must be trusted. Anyone who cannot be identified counts as untrusted.
pub(crate) async fn is_trusted(
    app: &App,
    input: &PlanInput,
    fork: &Fork,
    config: &GitHubConfig,
) -> Result<bool, TaskError> {
    let link = app.store.link(input.repository).await?;
    let api = github::api(app, &link).await?;
    let trusts = async |login: &str| match &api {
        _ if config.allows(login) => Ok(true),
        Some(api) => unless_open(api.can_write(login, None).await),
        None => Ok(false),
    };
    let Some(author) = &fork.author else { return Ok(false) };
    if !trusts(author).await? {
        return Ok(false);
    }
    let recorded = match &api {
        Some(api) => look_pusher_up(api, input, fork).await?,
        None => None,
    };
    let Some(pusher) = recorded.or(fork.pusher.clone()) else { return Ok(false) };
    Ok(pusher == *author || trusts(&pusher).await?)
}

/// Asks GitHub who pushed the head. With polling no event says so, and the author need not be the pusher.
async fn look_pusher_up(api: &RepositoryApi, input: &PlanInput, fork: &Fork) -> Result<Option<String>, ApiError> {
    match fork.repository.as_ref().and_then(|name| name.parse::<RepoName>().ok()).zip(fork.branch.as_ref()) {
        Some((name, branch)) => unless_open(api.pusher(name.as_str(), branch, input.head.as_str()).await),
        None => Ok(None),
    }
}

fn unless_open<T: Default>(answer: Result<T, ApiError>) -> Result<T, ApiError> {
    answer.or_else(|error| if error.leaves_question_open() { Err(error) } else { Ok(T::default()) })
}

//! Publishes a commit's present state on GitHub. It never replays an old one, so posts cannot be out of order.

use photofinish_store::{ComparisonId, Task};

use super::wording::{ROWS_SHOWN, Wording};
use crate::tasks::error::TaskError;
use crate::{App, github};

pub(crate) async fn publish(app: &App, id: ComparisonId, attempts: i32) -> Result<(), TaskError> {
    let publications = app.store.publications(id).await?;
    let Some(first) = publications.first() else { return Ok(()) };
    let (repository, sha) = (first.repository, first.sha.as_str());
    let link = app.store.link(repository).await?;
    let Some(api) = github::api(app, &link).await? else { return Ok(()) };
    let mut views = Vec::new();
    // A status cannot be deleted, so none is posted while the repository may turn out to have no config.
    for publication in publications.iter().filter(|one| api.app_id.is_some() || !one.may_have_no_config) {
        let view = app.store.excerpt(repository, publication.comparison, ROWS_SHOWN).await?;
        views.extend(view.map(|excerpt| (excerpt.view, &publication.config)));
    }
    if views.iter().any(|(view, _)| view.is_being_judged()) {
        return Err(TaskError::TooEarly);
    }
    let address = format!("{}/repos/{}", app.settings.public_url, link.name);
    let wordings = views.iter().map(|(view, config)| Wording { view, config, address: &address });
    // A check belongs to a commit, and two pull requests can share one. The worse verdict stands.
    let chosen =
        wordings.filter(|wording| api.app_id.is_some() || wording.status().is_some()).max_by_key(Wording::rank);
    let told = match (api.app_id, chosen) {
        (Some(app_id), Some(chosen)) => {
            api.set_check(app_id, sha, &chosen.check(app.settings.github.poll.is_none())).await
        }
        (_, chosen) => match chosen.and_then(|chosen| chosen.status()) {
            Some(status) => api.set_status(sha, &status).await,
            None => Ok(()),
        },
    };
    // The comment is updated even if the check failed to post, but only on the first few attempts.
    if told.is_ok() || attempts <= 3 {
        for number in publications.iter().filter_map(|publication| publication.pull_request) {
            app.store.enqueue(Task::FollowPullRequest(repository, number)).await?;
        }
    }
    Ok(told?)
}

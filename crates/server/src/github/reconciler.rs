//! Polls GitHub for what deliveries would have brought: after downtime, or always, where it cannot reach us.

use std::time::Duration;

use chrono::Utc;
use photofinish_github::models::{Comment, PullRequest};
use photofinish_github::{ApiError, RepositoryApi};
use photofinish_store::{KnownPullRequest, RepositoryId, RepositoryLink, StoreError, Task};

use super::changes;
use crate::tasks::error::TaskError;
use crate::{App, github};

/// With webhooks, this only catches what GitHub has failed to deliver.
const USUAL_PERIOD: Duration = Duration::from_secs(600);

/// Queues reconciliations periodically, for ever.
pub(crate) async fn reconcile_periodically(app: App) {
    let settings = &app.settings.github;
    let period = settings.poll.unwrap_or(USUAL_PERIOD);
    // At the start every repository is due. Later passes skip those that another server has just reconciled.
    let mut age = Duration::ZERO;
    loop {
        let pass = async {
            let has_app = github::credentials(&app).await?.is_some();
            if has_app {
                app.store.enqueue(Task::ListInstallations).await?;
            }
            if has_app || settings.token.is_some() {
                app.store.reconcile_soon(age, settings.poll.is_some()).await?;
            }
            Ok::<_, StoreError>(())
        };
        if let Err(error) = pass.await {
            tracing::warn!(%error, "cannot ask for a reconciliation");
        }
        age = period / 2;
        tokio::time::sleep(period).await;
    }
}

pub(crate) async fn list_installations(app: &App) -> Result<(), TaskError> {
    let Some(own) = github::credentials(app).await? else { return Ok(()) };
    let settings = &app.settings.github;
    let (mut kept, mut unread, mut failure) = (Vec::new(), Vec::new(), None);
    for installation in app.github.apps.installations(&own).await? {
        let Some(account) = installation.account.filter(|_| installation.suspended_at.is_none()) else { continue };
        let login = account.login.unwrap_or_default();
        if account.id != Some(own.owner.id)
            && !settings.other_owners.iter().any(|owner| owner.eq_ignore_ascii_case(&login))
        {
            tracing::warn!(login, "the App is installed on an account that PHOTOFINISH_GITHUB_OWNERS does not name");
            continue;
        }
        match app.github.apps.repositories(&own, installation.id).await {
            Ok(repositories) => {
                let identities =
                    repositories.iter().filter_map(|repository| changes::identity(&settings.addresses, repository));
                for mut identity in identities.filter(|identity| identity.id.is_some()) {
                    identity.clone_url.get_or_insert(format!("{}/{}.git", settings.addresses.web, identity.name));
                    kept.push(app.store.install(installation.id, &identity).await?);
                }
            }
            Err(error) => {
                unread.push(installation.id);
                failure = Some(error);
            }
        }
    }
    app.store.uninstall_all_but(&kept, &unread).await?;
    failure.map_or(Ok(()), |error| Err(error.into()))
}

pub(crate) async fn reconcile(app: &App, repository: RepositoryId) -> Result<(), TaskError> {
    let link = app.store.link(repository).await?;
    let Some(api) = github::api(app, &link).await? else { return Ok(()) };
    let Some(on_github) = if_permitted(api.repository().await)? else {
        if link.installation_id.is_some() {
            app.store.enqueue(Task::ListInstallations).await?;
        }
        return Ok(());
    };
    let Some(identity) = changes::identity(&app.settings.github.addresses, &on_github) else { return Ok(()) };
    if !app.store.refresh_identity(repository, &identity).await? {
        // The name now belongs to another repository.
        if link.installation_id.is_some() {
            app.store.enqueue(Task::ListInstallations).await?;
        }
        return Ok(());
    }
    let api = RepositoryApi { name: identity.name.to_string(), ..api };
    if let Some(open) = if_permitted(api.open_pull_requests().await)? {
        follow_what_differs(app, repository, &link, &open).await?;
    }
    if let Some(comments) = if_permitted(api.comments_since(link.comments_since).await)? {
        take_commands(app, repository, &link, &comments).await?;
    }
    if let Some(branch) = &on_github.default_branch
        && let Some(tip) = if_permitted(api.tip(branch).await)?.and_then(|tip| tip.parse().ok())
    {
        app.store.save_polled_tip(repository, branch, &tip).await?;
    }
    let asked_at = Utc::now();
    if let Some(queue) = if_permitted(api.merge_queue().await)? {
        let groups: Vec<_> = queue.iter().filter_map(changes::of_queue_reference).collect();
        app.store.save_polled_queue(repository, &groups, asked_at).await?;
    }
    Ok(())
}

/// Turns a refusal into `None`: a token may lack one permission and still serve for the other calls.
fn if_permitted<T>(answer: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match answer {
        Err(error @ (ApiError::Forbidden(_) | ApiError::Missing | ApiError::Refused(_))) => {
            tracing::debug!(%error, "a part of a reconciliation is left out");
            Ok(None)
        }
        answer => answer.map(Some),
    }
}

async fn follow_what_differs(
    app: &App,
    repository: RepositoryId,
    link: &RepositoryLink,
    open: &[PullRequest],
) -> Result<(), StoreError> {
    let numbers: Vec<i32> = open.iter().filter_map(|pull| pull.number).collect();
    let known = app.store.known_pull_requests(repository, &numbers).await?;
    let is_as_known = |pull: &PullRequest, known: &KnownPullRequest| {
        !known.closed && known.updated_at == pull.updated_at && known.head_sha == pull.head.sha
    };
    let differs = |pull: &&PullRequest| match pull.number.and_then(|number| known.get(&number)) {
        Some(known) => !is_as_known(pull, known),
        // A new installation must not queue years of forgotten pull requests.
        None => pull.updated_at.is_some_and(|time| time >= link.watched_since),
    };
    let closed = known.keys().copied().filter(|number| !numbers.contains(number));
    for number in open.iter().filter(differs).filter_map(|pull| pull.number).chain(closed).collect::<Vec<_>>() {
        app.store.enqueue(Task::FollowPullRequest(repository, number)).await?;
    }
    Ok(())
}

async fn take_commands(
    app: &App,
    repository: RepositoryId,
    link: &RepositoryLink,
    comments: &[Comment],
) -> Result<(), StoreError> {
    let Some(until) = comments.iter().filter_map(|comment| comment.created_at).max() else { return Ok(()) };
    // Others can edit a comment, so only an unedited one counts as its author's command.
    let unedited = comments.iter().filter(|comment| comment.created_at == comment.updated_at);
    let commands: Vec<_> = unedited
        .filter_map(|comment| changes::of_comment(comment.pull_request()?, comment, comment.created_at?))
        .filter(|command| command.given_at.timestamp() >= link.comments_since.timestamp())
        .collect();
    app.store.save_polled_commands(repository, &commands, until).await
}

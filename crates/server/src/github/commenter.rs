//! Rereads a pull request from GitHub, and keeps our one comment on it up to date.

use photofinish_core::config::Commenting;
use photofinish_github::{ApiError, COMMENT_MARKER, RepositoryApi};
use photofinish_store::{Excerpt, OwnComment, RepositoryId, RepositoryLink};
use sha2::{Digest, Sha256};

use super::changes;
use super::wording::{ROWS_SHOWN, Wording};
use crate::tasks::error::TaskError;
use crate::{App, github};

pub(crate) async fn follow(app: &App, repository: RepositoryId, number: i32) -> Result<(), TaskError> {
    let link = app.store.link(repository).await?;
    let Some(api) = github::api(app, &link).await? else { return Ok(()) };
    read_again(app, &api, (repository, &link), number).await?;
    let Some(own) = app.store.own_comment(repository, number).await? else { return Ok(()) };
    match update_comment(app, &api, (repository, number), own).await {
        // The token may be one that can only write statuses, so this is not retried.
        Err(TaskError::GitHub(error @ (ApiError::Forbidden(_) | ApiError::Missing))) => {
            tracing::warn!(%error, repository = link.name, number, "cannot comment; that needs write access to pull requests");
            Ok(())
        }
        renewed => renewed,
    }
}

/// Rereads the pull request, since deliveries can be late or lost. If GitHub refuses, the stored state stays.
pub(crate) async fn read_again(
    app: &App,
    api: &RepositoryApi,
    (repository, link): (RepositoryId, &RepositoryLink),
    number: i32,
) -> Result<(), TaskError> {
    if !link.is_followed && app.settings.github.poll.is_none() {
        return Ok(());
    }
    let revision = app.store.revision(repository, number).await?;
    match api.pull_request(number).await {
        Ok(pull) => match changes::of_pull_request(&pull, Some(number), link.github_id, &link.name) {
            Ok(change) => Ok(app.store.save_pull_request(repository, &change, revision).await?),
            Err(_) => Ok(()),
        },
        Err(error) if error.is_temporary() => Err(error.into()),
        Err(_) => Ok(()),
    }
}

async fn update_comment(
    app: &App,
    api: &RepositoryApi,
    (repository, number): (RepositoryId, i32),
    own: OwnComment,
) -> Result<(), TaskError> {
    let Some(Excerpt { view, .. }) = app.store.excerpt(repository, own.comparison, ROWS_SHOWN).await? else {
        return Ok(());
    };
    if view.is_being_judged() {
        return Err(TaskError::TooEarly);
    }
    let address = format!("{}/repos/{}", app.settings.public_url, api.name);
    let wording = Wording { view: &view, config: &own.config, address: &address };
    let text = wording.comment();
    let digest = Sha256::digest(&text);
    let start = |marker: &str| format!("{COMMENT_MARKER}{marker} -->");
    let marked = |marker: &str| format!("{}\n{text}", start(marker));

    if let Some(marker) = &own.marker {
        let id = match own.id {
            Some(_) if own.digest.as_deref() == Some(&digest[..]) => return Ok(()),
            Some(id) => Some(id),
            None if own.config.comment == Commenting::Never => return Ok(()),
            // The last attempt may have posted the comment and lost the reply, so it is looked for by its marker.
            None => (api.comments_on(number).await?.into_iter())
                .find(|comment| comment.body.as_ref().is_some_and(|body| body.starts_with(&start(marker))))
                .map(|comment| comment.id),
        };
        if let Some(id) = id {
            app.store.save_comment(repository, number, id, None).await?;
            match api.edit_comment(id, &marked(marker)).await {
                Ok(()) => return Ok(app.store.save_comment(repository, number, id, Some(&digest)).await?),
                // Someone deleted the comment. The listing rules out a 404 for a repository that we cannot see.
                Err(ApiError::Missing) if api.comments_on(number).await?.iter().all(|comment| comment.id != id) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
    if wording.deserves_a_comment() {
        // An unconfirmed post may still arrive, so its marker is kept for the next attempt to find.
        let marker = match own.marker.filter(|_| own.id.is_none()) {
            Some(marker) => marker,
            None => app.store.new_comment_marker(repository, number).await?,
        };
        let id = api.add_comment(number, &marked(&marker)).await?;
        app.store.save_comment(repository, number, id, Some(&digest)).await?;
    }
    Ok(())
}

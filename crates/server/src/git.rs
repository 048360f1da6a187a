//! Runs git for the server, away from the threads that answer requests.

use photofinish_git::{Cancel, CloneUrl, GitError, Mirror};
use photofinish_store::{RepositoryId, RepositoryLink};

use crate::tasks::error::TaskError;
use crate::{App, github};

/// Runs `question` on the mirror; dropping the future stops git. Errors may be public, so they omit the clone address.
/// A failure of the database stays one, so that no caller blames the repository for it.
pub(crate) async fn with_mirror<T: Send + 'static>(
    app: &App,
    repository: RepositoryId,
    question: impl FnOnce(&Mirror) -> Result<T, GitError> + Send + 'static,
) -> Result<T, TaskError> {
    let link = app.store.link(repository).await?;
    let url = github::clone_url(app, &link).await.map_err(|error| match error {
        TaskError::Store(_) => error,
        _ => GitError::Failed { action: "fetch".to_owned(), message: error.to_string() }.into(),
    })?;
    let url: CloneUrl = url.parse()?;
    let root = app.settings.mirrors.clone();
    let answer = in_the_background(move |cancel| {
        let answer = Mirror::open(&root, &link.cache_key, &url, cancel).and_then(|mirror| question(&mirror));
        answer.map_err(|error| url.conceal_in(error))
    });
    Ok(answer.await?)
}

pub(crate) async fn remove_mirrors(app: &App, link: RepositoryLink) -> Result<(), GitError> {
    let root = app.settings.mirrors.clone();
    in_the_background(move |cancel| Mirror::remove_all(&root, &link.cache_key, &link.clone_url.parse()?, cancel)).await
}

pub(crate) async fn in_the_background<T: Send + 'static>(
    work: impl FnOnce(&Cancel) -> Result<T, GitError> + Send + 'static,
) -> Result<T, GitError> {
    let cancel = Cancel::default();
    let _stop_git = cancel.raise_on_drop();
    tokio::task::spawn_blocking(move || work(&cancel)).await.unwrap_or(Err(GitError::Cancelled))
}

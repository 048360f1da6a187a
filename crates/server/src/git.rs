//! Runs git for the server, away from the threads that answer requests.

use photofinish_git::{Cancel, GitError, Mirror};
use photofinish_store::RepositoryId;

use crate::{App, github};

/// git is stopped if the future is dropped.
pub(crate) async fn consult<T: Send + 'static>(
    app: &App,
    repository: RepositoryId,
    question: impl FnOnce(&Mirror) -> Result<T, GitError> + Send + 'static,
) -> Result<T, GitError> {
    let url = (github::clone_url(app, repository).await)
        .map_err(|error| GitError::Failed { action: "fetch".to_owned(), message: error.to_string() })?;
    let cancel = Cancel::default();
    let _stop_git = cancel.raise_on_drop();
    let (root, url) = (app.settings.mirrors.clone(), url.parse()?);
    let answer = tokio::task::spawn_blocking(move || question(&Mirror::open(&root, &url, &cancel)?));
    answer.await.unwrap_or(Err(GitError::Cancelled))
}

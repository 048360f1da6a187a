//! Runs git for the server, away from the threads that answer requests.

use photofinish_git::{Cancel, GitError, Mirror};

use crate::App;

/// git is stopped if the future is dropped.
pub(crate) async fn consult<T: Send + 'static>(
    app: &App,
    clone_url: &str,
    question: impl FnOnce(&Mirror) -> Result<T, GitError> + Send + 'static,
) -> Result<T, GitError> {
    let cancel = Cancel::default();
    let _stop_git = cancel.raise_on_drop();
    let (root, url) = (app.settings.mirrors.clone(), clone_url.parse()?);
    let answer = tokio::task::spawn_blocking(move || question(&Mirror::open(&root, &url, &cancel)?));
    answer.await.unwrap_or(Err(GitError::Cancelled))
}

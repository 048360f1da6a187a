//! How a task fails, and when it is tried again.

use std::time::Duration;

use photofinish_git::GitError;
use photofinish_github::ApiError;
use photofinish_store::StoreError;

use crate::App;

#[derive(Debug, thiserror::Error)]
pub(crate) enum TaskError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    GitHub(#[from] ApiError),
    #[error(transparent)]
    Git(#[from] GitError),
    /// Publishing must wait: uploads are being judged, and nothing would correct a state that is posted now.
    #[error("uploads are being judged")]
    TooEarly,
}

/// The time limit on database calls in background loops, since a connection can die without an error.
pub(crate) const DATABASE_TIMEOUT: Duration = Duration::from_secs(60);

/// What a task's handler wants next.
pub(crate) enum Next {
    Done,
    Soon,
    /// Nothing is wrong, and it waits for something that will not wake it.
    After(Duration),
    Retry {
        delay: Duration,
        error: String,
    },
}

impl Next {
    /// Retries after a pause that doubles with each attempt, up to `longest`.
    pub fn back_off(app: &App, attempts: i32, longest: Duration, error: impl ToString) -> Self {
        Self::Retry { delay: app.store.timings.back_off(attempts).min(longest), error: error.to_string() }
    }
}

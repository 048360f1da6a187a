//! How a task fails, and when it is tried again.

use std::time::Duration;

use photofinish_git::GitError;
use photofinish_github::ApiError;
use photofinish_store::{StoreError, Task};

#[derive(Debug, thiserror::Error)]
pub(crate) enum TaskError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    GitHub(#[from] ApiError),
    #[error(transparent)]
    Git(#[from] GitError),
    /// Nothing would correct what is said now.
    #[error("uploads are being judged")]
    TooEarly,
}

/// A connection can die without a word.
pub(crate) const DATABASE_PATIENCE: Duration = Duration::from_secs(60);

/// What a task's handler wants next.
pub(crate) enum Next {
    Done,
    Soon,
    Retry { delay: Duration, error: String },
}

/// 2 s, 4 s, 8 s and so on, up to `longest`.
pub(crate) fn back_off(task: &Task, longest: Duration) -> Duration {
    Duration::from_secs(1 << task.attempts.clamp(0, 20)).min(longest)
}

//! How the engine fails.

use std::io;

/// An error that is neither commit's fault. A commit's own failures are recorded in the `Measurement`.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    Git(photofinish_git::GitError),
    #[error("cannot {doing}: {source}")]
    Io { doing: String, source: io::Error },
    #[error("{0}")]
    Unmeasurable(String),
    /// The restored cache may have caused this error, so the job must start again without it.
    #[error("{0}")]
    SuspectCache(String),
}

impl From<photofinish_git::GitError> for EngineError {
    fn from(error: photofinish_git::GitError) -> Self {
        match error {
            photofinish_git::GitError::Cancelled => Self::Cancelled,
            error => Self::Git(error),
        }
    }
}

pub(crate) fn io_error(doing: impl Into<String>) -> impl FnOnce(io::Error) -> EngineError {
    move |source| EngineError::Io { doing: doing.into(), source }
}

//! How the engine fails.

use std::io;

/// Trouble that is not the fault of either commit. What is their fault is in the [`Measurement`].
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
    /// What was kept from an earlier job may be to blame for this. The job must begin again without it.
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

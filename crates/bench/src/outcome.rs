//! What a benchmark's function may return.

use std::fmt::Display;

/// Why a benchmark has no result. Any error becomes one through `?`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Skipped(String),
    Failed(String),
}

impl<E: Display> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(format!("{error:#}"))
    }
}

/// Return this from a benchmark that cannot run here.
pub fn skip(reason: impl Into<String>) -> Result<(), Stop> {
    Err(Stop::Skipped(reason.into()))
}

/// Fails a benchmark whose result is wrong, however fast it was.
pub fn check(is_right: bool, what_is_wrong: &str) -> Result<(), Stop> {
    if is_right { Ok(()) } else { Err(Stop::Failed(format!("wrong result: {what_is_wrong}"))) }
}

/// What a benchmark's function may return: nothing, or a `Result`.
pub trait IntoOutcome {
    fn into_outcome(self) -> Result<(), Stop>;
}

impl IntoOutcome for () {
    fn into_outcome(self) -> Result<(), Stop> {
        Ok(())
    }
}

impl<E: Into<Stop>> IntoOutcome for Result<(), E> {
    fn into_outcome(self) -> Result<(), Stop> {
        self.map_err(Into::into)
    }
}

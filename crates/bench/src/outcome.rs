//! How a benchmark ends: with a result, skipped or failed.

use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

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

/// Turns a panic into a failure.
pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T, Stop>) -> Result<T, Stop> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(Stop::Failed(format!("panicked: {}", message.unwrap_or("no message"))))
    })
}

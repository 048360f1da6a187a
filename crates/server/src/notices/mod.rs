//! Tells of confirmed regressions on the default branch, and of recoveries from them.

pub(crate) mod composing;
pub(crate) mod on_github;
pub(crate) mod routes;
pub(crate) mod webhook;
mod wording;

//! Runners, their tokens and the queue.

pub(crate) mod new_runner;
mod page;
pub(crate) mod routes;
pub(crate) mod runner_api;
pub(crate) mod tokens;

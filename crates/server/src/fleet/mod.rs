//! Runners, their tokens and the queue.

mod page;
pub(crate) mod routes;
pub(crate) mod runner_api;
pub(crate) mod tokens;

//! The commands that talk to a server.

pub(crate) mod approve;
pub(crate) mod backfill;
pub(crate) mod connection;
pub(crate) mod history;
pub(crate) mod repositories;
pub(crate) mod runner;
pub(crate) mod runner_tokens;
pub(crate) mod tokens;
pub(crate) mod upload;

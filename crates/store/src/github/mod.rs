//! Deliveries, commands and polled state from GitHub, and what is to be published there.

pub(crate) mod command_queue;
pub(crate) mod commands;
pub(crate) mod deliveries;
pub(crate) mod identities;
pub(crate) mod inbox;
mod installations;
pub(crate) mod merge_groups;
pub(crate) mod outbox;
pub(crate) mod polling;
pub(crate) mod pull_requests;
pub(crate) mod pushes;

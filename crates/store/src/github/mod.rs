//! What GitHub has told us, and what there is to tell it.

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

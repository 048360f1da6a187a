//! The service from a delivery to a verdict, and in operation.

mod faults;
mod fleet;
mod heads;
pub(crate) mod namesakes;
mod operation;
mod queue;
mod requests;
mod shards;
mod startup;
mod story;
mod upgrades;
mod webhook;

//! Our side of GitHub: deliveries come in, and checks and comments go out.

mod changes;
mod client;
pub(crate) mod commands;
pub(crate) mod commenter;
pub(crate) mod inbox;
pub(crate) mod publisher;
pub(crate) mod reconciler;
pub(crate) mod setup;
pub(crate) mod trust;
pub(crate) mod webhook;
mod wording;

pub(crate) use client::*;

//! The commands that need no server.

pub(crate) mod cache;
pub(crate) mod calibrate;
pub(crate) mod changes;
pub(crate) mod compare;
pub(crate) mod init;
mod progress;
pub(crate) mod results;
mod sources;

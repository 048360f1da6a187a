//! The commands that need no server.

pub(crate) mod bisect;
pub(crate) mod cache;
pub(crate) mod calibrate;
pub(crate) mod changes;
pub(crate) mod compare;
pub(crate) mod init;
pub(crate) mod measuring;
mod progress;
pub(crate) mod report;
pub(crate) mod results;
mod sources;

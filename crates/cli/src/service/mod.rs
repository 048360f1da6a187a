//! The commands that run the service, or look after it.

pub(crate) mod backup;
mod database;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod serve;
mod upgrading;

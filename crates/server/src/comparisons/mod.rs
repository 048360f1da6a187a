//! Planning a comparison, showing it, and the commands on it.

mod chains;
pub(crate) mod commands;
mod on_request;
mod page;
pub(crate) mod planner;
pub(crate) mod profiles;
pub(crate) mod report;
pub(crate) mod requests;
mod results;
mod revisions;
pub(crate) mod routes;
pub(crate) mod rows;

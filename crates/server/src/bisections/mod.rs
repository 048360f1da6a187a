//! Bisects steps and regressions with the service's runners.

pub(crate) mod advancing;
pub(crate) mod budget;
pub(crate) mod routes;
pub(crate) mod starting;

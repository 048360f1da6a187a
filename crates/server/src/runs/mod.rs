//! The list of runs, and one run.

pub(crate) mod pages;
pub(crate) mod routes;

//! Refuses, before any work is done, requests that are too many or too large.

pub(crate) mod bodies;
pub(crate) mod rates;

//! Runs in the order of the default branch, and their trends and steps.

pub(crate) mod analyses;
mod health;
mod steps;
pub(crate) mod streams;
pub(crate) mod trends;

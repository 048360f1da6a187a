//! The history of the default branch.

pub(crate) mod default_branch;
mod history_chart;
pub(crate) mod indexer;
pub(crate) mod pages;
pub(crate) mod routes;
pub(crate) mod shields;
pub(crate) mod steps;
mod tie_down;
mod trend_analysis;

//! The history of the default branch.

mod history_chart;
pub(crate) mod indexer;
pub(crate) mod pages;
pub(crate) mod routes;
pub(crate) mod shields;
mod trend_analysis;

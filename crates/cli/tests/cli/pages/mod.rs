//! The pages, mostly in Chromium.

mod access;
mod actions;
pub(crate) mod bidi;
pub(crate) mod browser;
mod crawl;
mod dashboard;
mod figures;
mod live;
mod next_steps;
mod overview;
mod report;
mod steps;
mod trends;

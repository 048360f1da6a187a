//! The pages, mostly in Chromium.

mod access;
pub(crate) mod bidi;
pub(crate) mod browser;
mod dashboard;
mod figures;
mod report;

//! Result files, uploads and trends.

mod changes;
mod decisions;
mod results;
pub(crate) mod trends;
mod uploads;

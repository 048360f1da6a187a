//! Runs and their samples, from jobs and from uploads.

pub(crate) mod batches;
mod locks;
pub(crate) mod paired_uploads;
pub(crate) mod profiles;
mod retention;
mod run_lists;
pub(crate) mod runs;
mod samples;
mod series;
mod sizes;
pub(crate) mod upload_verdicts;
pub(crate) mod uploaded_runs;
pub(crate) mod uploads;

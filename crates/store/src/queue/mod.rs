//! Jobs, and the runners that lease them.

pub(crate) mod calibrations;
pub(crate) mod early_verdicts;
pub(crate) mod fleet;
pub(crate) mod job_logs;
pub(crate) mod jobs;
pub(crate) mod reports;
mod retries;
pub(crate) mod runners;
pub(crate) mod shards;

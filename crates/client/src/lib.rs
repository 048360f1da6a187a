//! The typed API client, and the runner that pulls jobs through it.

mod api;
mod calibrator;
mod job;
mod job_log;
mod performing;
mod readiness;
mod runner;

pub use api::{Client, ClientError};
pub use calibrator::CalibrationSettings;
pub use readiness::LEAST_FREE_BYTES;
pub use runner::Runner;

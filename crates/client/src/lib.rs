//! The typed API client, and the runner that pulls jobs through it.

mod api;
mod calibrator;
mod disk;
mod job;
mod job_log;
mod readiness;
mod runner;

pub use api::{Client, ClientError, is_loopback};
pub use calibrator::CalibrationSettings;
pub use disk::{LEAST_FREE_BYTES, free_bytes};
pub use runner::Runner;

//! The typed API client, and the runner that pulls jobs through it.

mod api;
mod calibrator;
mod confinement;
mod job;
mod job_log;
mod runner;

pub use api::{Client, ClientError, is_loopback};
pub use calibrator::CalibrationSettings;
pub use runner::Runner;

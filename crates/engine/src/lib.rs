//! Sets a suite up on two commits, and measures them in lockstep or in rounds. It knows no HTTP and no SQL, so
//! `photofinish compare` and a runner get the same result from it.

mod error;
mod harness;
mod job;
mod lockstep;
mod machine;
mod measure;
mod profile;
mod reach;
mod rounds;
mod scheduler;
mod workspace;

pub use error::EngineError;
pub use job::{Job, Observer};
pub use machine::cpu::testbed;
pub use machine::{calibration_workload, gpu};
pub use measure::calibration;
pub use photofinish_launcher::Cancel;
pub use workspace::directories::Workspace;
pub use workspace::{cache, kept};

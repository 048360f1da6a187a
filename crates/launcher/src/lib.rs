//! Starts every child process, with a clean environment. One that runs as a [`ProcessTree`] also has a process group
//! of its own, and cannot outlive the process that started it.

pub mod daemon;
mod environment;
mod output;
mod pipelines;
mod run;
mod tree;

pub use environment::{PASS_VARIABLE, command, passed_variables, shell};
pub use output::Output;
pub use pipelines::with_checked_pipelines;
pub use run::{Cancel, Ending, describe_exit, time, wait};
pub use tree::{ProcessTree, Supervisor};

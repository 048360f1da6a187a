//! A job's directories, the commands that run in them, and what is kept for the next job.

pub mod cache;
pub(crate) mod compilers;
pub(crate) mod directories;
pub(crate) mod generated;
pub mod kept;
pub(crate) mod limits;
pub(crate) mod overlay;
pub(crate) mod same_code;
pub(crate) mod setup;
pub(crate) mod spawn;
pub(crate) mod watchdog;

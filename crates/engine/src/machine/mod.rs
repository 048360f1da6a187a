//! What this machine has, and what its kernel says of a process.

pub mod calibration_workload;
pub(crate) mod cpu;
pub mod gpu;
pub(crate) mod opened;
pub(crate) mod page_cache;
pub(crate) mod procfs;

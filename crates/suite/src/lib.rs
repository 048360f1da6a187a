//! The built-in workloads. Set-up is never timed, inputs come from a fixed seed, and every case
//! checks its result outside the timing.

pub mod case;
pub mod cases_file;
pub mod compressors;
pub mod element;
pub mod indexing;
pub mod memory;
pub mod results;

//! The built-in workloads. Set-up is never timed, inputs come from a fixed seed, and every case
//! checks its result outside the timing.

pub mod case;
mod cases_file;
pub mod catalog;
pub mod compressors;
pub mod element;
mod gpu;
pub mod indexing;
pub mod memory;
mod names;
pub mod operators;
pub mod options;
pub mod output;
pub mod samplers;

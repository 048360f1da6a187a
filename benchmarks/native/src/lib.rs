//! Native work of a known size, for the verdict benchmark and the GPU check.
//!
//! Base and head run the same program on different cases files, so the true change is the ratio of
//! their repeats, and owes nothing to the compiler.

mod cases;
mod units;

pub use cases::{Case, read_cases, serve};
pub use units::{Routine, Unit};

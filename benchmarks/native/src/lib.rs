//! Native work of a known size, for the verdict benchmark and the GPU check.
//!
//! Base and head run the same program on different cases files, so the true change is the ratio of
//! their repeats, and owes nothing to the compiler.

// The verdict benchmark copies `cases` and `units` into packages whose library depends on flate2 alone.
mod cases;
mod suite;
mod units;

pub use cases::Case;
pub use suite::serve;
pub use units::{Routine, Unit};

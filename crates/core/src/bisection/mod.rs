//! Finds the commits that changed a benchmark. `docs/guides/bisect.md` describes the method.

mod change;
mod findings;
mod probe;
mod search;

pub use findings::{Finding, Findings, Part};
pub use probe::{Outcome, Probe, names_of};
pub use search::{Failure, Stop, search};

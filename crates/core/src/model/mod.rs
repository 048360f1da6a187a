//! What is measured, and the checked names of commits and repositories.

pub mod archive;
mod ids;
mod measurement;
mod metric;
mod progress;
pub mod results;
pub mod size;
pub mod units;

pub use ids::*;
pub use measurement::*;
pub use metric::*;
pub use progress::*;

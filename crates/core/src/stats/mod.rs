//! From samples to a verdict on one benchmark.

mod estimators;
pub mod evidence;
pub mod noise;
pub mod two_level;
pub mod verdict;

pub use estimators::*;

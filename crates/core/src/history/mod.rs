//! Trends, steps and drift along the default branch.

pub mod changes;
pub mod recent;
pub mod trend;

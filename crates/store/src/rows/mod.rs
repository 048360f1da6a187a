//! The rows of large comparisons, which are written and read in parts.

pub(crate) mod lists;
pub(crate) mod of_jobs;
pub(crate) mod regressions;
pub(crate) mod scanning;
pub(crate) mod sorter;
pub(crate) mod spool;

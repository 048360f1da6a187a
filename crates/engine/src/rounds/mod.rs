//! Measures with short runs of the harness, base and head in turns.

pub(crate) mod capture;
pub(crate) mod driver;
pub(crate) mod runner;
pub(crate) mod shell;
pub(crate) mod side;

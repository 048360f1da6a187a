//! Measures with both sides alive, taking single samples in turns. It needs the worker protocol.

mod alignment;
mod contention;
pub(crate) mod driver;
mod fallback;
mod few_pairs;
mod listing;
pub(crate) mod pair;
mod parameters;
mod processes;
pub(crate) mod profiles;
mod results;
mod run_pair;
pub(crate) mod runner;
pub(crate) mod side;
mod unreached;
pub(crate) mod worker;

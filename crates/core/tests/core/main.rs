#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod acknowledgements;
mod changes;
mod config;
mod display;
mod first_call;
mod gate;
mod gate_properties;
mod github;
mod matching;
mod phases;
mod runs;
mod trend;
mod two_level;
mod verdict;

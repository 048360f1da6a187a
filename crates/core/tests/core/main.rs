#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod changes;
mod config;
mod display;
mod gate;
mod github;
mod trend;
mod verdict;

//! Puts the real service under faults and under load. A trial panics if a promise is broken.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a trial fails by panicking")]

mod cable;
mod calls;
mod database;
pub mod faults;
pub mod full_disk;
pub mod load;
mod programs;
mod project;

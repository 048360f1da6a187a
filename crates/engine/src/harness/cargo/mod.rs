//! The harnesses whose programs `cargo bench` starts. `hooks/rustc-wrapper` has put our hook into them.

mod criterion;
mod divan;
pub(super) mod lock;
mod programs;
mod worker;

pub(super) use criterion::Criterion;
pub(super) use divan::Divan;

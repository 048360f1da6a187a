//! Rust benchmarks that Photofinish measures in lockstep, as a suite with `harness = "native"`.
//!
//! ```no_run
//! use photofinish_bench::{Suite, check};
//!
//! fn main() -> std::process::ExitCode {
//!     let mut suite = Suite::new();
//!     suite.add_each("sum", [100, 10_000], |bench, &length| {
//!         // Only the closure given to `iter` is timed.
//!         let numbers: Vec<u64> = (0..length).collect();
//!         let sum = bench.iter(|| std::hint::black_box(&numbers).iter().sum::<u64>());
//!         check(sum == length * (length - 1) / 2, "the sum is wrong")
//!     });
//!     suite.main()
//! }
//! ```
//!
//! Run by hand or by `cargo bench`, the same program times its benchmarks and prints the medians.

mod bencher;
mod benchmark;
mod clock;
#[cfg(feature = "cuda")]
pub mod cuda;
mod fingerprint;
mod local;
mod outcome;
mod printing;
mod scheduling;
mod suite;
mod worker;

pub use bencher::Bencher;
pub use benchmark::Benchmark;
pub use clock::Clock;
pub use local::{Measured, Sampling};
pub use outcome::{IntoOutcome, Stop, check, skip};
pub use photofinish_protocol::{Better, Metric, Variant};
pub use suite::Suite;
pub use worker::is_worker;

//! Rust benchmarks that Photofinish measures in lockstep, as a suite with `harness = "native"`.
//!
//! ```no_run
//! use photofinish_bench::Suite;
//!
//! fn main() -> std::process::ExitCode {
//!     let mut suite = Suite::new();
//!     for length in [100, 10_000] {
//!         suite.add(format!("sum/{length}"), move |bench| {
//!             // Only the closure given to `iter` is timed.
//!             let numbers: Vec<u64> = (0..length).collect();
//!             let sum = bench.iter(|| std::hint::black_box(&numbers).iter().sum::<u64>());
//!             assert_eq!(sum, length * (length - 1) / 2);
//!         });
//!     }
//!     suite.main()
//! }
//! ```
//!
//! Run by hand or by `cargo bench`, the same program times its benchmarks and prints the medians.

mod bencher;
mod clock;
mod local;
mod suite;
mod worker;

pub use bencher::{Bencher, IntoOutcome, Stop, skip};
pub use local::{Measured, Sampling};
pub use photofinish_protocol::{Better, Metric};
pub use suite::{Benchmark, Suite};
pub use worker::is_worker;

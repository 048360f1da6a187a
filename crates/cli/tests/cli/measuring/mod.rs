//! The engine, through `photofinish compare`.

mod calibration;
mod checkouts;
mod compare;
mod contention;
pub mod drivers;
mod few_pairs;
mod first_calls;
mod gpu;
mod kept;
mod lockstep;
mod metrics;
mod policy;
mod same_code;
mod steady;

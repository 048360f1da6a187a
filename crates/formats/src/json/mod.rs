//! The formats that are JSON, and what their readers share.

pub(crate) mod asv;
pub(crate) mod benchmarkdotnet;
pub(crate) mod bmf;
pub(crate) mod custom;
pub(crate) mod google_benchmark;
pub(crate) mod hyperfine;
pub(crate) mod jmh;
pub(crate) mod nvbench;
pub(crate) mod opperf;
pub(crate) mod own;
pub(crate) mod pytest_benchmark;
pub(crate) mod pytest_codspeed;
mod scan;
mod values;
pub(crate) mod vitest;

pub(crate) use scan::{Document, Outline, documents, first};
pub(crate) use values::{Entries, Number, numbers, parameters, plain_text};

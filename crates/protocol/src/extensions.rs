//! Further fields of the messages. They are types of their own, since programs build the messages field by field.

use serde::{Deserialize, Serialize};

use crate::FromEngine;

/// A capability: each benchmark runs in a child process, which connects to the socket once before it answers.
pub const RUNS_IN_CHILD: &str = "child";

/// Of `catalog`: the benchmarks' own time limits.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct CatalogTimeouts {
    pub benchmarks: Vec<Timeouts>,
}

/// They are in seconds, and replace the suite's.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct Timeouts {
    pub name: String,
    /// For any request but `start`.
    pub timeout: Option<f64>,
    pub set_up_timeout: Option<f64>,
}

/// Of `ready`: how the benchmark is to be measured.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct Terms {
    /// Set if it has no samples. Its result is then the [`Value`] of `finished`, in this unit.
    pub unit: Option<String>,
    /// Set if its set-up is repeated before each call: how long the first one took.
    pub set_up_ns: Option<u64>,
    /// Whether the engine may ask for calls that share one set-up.
    #[serde(default)]
    pub may_keep_set_up: bool,
}

/// Of `finished`: the result of a benchmark that has a [unit](Terms::unit).
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct Value {
    pub value: Option<f64>,
}

/// A request, as the engine writes it.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Request<'a> {
    #[serde(flatten)]
    pub message: &'a FromEngine,
    /// The calls are to use the set-up as the last one left it. Only where the worker [allows](Terms::may_keep_set_up).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keep_set_up: bool,
}

impl<'a> Request<'a> {
    pub fn new(message: &'a FromEngine, keep_set_up: bool) -> Self {
        Self { message, keep_set_up }
    }
}

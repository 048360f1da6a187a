//! The messages between the engine and a benchmark worker: one JSON object a line, over the Unix
//! socket named in [`SOCKET_VARIABLE`]. `docs/reference/worker-protocol.md` is the specification.
//!
//! Base and head may link versions of this crate that are years apart. So fields are only ever
//! added, with defaults, and both ends ignore fields that they do not know.

pub mod extensions;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub const VERSION: u32 = 1;
pub const SOCKET_VARIABLE: &str = "PHOTOFINISH_WORKER_SOCKET";
/// The longest line that the engine reads.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// A capability: the worker answers [`FromEngine::Trim`].
pub const CAN_TRIM: &str = "trim";
/// A capability: both sides may be answering a request at the same time.
pub const CAN_OVERLAP: &str = "overlap";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromEngine {
    /// Set a benchmark up. `next` is the one that will follow, so shared set-up can be kept.
    Start {
        name: String,
        next: Option<String>,
    },
    /// Time `batch` calls in a row.
    Sample {
        batch: u64,
    },
    /// Give freed memory back to the system, so that the next call's peak can be seen.
    Trim,
    /// Check the result and tear down.
    Finish,
    Exit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromWorker {
    Hello {
        version: u32,
        /// Optional features. The engine uses none that the worker does not name.
        #[serde(default)]
        capabilities: Vec<String>,
    },
    Catalog(Catalog),
    Ready(Ready),
    Sample(Sample),
    Trimmed,
    Finished {
        #[serde(default)]
        metrics: Vec<Metric>,
        /// The bytes that one call processes, for a benchmark that did not know them in time for [`Ready`].
        #[serde(default)]
        bytes: Option<u64>,
        /// As in [`Catalog`], for code that the benchmark itself has imported.
        #[serde(default)]
        origins: Vec<String>,
    },
    /// Ends the current benchmark, in place of any reply.
    Skipped {
        #[serde(default)]
        reason: String,
    },
    /// Ends the current benchmark, in place of any reply.
    Failed {
        reason: String,
        #[serde(default)]
        details: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub benchmarks: Vec<Benchmark>,
    /// Third-party packages and their versions.
    #[serde(default)]
    pub packages: BTreeMap<String, String>,
    #[serde(default)]
    pub unavailable: Vec<Unavailable>,
    /// Local paths from which the code in use was installed or loaded. They reveal base and head running the same copy.
    #[serde(default)]
    pub origins: Vec<String>,
}

/// A further field of the `catalog` message. It is apart from [`Catalog`], since programs build that field by field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Functions {
    /// The source text of the benchmarks' own functions, by their fingerprints.
    #[serde(default)]
    pub functions: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Benchmark {
    pub name: String,
    #[serde(default)]
    pub file: Option<String>,
    #[serde(default)]
    pub variant: Option<Variant>,
    /// Changes when the benchmark's own function does, but not with its name.
    #[serde(default)]
    pub fingerprint: Option<String>,
    /// The absolute path of the benchmark's file. It can be copied into base's checkout, to run a new benchmark there.
    #[serde(default)]
    pub source: Option<String>,
    /// A digest of its parameters' values, which is the same in every process that has those values.
    #[serde(default)]
    pub parameters: Option<String>,
}

/// Benchmarks of one group do the same work in different ways. The first listed is the reference.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    pub group: String,
    pub label: String,
}

/// A group whose benchmarks could not even be listed, such as a module that does not import.
/// Without this record they would look removed, which passes the gate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unavailable {
    /// What the names in the group start with.
    pub prefix: String,
    /// False if the group was skipped on purpose.
    pub failed: bool,
    pub reason: String,
    #[serde(default)]
    pub details: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ready {
    /// The most calls that one sample may hold.
    #[serde(default)]
    pub max_batch: Option<u64>,
    /// The most samples that the engine may ask for, warm-up included. If it is set, each has `max_batch` calls.
    #[serde(default)]
    pub max_samples: Option<u32>,
    /// The bytes that one call processes, from which the engine derives `throughput`.
    #[serde(default)]
    pub bytes: Option<u64>,
}

/// The times of one batch, summed over its calls.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub wall_ns: u64,
    /// CPU time of the whole process.
    #[serde(default)]
    pub cpu_ns: Option<u64>,
    /// CPU time of the process's main thread.
    #[serde(default)]
    pub thread_cpu_ns: Option<u64>,
    /// Left out unless `wall_ns` is the host's wall time, of work that runs on the CPU.
    #[serde(default)]
    pub scheduling: Option<Scheduling>,
}

/// The kernel's scheduler statistics for the process during a sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scheduling {
    /// The time that threads ran, and that they waited for a core, summed over the threads watched.
    pub run_ns: u64,
    pub wait_ns: u64,
    /// How often any thread gave up its core: to sleep, or to wait for I/O or another thread.
    pub sleeps: u64,
}

/// A further figure of a benchmark, such as a compression ratio.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    pub name: String,
    #[serde(default)]
    pub unit: String,
    pub better: Better,
    pub value: f64,
    /// If true, a change for the worse is a regression. Otherwise the figure is only shown.
    #[serde(default)]
    pub gated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Better {
    Lower,
    Higher,
}

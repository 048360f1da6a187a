//! Further fields of the messages. They are types of their own, since programs build the messages field by field.

use serde::{Deserialize, Serialize};

/// A capability: each benchmark runs in a child process, which connects to the socket once before it answers.
pub const RUNS_IN_CHILD: &str = "child";

/// A capability: the worker samples its own stacks when [asked](RequestFlags::profile). Others are sampled from outside.
pub const PROFILES_ITSELF: &str = "profile";

/// Of `catalog`.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct CatalogDetails {
    pub benchmarks: Vec<Timeouts>,
    /// The modules that were not even listed, since the filter does not point to them.
    #[serde(default)]
    pub left_out: Vec<String>,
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

/// Of `sample`.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct Outside {
    /// The time of untimed work that is done once for a batch, whatever its size.
    #[serde(default)]
    pub outside_ns: u64,
}

/// Of `sample`: the answer to [`SetUpFlags::check_set_up`].
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct SetUpCheck {
    #[serde(default)]
    pub left_set_up_unchanged: bool,
}

/// Of any request, to a worker that [allows](Terms::may_keep_set_up) them.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct SetUpFlags {
    /// The calls are to use the set-up as the last one left it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keep_set_up: bool,
    /// The worker is to say whether the call changes what was set up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub check_set_up: bool,
}

/// Of any request.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RequestFlags {
    #[serde(flatten)]
    pub set_up: SetUpFlags,
    /// The calls are being profiled, so the reply is to have the fields of [`Profiled`].
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub profile: bool,
}

/// Of `sample`: the answer to [`RequestFlags::profile`].
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct Profiled {
    /// From a worker that [profiles itself](PROFILES_ITSELF).
    pub profile: Option<SampledStacks>,
    /// From any other: `CLOCK_MONOTONIC` at the end of the timed calls.
    pub ended_at_ns: Option<u64>,
    /// In its place, where untimed work lies between the calls: each start and stop of the timer, in order.
    #[serde(default)]
    pub timed_spans: Vec<[u64; 2]>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct SampledStacks {
    /// The usual time between two samples.
    pub interval_ns: u64,
    pub frames: Vec<SampledFrame>,
    pub stacks: Vec<SampledStack>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct SampledFrame {
    /// The function's qualified name.
    pub name: String,
    /// An absolute path.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub last_line: Option<u32>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct SampledStack {
    /// Places in the list of frames, outermost first.
    pub frames: Vec<usize>,
    /// The line at which the innermost stood.
    pub line: Option<u32>,
    /// The wall time that was spent in it.
    pub ns: u64,
}

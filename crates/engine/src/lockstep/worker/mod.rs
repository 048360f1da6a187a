//! What answers the engine's requests for one side, during one pair.

pub(crate) mod connection;
pub(crate) mod protocol;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::Duration;

pub(crate) use connection::{Fault, ReplyDeadline};
use photofinish_core::model::Problem;
use photofinish_core::planning::SuitePlan;
use photofinish_core::text;
use photofinish_protocol::extensions::{RequestFlags, Timeouts};
use photofinish_protocol::{Catalog, FromEngine, FromWorker};
use serde::de::DeserializeOwned;

/// It is a process that speaks the worker protocol, or it stands for a hooked harness, whose processes it starts.
pub(crate) trait Worker {
    /// Waits for its list of benchmarks. A hooked harness has been listed beforehand, and gives none.
    fn handshake(&mut self, _plan: &SuitePlan) -> Result<Greeting, Fault> {
        Ok(Greeting::default())
    }

    fn can(&self, capability: &str) -> bool;

    fn timeouts(&self, _name: &str) -> Timeouts {
        Timeouts::default()
    }

    /// The process that connected last, which may be a descendant of the one that was started.
    fn pid(&self) -> Option<i32>;

    /// The process that runs the current benchmark, as of the last reply.
    fn benchmark_process(&self) -> Option<i32> {
        self.pid()
    }

    /// The programs and libraries that its processes have mapped.
    fn mapped_code(&self) -> Vec<PathBuf>;

    /// Lets the worker run. [`reply`](Self::reply) must follow, unless it is told to exit.
    fn request(&mut self, message: &FromEngine, flags: RequestFlags);

    fn replies_within(&mut self, time: Duration) -> bool;

    /// Waits for the reply, then stops the worker so that its background threads cannot slow the other side.
    fn reply(&mut self, limit: ReplyDeadline) -> Result<FromWorker, Fault>;

    /// The last reply's JSON, with any [extensions](photofinish_protocol::extensions).
    fn last_reply(&self) -> &[u8];

    /// Whether a benchmark's first sample is the first call in its process.
    fn times_first_call(&self) -> bool {
        true
    }

    /// What has become known of the benchmark that has just finished.
    fn conclusion(&mut self) -> Conclusion {
        Conclusion::default()
    }

    /// Waits a while for the worker to exit. Returns false if `run` went on to start a second worker.
    fn exits_alone(&mut self) -> bool;

    /// Kills the worker, and keeps the end of what it printed.
    fn into_problem(self: Box<Self>, message: String) -> Problem;
}

impl dyn Worker + '_ {
    pub fn further_fields<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        connection::parse(self.last_reply())
    }
}

#[derive(Default)]
pub(crate) struct Greeting {
    pub catalog: Catalog,
    /// The text of the benchmarks' own functions, by their fingerprints.
    pub functions: HashMap<String, String>,
    /// The modules that the catalog leaves out.
    pub left_out: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Conclusion {
    pub times: Times,
    pub parameters: BTreeMap<String, String>,
}

/// What a harness's results, which come only at its end, say of the samples.
#[derive(Default)]
pub(crate) enum Times {
    #[default]
    AsSampled,
    /// Each sample had another number of calls than was asked for, so its time is to be multiplied by this.
    Scaled(f64),
    /// The benchmark has a clock of its own. These are its nanoseconds a call, up to the last sample.
    Replaced(Vec<f64>),
    /// The number of calls changed between the samples.
    Unusable,
}

pub(crate) fn out_of_turn(message: &FromWorker) -> String {
    let message = serde_json::to_string(message).unwrap_or_default();
    format!("it sent a message out of turn: {}", text::shorten(&message, 100))
}

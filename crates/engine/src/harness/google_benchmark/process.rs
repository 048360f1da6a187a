//! One process of a case, and what its runs and its own results show once it has ended.

use std::path::PathBuf;
use std::process::ExitStatus;

use photofinish_core::model::TIME;
use photofinish_core::model::results::{Benchmark, Status};
use photofinish_formats::Options;
use photofinish_protocol::FromWorker;

use super::case::{Case, Clock};
use super::cost::{self, Cost, Run};
use crate::harness::hooked;
use crate::lockstep::worker::connection::Connection;
use crate::lockstep::worker::{Fault, Times};
use crate::rounds::shell::Shell;

/// The engine warms up on at least this many samples, so these may still be the library's trials.
const WARM_UPS: usize = 1;

const NOT_PRELOADED: &str = "its program does not use the preloaded clock, as when it is linked fully statically";
const DISAGREES: &str =
    "its results do not match the preloaded clock, as when it reads a CPU clock itself or reports only aggregates";

pub(super) struct Process {
    pub connection: Connection,
    pub results: PathBuf,
    pub batch: u64,
    pub runs: Vec<Run>,
    /// How many of the first runs were the library's trials, and no samples.
    pub skipped: usize,
}

/// Why a request gets no ordinary reply.
pub(super) enum Stop {
    Fault(Fault),
    /// The case has failed, or skipped itself.
    Ended(FromWorker),
}

impl<E: Into<Fault>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Fault(error.into())
    }
}

pub(super) fn needs_rounds(reason: &str) -> Stop {
    Stop::Fault(Fault::NeedsRounds(reason.to_owned()))
}

impl Process {
    /// Reads the results of a process that has ended, and checks its runs against them.
    pub fn conclude(&self, shell: &Shell<'_>, case: &Case, status: ExitStatus) -> Result<(Cost, Benchmark), Stop> {
        let read = shell.read_results(&self.results, "its results", Options::default());
        let results = read.map(|parsed| parsed.results.benchmarks.into_iter().next());
        match results {
            Ok(Some(Benchmark { status: Status::Failed, reason, .. })) => Err(Stop::Ended(FromWorker::Failed {
                reason: reason.unwrap_or_else(|| "it failed".to_owned()),
                details: String::new(),
            })),
            _ if !status.success() => Err(Fault::Exited(status).into()),
            Ok(Some(Benchmark { status: Status::Skipped, reason, .. })) => {
                Err(Stop::Ended(FromWorker::Skipped { reason: reason.unwrap_or_else(|| "skipped".to_owned()) }))
            }
            Ok(Some(_)) if self.runs.is_empty() => Err(needs_rounds(NOT_PRELOADED)),
            Ok(Some(results)) => match Cost::of(case, &self.runs, &results, self.batch) {
                Some(cost) => Ok((cost, results)),
                None => Err(needs_rounds(DISAGREES)),
            },
            Ok(None) => Err(hooked::unlisted().into()),
            Err(error) => Err(Fault::Lost(error.to_string()).into()),
        }
    }

    /// How many runs were no repetitions, by the results that [`conclude`](Self::conclude) has checked.
    pub fn trials(&self, results: &Benchmark) -> usize {
        self.runs.len() - cost::repetitions(results, TIME).len()
    }

    /// How the results correct the samples, which the engine took among the first `sampled` runs.
    pub fn times(&self, sampled: usize, clock: Clock, cost: Cost, results: &Benchmark) -> Times {
        let trials = self.trials(results);
        match sampled.checked_sub(trials).filter(|_| trials <= self.skipped + WARM_UPS) {
            Some(sampled) if clock == Clock::Manual => {
                Times::Replaced(cost::repetitions(results, TIME)[..sampled].to_vec())
            }
            Some(_) => Times::Scaled(self.batch as f64 / cost.calls),
            None => Times::Unusable,
        }
    }
}

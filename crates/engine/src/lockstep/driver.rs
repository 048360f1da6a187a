//! What a harness must do to be measured in lockstep.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::process::Command;

use photofinish_core::model::Side;

use crate::Job;

/// What a worker is started for. It may leave the other benchmarks out of its catalog.
#[derive(Clone, Copy)]
pub(crate) enum Needed<'a> {
    /// All that the filter selects.
    Listing,
    /// The benchmarks in these files, as an earlier catalog has named them.
    Files(&'a BTreeSet<&'a str>),
}

pub(crate) trait LockstepDriver {
    /// The command that starts a worker, from the suite's `run`.
    fn command(&self, job: Job<'_>, side: Side, run: &str, needed: Needed<'_>) -> io::Result<Command>;

    /// What to check when `run` succeeds without ever connecting.
    fn advice(&self) -> &'static str;

    /// Whether its workers can say [what a benchmark reaches](crate::reach).
    fn reports_reach(&self) -> bool {
        false
    }

    /// Third-party versions that the worker itself cannot report.
    fn packages(&self, _checkout: &Path) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}

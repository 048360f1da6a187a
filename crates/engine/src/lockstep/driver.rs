//! What a harness must do to be measured in lockstep.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use photofinish_core::model::Side;
use photofinish_core::planning::Commands;

use super::worker::Worker;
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
    /// Starts a worker, from the suite's `run`.
    fn start<'a>(
        &self,
        job: Job<'a>,
        side: Side,
        commands: &'a Commands,
        needed: Needed<'_>,
    ) -> io::Result<Box<dyn Worker + 'a>>;

    /// Whether its workers can say [what a benchmark reaches](crate::reach).
    fn reports_reach(&self) -> bool {
        false
    }

    /// Third-party versions that the worker itself cannot report.
    fn packages(&self, _checkout: &Path) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}

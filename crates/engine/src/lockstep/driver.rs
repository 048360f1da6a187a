//! What a harness must do to be measured in lockstep.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::process::Command;

use photofinish_core::model::Side;

use crate::Job;

pub(crate) trait LockstepDriver {
    /// The command that starts a worker, from the suite's `run`.
    fn command(&self, job: Job<'_>, side: Side, run: &str) -> io::Result<Command>;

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

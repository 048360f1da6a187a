//! How each harness is turned into a worker. A new one is a file here, and a line in [`driver`].

mod native;
mod pytest;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::process::Command;

use photofinish_core::config::Harness;
use photofinish_core::measurement::Side;

use crate::Job;

pub(crate) trait Driver {
    /// The command that starts a worker, from the suite's `run`.
    fn command(&self, job: Job<'_>, side: Side, run: &str) -> io::Result<Command>;

    /// What to check when `run` succeeds without ever connecting.
    fn advice(&self) -> &'static str;

    /// Third-party versions that the worker itself cannot report.
    fn packages(&self, _checkout: &Path) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}

pub(crate) fn driver(harness: Harness) -> &'static dyn Driver {
    match harness {
        Harness::Pytest => &pytest::Pytest,
        // The others go in rounds, and never come here.
        _ => &native::Native,
    }
}

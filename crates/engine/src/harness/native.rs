//! Drives a program that speaks the worker protocol itself, as those built on `photofinish-bench` do.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::process::Command;

use photofinish_core::model::Side;

use super::cargo_lock;
use crate::Job;
use crate::lockstep::driver::{LockstepDriver, Needed};

pub(super) struct Native;

impl LockstepDriver for Native {
    fn command(&self, job: Job<'_>, side: Side, run: &str, _: Needed<'_>) -> io::Result<Command> {
        Ok(job.shell(side, run))
    }

    fn advice(&self) -> &'static str {
        "`run` must start a program built on photofinish-bench; under cargo, its target needs `harness = false`"
    }

    fn packages(&self, checkout: &Path) -> BTreeMap<String, String> {
        cargo_lock::packages(checkout)
    }
}

//! A program that speaks the worker protocol itself, as those built on `photofinish-bench` do.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::process::Command;

use photofinish_core::measurement::Side;

use super::Driver;
use crate::{Job, cargo_lock};

pub(super) struct Native;

impl Driver for Native {
    fn command(&self, job: Job<'_>, side: Side, run: &str) -> io::Result<Command> {
        Ok(job.shell(side, run))
    }

    fn advice(&self) -> &'static str {
        "`run` must start a program built on photofinish-bench; under cargo, its target needs `harness = false`"
    }

    fn packages(&self, checkout: &Path) -> BTreeMap<String, String> {
        cargo_lock::packages(checkout)
    }
}

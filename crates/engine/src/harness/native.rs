//! Drives a program that speaks the worker protocol itself, as those built on `photofinish-bench` do.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use photofinish_core::model::Side;
use photofinish_core::planning::Commands;

use super::cargo;
use crate::Job;
use crate::lockstep::driver::{LockstepDriver, Needed};
use crate::lockstep::worker::{Worker, protocol};

const ADVICE: &str =
    "`run` must start a program built on photofinish-bench; under cargo, its target needs `harness = false`";

pub(super) struct Native;

impl LockstepDriver for Native {
    fn start<'a>(
        &self,
        job: Job<'a>,
        side: Side,
        commands: &'a Commands,
        _: Needed<'_>,
    ) -> io::Result<Box<dyn Worker + 'a>> {
        protocol::spawn(job, side, job.shell(side, commands.run.as_str()), ADVICE)
    }

    fn packages(&self, checkout: &Path) -> BTreeMap<String, String> {
        cargo::lock::packages(checkout)
    }
}

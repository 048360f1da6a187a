//! Drives pytest, with our worker as a plugin.

use std::io;

use photofinish_core::model::Side;
use photofinish_core::planning::Commands;

use super::python::{self, PACKAGE};
use crate::Job;
use crate::lockstep::driver::{LockstepDriver, Needed};
use crate::lockstep::worker::{Worker, protocol};

const ADDED_OPTIONS: &str = "PYTEST_ADDOPTS";

const ADVICE: &str =
    "`run` must start pytest, and a wrapper such as tox must pass on PYTEST_PLUGINS, PYTHONPATH and PHOTOFINISH_*";

pub(super) struct Pytest;

impl LockstepDriver for Pytest {
    fn start<'a>(
        &self,
        job: Job<'a>,
        side: Side,
        commands: &'a Commands,
        _: Needed<'_>,
    ) -> io::Result<Box<dyn Worker + 'a>> {
        let mut command = python::command(job, side, commands.run.as_str())?;
        let options = serde_json::json!({"variants": job.plan.variants, "extra_info": job.plan.extra_info});
        command.env("PHOTOFINISH_PYTEST_OPTIONS", options.to_string());
        command.env("PYTEST_PLUGINS", format!("{PACKAGE}.pytest"));
        // Only `-p` loads a plugin before those that the project itself installs.
        let own = command.get_envs().find_map(|(name, value)| value.filter(|_| name == ADDED_OPTIONS));
        let recorder = if python::is_watched(job, side) { format!("-p {PACKAGE}.reach ") } else { String::new() };
        let options = format!("{recorder}-p {PACKAGE}.pytest_early {}", own.unwrap_or_default().display());
        command.env(ADDED_OPTIONS, options);
        protocol::spawn(job, side, command, ADVICE)
    }

    fn reports_reach(&self) -> bool {
        true
    }
}

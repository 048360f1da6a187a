//! Drives pytest, with our plugin loaded from outside the project's environment.

use std::process::Command;
use std::{fs, io};

use photofinish_core::model::Side;

use crate::Job;
use crate::lockstep::driver::LockstepDriver;
use crate::reach::watch;

const PACKAGE: &str = "photofinish_pytest";
const ADDED_OPTIONS: &str = "PYTEST_ADDOPTS";
const EARLY_PACKAGE: &str = "photofinish_early";
const REACH_PACKAGE: &str = "photofinish_reach";

macro_rules! embed {
    ($package:literal: $($file:literal),*) => {
        [$((concat!($package, "/", $file), include_str!(concat!("../../python/", $package, "/", $file)))),*]
    };
}

const EARLY: &[(&str, &str)] = &embed!("photofinish_early": "__init__.py");
const REACH: &[(&str, &str)] =
    &embed!("photofinish_reach": "__init__.py", "changes.py", "probes.py", "reads.py", "recorder.py");
#[rustfmt::skip]
const PLUGIN: &[(&str, &str)] = &embed!("photofinish_pytest":
    "__init__.py", "channel.py", "counting.py", "deselection.py", "fields.py", "fingerprint.py", "fixture.py",
    "options.py", "packages.py", "parameters.py", "plugin.py", "replaced_plugins.py", "selection.py", "stats.py",
    "timing/__init__.py", "timing/clocks.py", "timing/collector.py", "timing/cuda.py", "timing/jax.py", "timing/lazy.py",
    "timing/memory.py", "timing/scheduling.py", "timing/stopwatch.py", "timing/turns.py", "whole_test.py"
);

pub(super) struct Pytest;

impl LockstepDriver for Pytest {
    fn command(&self, job: Job<'_>, side: Side, run: &str) -> io::Result<Command> {
        let workspace = job.workspace;
        if !workspace.support().join(PACKAGE).exists() {
            for (name, source) in PLUGIN.iter().chain(EARLY).chain(REACH) {
                let path = workspace.support().join(name);
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::write(path, source)?;
            }
            [PACKAGE, EARLY_PACKAGE, REACH_PACKAGE]
                .iter()
                .try_for_each(|name| workspace.chown_to_job(&workspace.support().join(name)))?;
        }
        // `PYTHONPATH=src pytest` is common, and would lose the plugin.
        let run = run.replace("PYTHONPATH=", "PYTHONPATH=${PHOTOFINISH_PLUGIN_PATH}:");
        let mut command = job.shell(side, &run);
        let options = serde_json::json!({"variants": job.plan.variants, "extra_info": job.plan.extra_info});
        command.env("PHOTOFINISH_PYTEST_OPTIONS", options.to_string());
        command.env("PYTEST_PLUGINS", PACKAGE);
        let support = workspace.path_in_sandbox(side, &workspace.support());
        command.env("PYTHONPATH", &support).env("PHOTOFINISH_PLUGIN_PATH", &support);
        // Only `-p` loads a plugin before those that the project itself installs.
        let own = command.get_envs().find_map(|(name, value)| value.filter(|_| name == ADDED_OPTIONS));
        let mut options = format!("-p {EARLY_PACKAGE} {}", own.unwrap_or_default().display());
        let request = watch::request_path(workspace, side);
        if request.exists() {
            options = format!("-p {REACH_PACKAGE} {options}");
            command.env("PHOTOFINISH_REACH", workspace.path_in_sandbox(side, &request));
        }
        command.env(ADDED_OPTIONS, options);
        Ok(command)
    }

    fn reports_reach(&self) -> bool {
        true
    }

    fn advice(&self) -> &'static str {
        "`run` must start pytest, and a wrapper such as tox must pass on PYTEST_PLUGINS, PYTHONPATH and PHOTOFINISH_*"
    }
}

//! Drives pytest, with our plugin loaded from outside the project's environment.

use std::process::Command;
use std::{fs, io};

use photofinish_core::model::Side;

use crate::Job;
use crate::lockstep::driver::LockstepDriver;

const PACKAGE: &str = "photofinish_pytest";

macro_rules! embed {
    ($($file:literal),*) => {
        [$(($file, include_str!(concat!("../../python/photofinish_pytest/", $file)))),*]
    };
}

#[rustfmt::skip]
const PLUGIN: &[(&str, &str)] = &embed!(
    "__init__.py", "channel.py", "counting.py", "deselection.py", "fields.py", "fingerprint.py", "fixture.py",
    "options.py", "packages.py", "parameters.py", "plugin.py", "replaced_plugins.py", "selection.py", "stats.py",
    "timing/__init__.py", "timing/clocks.py", "timing/cuda.py", "timing/jax.py", "timing/lazy.py", "timing/memory.py",
    "timing/scheduling.py", "timing/stopwatch.py", "timing/turns.py", "whole_test.py"
);

pub(super) struct Pytest;

impl LockstepDriver for Pytest {
    fn command(&self, job: Job<'_>, side: Side, run: &str) -> io::Result<Command> {
        let workspace = job.workspace;
        let directory = workspace.support().join(PACKAGE);
        if !directory.exists() {
            fs::create_dir_all(directory.join("timing"))?;
            for (name, source) in PLUGIN {
                fs::write(directory.join(name), source)?;
            }
            workspace.chown_to_job(&directory)?;
        }
        // `PYTHONPATH=src pytest` is common, and would lose the plugin.
        let run = run.replace("PYTHONPATH=", "PYTHONPATH=${PHOTOFINISH_PLUGIN_PATH}:");
        let mut command = job.shell(side, &run);
        let options = serde_json::json!({"variants": job.plan.variants, "extra_info": job.plan.extra_info});
        command.env("PHOTOFINISH_PYTEST_OPTIONS", options.to_string());
        command.env("PYTEST_PLUGINS", PACKAGE);
        let support = workspace.path_in_sandbox(side, &workspace.support());
        command.env("PYTHONPATH", &support).env("PHOTOFINISH_PLUGIN_PATH", &support);
        Ok(command)
    }

    fn advice(&self) -> &'static str {
        "`run` must start pytest, and a wrapper such as tox must pass on PYTEST_PLUGINS, PYTHONPATH and PHOTOFINISH_*"
    }
}

//! The worker for Python suites, which is loaded from outside the project's environment.

use std::process::Command;
use std::{fs, io};

use photofinish_core::model::Side;

use crate::Job;
use crate::reach::watch;

pub(super) const PACKAGE: &str = "photofinish_worker";

macro_rules! embed {
    ($($folder:literal: $($file:literal),*;)*) => {
        [$($((concat!($folder, $file, ".py"), include_str!(concat!("../../python/photofinish_worker/", $folder, $file, ".py")))),*),*]
    };
}

#[rustfmt::skip]
const FILES: &[(&str, &str)] = &embed!(
    "": "__init__", "channel", "fingerprint", "packages", "pytest_early", "tracebacks";
    "asv/": "__init__", "__main__", "case", "discovery", "ending", "forking", "modules", "processes", "server",
        "set_up", "settings", "setup_cache", "spawned", "state", "suite", "timing";
    "profiling/": "__init__", "sampler", "stacks", "threads";
    "pytest/": "__init__", "counting", "deselection", "fields", "fixture", "options", "parameters", "plugin",
        "replaced_plugins", "selection", "stats", "whole_test";
    "reach/": "__init__", "changes", "probes", "reads", "recorder";
    "timing/": "__init__", "clocks", "collector", "cuda", "jax", "lazy", "memory", "scheduling", "stopwatch", "turns";
);

/// The suite's `run`, where Python can import the worker.
pub(super) fn command(job: Job<'_>, side: Side, run: &str) -> io::Result<Command> {
    let workspace = job.workspace;
    let package = workspace.support().join(PACKAGE);
    if !package.exists() {
        for (name, source) in FILES {
            let path = package.join(name);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, source)?;
        }
        workspace.chown_to_job(&package)?;
    }
    // `PYTHONPATH=src pytest` is common, and would lose the worker.
    let mut command = job.shell(side, &run.replace("PYTHONPATH=", "PYTHONPATH=${PHOTOFINISH_PLUGIN_PATH}:"));
    let support = workspace.path_in_sandbox(side, &workspace.support());
    command.env("PYTHONPATH", &support).env("PHOTOFINISH_PLUGIN_PATH", &support);
    if is_watched(job, side) {
        command.env("PHOTOFINISH_REACH", workspace.path_in_sandbox(side, &watch::request_path(workspace, side)));
    }
    Ok(command)
}

/// Whether the side's next worker is to report what it reaches.
pub(super) fn is_watched(job: Job<'_>, side: Side) -> bool {
    watch::request_path(job.workspace, side).exists()
}

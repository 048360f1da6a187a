//! Measures the built-in workload against itself.

use std::path::Path;

use photofinish_core::config::{Config, TimeLimit};
use photofinish_core::judge::calibration::Calibration;
use photofinish_core::planning::Plan;

use crate::machine::gpu::Access;
use crate::{Cancel, EngineError, Job, Observer, Workspace};

/// The hidden subcommand of `photofinish` that serves the workload.
pub const WORKER_COMMAND: &str = "calibration-worker";

pub fn of_built_in_workload(
    program: &Path,
    work_dir: &Path,
    budget: TimeLimit,
    observer: &dyn Observer,
    cancel: &Cancel,
) -> Result<Calibration, EngineError> {
    let unmeasurable = |cause: &dyn ToString| EngineError::Unmeasurable(cause.to_string());
    let quoted = program.to_string_lossy().replace('\'', r"'\''");
    let run = toml::Value::from(format!("exec '{quoted}' {WORKER_COMMAND}"));
    let config = format!("budget = \"{budget}\"\n[[suite]]\nname = \"built-in\"\nharness = \"native\"\nrun = {run}");
    let plan = Plan::new(None, Some(Config::parse("the built-in config", config.as_bytes())));
    let plan = plan.map_err(|error| unmeasurable(&error))?.suites.pop().ok_or_else(|| unmeasurable(&"no suite"))?;
    let workspace = Workspace::empty(work_dir)?;
    Job { plan: &plan, workspace: &workspace, gpu: Access::Inherited, observer, cancel }.calibrate()
}

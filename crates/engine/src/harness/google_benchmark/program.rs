//! The commands that run one case of the suite's program, with and without the preloaded clock.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::rounds::driver::Selection;
use crate::rounds::shell::{RoundError, Shell, TimeoutKind};
use crate::workspace::compilers;

/// Version 1.7 refuses a unit after the number, and later ones only warn of its lack.
const ROUND: &str = "0.05";
/// Any first iteration takes longer than this.
const NO_TIME: f64 = 1e-12;
const CLOCK_VARIABLE: &str = "PHOTOFINISH_CLOCK";

pub(super) fn results_path(shell: &Shell<'_>) -> Result<PathBuf, RoundError> {
    Ok(shell.fresh_directory("results")?.join("results.json"))
}

pub(super) fn round(shell: &Shell<'_>, selection: &Selection, results: &Path) -> Command {
    shell.command_with(flags(shell, selection, results, ROUND, 1))
}

fn flags(shell: &Shell<'_>, selection: &Selection, results: &Path, min_time: &str, repetitions: u32) -> Vec<String> {
    let fixed = ["report_aggregates_only=false", "list_tests=false", "out_format=json"].map(str::to_owned);
    let chosen = [
        format!("min_time={min_time}"),
        format!("repetitions={repetitions}"),
        format!("filter={}", selection.pattern),
        format!("out={}", shell.path_in_sandbox(results).display()),
    ];
    fixed.into_iter().chain(chosen).map(|flag| format!("--benchmark_{flag}")).collect()
}

/// The names that the program lists when it is also given `flags`, and what else it prints.
pub(super) fn list(shell: &Shell<'_>, flags: &str) -> Result<(String, String), RoundError> {
    // The names alone go to this file, apart from the noise of a build that `run` may start with.
    let path = shell.fresh_directory("results")?.join("names");
    let script = format!("{} --benchmark_list_tests=true {flags} >\"$1\"", shell.commands.run.as_str().trim_end());
    let mut command = shell.job.shell(shell.side, &script);
    command.arg("run").arg(shell.path_in_sandbox(&path));
    let finished = shell.run(command, TimeoutKind::Build)?.successful()?;
    let names = shell.read(&path, 64 << 20);
    let names = names.ok_or_else(|| finished.commit_error("`run` must end with the benchmark program"))?;
    Ok((String::from_utf8_lossy(&names).into_owned(), finished.output))
}

/// The program, with a clock that has been built for it.
#[derive(Clone)]
pub(super) struct Clocked {
    /// As the side's commands know it.
    clock: PathBuf,
    /// From 1.8 on, a flag sets the number of iterations.
    pub can_fix_calls: bool,
}

impl Clocked {
    /// The clock is built where the program runs, so that it fits the same C library. `None` if that fails.
    pub fn prepare(shell: &Shell<'_>) -> Result<Option<Self>, RoundError> {
        let clock = shell.path_in_sandbox(&shell.fresh_directory("clock")?.join("clock.so"));
        let source = compilers::directory(shell.job.workspace).join(compilers::CLOCK_SOURCE);
        let mut command = shell.job.shell(shell.side, r#"cc -O2 -shared -fPIC -pthread "$1" -o "$2" -ldl"#);
        command.arg("run").arg(shell.path_in_sandbox(&source)).arg(&clock);
        let built = shell.run(command, TimeoutKind::Build)?;
        if !built.status.success() {
            shell.job.note(built.output.trim_end());
            return Ok(None);
        }
        // An older version quotes the value as it refuses it. Whether it then goes on depends on the program's `main`.
        let can_fix_calls = match list(shell, "--benchmark_min_time=1x") {
            Err(RoundError::Commit(_)) => false,
            listed => !listed?.1.contains("\"1x\""),
        };
        Ok(Some(Self { clock, can_fix_calls }))
    }

    /// Each repetition has `calls` iterations, or else as many as the library chooses for `min_time`.
    pub fn command(
        &self,
        shell: &Shell<'_>,
        selection: &Selection,
        results: &Path,
        (calls, min_time): (u64, Option<f64>),
        repetitions: u32,
    ) -> Command {
        let length =
            if self.can_fix_calls { format!("{calls}x") } else { format!("{:e}", min_time.unwrap_or(NO_TIME)) };
        let mut flags = flags(shell, selection, results, &length, repetitions);
        flags.extend(self.can_fix_calls.then(|| "--benchmark_min_warmup_time=0".to_owned()));
        // `run` may preload an allocator of its own.
        let run = shell.commands.run.as_str().replace("LD_PRELOAD=", &format!("LD_PRELOAD=${CLOCK_VARIABLE}:"));
        let mut command = shell.with_arguments(&run, flags);
        command.env("LD_PRELOAD", &self.clock).env(CLOCK_VARIABLE, &self.clock);
        if !self.can_fix_calls && min_time.is_some() {
            // A slow first call would end the library's trials. Versions that lack this setting ignore the variable.
            command.env("BENCHMARK_MIN_WARMUP_TIME", format!("{NO_TIME:e}"));
        }
        command
    }
}

//! Drives the Google Benchmark program that the suite's `run` starts.

use photofinish_core::model::results::Benchmark;
use photofinish_formats::{Numbering, Options};

use crate::rounds::driver::{Listed, RoundsDriver, Selection, literal};
use crate::rounds::shell::{RoundError, Shell, TimeoutKind};

/// Version 1.7 refuses a unit after the number, and later ones only warn of its lack.
const SETTINGS: [&str; 5] = [
    "--benchmark_min_time=0.05",
    "--benchmark_repetitions=1",
    "--benchmark_report_aggregates_only=false",
    "--benchmark_list_tests=false",
    "--benchmark_out_format=json",
];

pub(super) struct GoogleBenchmark;

impl RoundsDriver for GoogleBenchmark {
    fn list(&mut self, shell: &Shell<'_>) -> Result<Vec<Listed>, RoundError> {
        // The names alone go to this file, apart from the noise of a build that `run` may start with.
        let path = shell.fresh_directory("results")?.join("names");
        let script = format!("{} --benchmark_list_tests=true >\"$1\"", shell.commands.run.as_str().trim_end());
        let mut command = shell.job.shell(shell.side, &script);
        command.arg("run").arg(shell.path_in_sandbox(&path));
        let finished = shell.run(command, TimeoutKind::Build)?.successful()?;
        let names = shell.read(&path, 64 << 20);
        let names = names.ok_or_else(|| finished.commit_error("`run` must end with the benchmark program"))?;
        let mut numbering = Numbering::default();
        let listed = |name: &str| Listed {
            own_name: numbering.distinct(name),
            selection: Selection { program: 0, pattern: format!("^{}$", literal(name)) },
            first: None,
        };
        let names = String::from_utf8_lossy(&names);
        let listed: Vec<Listed> = names.lines().filter(|name| !name.trim().is_empty()).map(listed).collect();
        // Run one benchmark, since the listing ends too soon for the same-code check to see its program and libraries.
        let first =
            listed.iter().find(|one| shell.job.plan.filter.as_ref().is_none_or(|only| only.matches(&one.own_name)));
        match first.map(|first| self.run(shell, &first.selection)) {
            Some(Err(error @ RoundError::Engine(_))) => Err(error),
            _ => Ok(listed),
        }
    }

    fn run(&self, shell: &Shell<'_>, selection: &Selection) -> Result<Vec<Benchmark>, RoundError> {
        let path = shell.fresh_directory("results")?.join("results.json");
        let mut command = shell.command_with(SETTINGS);
        command
            .arg(format!("--benchmark_filter={}", selection.pattern))
            .arg(format!("--benchmark_out={}", shell.path_in_sandbox(&path).display()));
        let finished = shell.run(command, TimeoutKind::Round)?;
        if finished.output.contains("Failed to match any benchmarks") {
            return Err(finished
                .commit_error("no benchmark has this name; a program must print nothing else while it lists them"));
        }
        finished.benchmarks(shell.read_results(&path, "its results", Options::default()))
    }
}

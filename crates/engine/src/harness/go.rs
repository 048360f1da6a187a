//! Drives the test programs that the suite's `go test` would start.

use photofinish_core::model::Problem;
use photofinish_core::model::results::{Benchmark, Status};
use photofinish_core::text;
use photofinish_formats::Options;

use crate::rounds::capture::{Capture, Program};
use crate::rounds::driver::{Listed, RoundsDriver, Selection, literal};
use crate::rounds::shell::{RoundError, Shell, TimeoutKind};

const ROUND: &str = "50ms";

#[derive(Default)]
pub(super) struct Go {
    programs: Vec<Program>,
}

impl RoundsDriver for Go {
    fn list(&mut self, shell: &Shell<'_>) -> Result<Vec<Listed>, RoundError> {
        let capture = Capture::new(shell)?;
        let command =
            shell.command_with(["-count=1".to_owned(), format!("-exec='{}'", capture.stand_in(shell).display())]);
        let finished = shell.run(command, TimeoutKind::Build)?.successful()?;
        self.programs = capture.programs(shell);
        if self.programs.is_empty() {
            return Err(
                finished.commit_error("it started no test program; `run` must end with `go test` and its packages")
            );
        }
        let mut listed = Vec::new();
        for (index, program) in self.programs.iter().enumerate() {
            let mut command = program.command(shell);
            let chosen =
                program.arguments.iter().rev().find_map(|argument| argument.to_str()?.strip_prefix("-test.bench="));
            let (functions, children) = chosen
                .map_or(("^Benchmark", ""), |pattern| pattern.split_at(pattern.find('/').unwrap_or(pattern.len())));
            command.arg(format!("-test.list={functions}"));
            let output = shell.run(command, TimeoutKind::Build)?.successful()?.output;
            for function in output.lines().filter(|line| line.starts_with("Benchmark") && !line.contains(' ')) {
                // Only a run names the sub-benchmarks. One function at a time, since a panic ends the program.
                let whole = Selection { program: index, pattern: format!("^{function}${children}") };
                match self.run_for(shell, &whole, "1x") {
                    Ok(found) => listed.extend(found.into_iter().map(|found| listed_singly(index, function, found))),
                    Err(RoundError::Commit(problem)) => {
                        // Without its package, its name would match nothing on the other side.
                        let Some(package) = problem.log.lines().find_map(|line| line.strip_prefix("pkg: ")) else {
                            return Err(RoundError::Commit(problem));
                        };
                        let name = format!("{package}.{function}");
                        let reason = Some(format!("{}\n{}", problem.message, problem.log));
                        let failed =
                            Benchmark { name: name.clone(), status: Status::Failed, reason, ..Benchmark::default() };
                        listed.push(Listed {
                            own_name: name,
                            selection: whole,
                            first: Some(failed),
                            rounds_reason: None,
                        });
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(listed)
    }

    fn run(&self, shell: &Shell<'_>, selection: &Selection) -> Result<Vec<Benchmark>, RoundError> {
        self.run_for(shell, selection, ROUND)
    }
}

impl Go {
    fn run_for(&self, shell: &Shell<'_>, selection: &Selection, time: &str) -> Result<Vec<Benchmark>, RoundError> {
        let program = &self.programs[selection.program];
        let procs = std::thread::available_parallelism().map_or(1, usize::from);
        let mut command = program.command(shell);
        // These flags override the user's, since the last occurrence wins. A skip is silent without `-v`.
        command
            .args(&program.arguments)
            .args(["-test.run=^$", "-test.v=true", "-test.count=1", "-test.timeout=0"])
            .args([
                format!("-test.cpu={procs}"),
                format!("-test.benchtime={time}"),
                format!("-test.bench={}", selection.pattern),
            ]);
        let finished = shell.run(command, TimeoutKind::Round)?;
        let options = Options { format: "go".parse().ok(), go_procs: Some(procs), ..Options::default() };
        let read = photofinish_formats::read_bytes("its output", finished.output.as_bytes(), options);
        // Go can print a result for a function that has panicked, so the parser blames no benchmark. Report the panic.
        let panic = panic_in(&finished.output);
        match (finished.benchmarks(read), panic) {
            (Err(RoundError::Commit(problem)), Some(message)) => {
                Err(RoundError::Commit(Problem { message, ..problem }))
            }
            (benchmarks, _) => benchmarks,
        }
    }
}

/// It may follow the name that begins a result's line.
fn panic_in(output: &str) -> Option<String> {
    output
        .lines()
        .flat_map(|line| line.split('\t'))
        .find(|part| part.starts_with("panic: "))
        .map(|part| text::one_line(part, 300))
}

fn listed_singly(program: usize, function: &str, found: Benchmark) -> Listed {
    // The name starts with its package.
    let own = found.name.find(&format!(".{function}")).map_or(found.name.as_str(), |dot| &found.name[dot + 1..]);
    let pattern = own.split('/').map(|part| format!("^{}$", literal(part))).collect::<Vec<_>>().join("/");
    // The listing made only one call, so keep a failure or a skip from it, but not a time.
    Listed {
        own_name: found.name.clone(),
        selection: Selection { program, pattern },
        first: Some(found).filter(|found| found.status != Status::Ok),
        rounds_reason: None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_is_found_on_a_line_of_its_own_and_after_a_name() {
        for output in ["pkg: a\npanic: boom\n", "pkg: a\nBenchmarkFirst-2   \tpanic: boom\n"] {
            assert_eq!(super::panic_in(output).as_deref(), Some("panic: boom"));
        }
    }
}

//! Drives the criterion programs that the suite's `cargo bench` would start.

use std::collections::BTreeMap;
use std::path::Path;

use photofinish_core::model::results::Benchmark;
use photofinish_formats::Options;

use super::cargo_lock;
use crate::rounds::capture::{Capture, Program};
use crate::rounds::driver::{Listed, RoundsDriver, Selection, literal};
use crate::rounds::shell::{RoundError, Shell, TimeoutKind};

/// The verdict comes from the rounds, so criterion's own analysis is kept as short as it allows.
const SETTINGS: &str =
    "--bench --noplot --warm-up-time 0.03 --measurement-time 0.06 --sample-size 10 --nresamples 1001";
/// criterion cuts a name after this many bytes, and adds three dots.
const LONGEST_TITLE: usize = 96;

#[derive(Default)]
pub(super) struct Criterion {
    programs: Vec<Program>,
}

impl RoundsDriver for Criterion {
    fn list(&mut self, shell: &Shell<'_>) -> Result<Vec<Listed>, RoundError> {
        let capture = Capture::new(shell)?;
        let mut command = shell.command();
        for library in ["GNU", "MUSL"] {
            let target = format!("{}_UNKNOWN_LINUX_{library}", std::env::consts::ARCH.to_uppercase());
            command.env(format!("CARGO_TARGET_{target}_RUNNER"), capture.stand_in(shell));
        }
        let finished = shell.run(command, TimeoutKind::Build)?.successful()?;
        self.programs = capture.programs(shell);
        if self.programs.is_empty() {
            return Err(finished.commit_error("it started no benchmark program; `run` must call `cargo bench`"));
        }
        let mut listed = Vec::new();
        for (index, program) in self.programs.iter().enumerate() {
            let ask = |arguments: &[std::ffi::OsString], flag: &str| {
                let mut command = program.command(shell);
                let home = shell.path_in_sandbox(&shell.fresh_directory("results")?);
                command.args(arguments).arg(flag).env("CRITERION_HOME", home);
                shell.run(command, TimeoutKind::Build)
            };
            // cargo also starts each library's own tests, which refuse criterion's flags.
            let help = ask(&[], "--help")?;
            // criterion 0.5 refuses `--help`, so it is recognised by accepting `--measurement-time`.
            let is_criterion = match help.status.success() {
                true => help.output.contains("--measurement-time"),
                false => ask(&["--measurement-time=1".into()], "--list")?.successful().map(|_| true)?,
            };
            if !is_criterion {
                if ask(&[], "--list")?.output.lines().any(|line| line.ends_with(": benchmark") || line.contains("─ "))
                {
                    let name = program.path.file_name().unwrap_or_default().display();
                    let warning = format!("{name} has benchmarks that are not criterion's, and are left out");
                    shell.job.observer.warn(&warning);
                }
                continue;
            }
            let output = ask(&program.arguments, "--list")?.successful()?.output;
            let mut expanded = Vec::new();
            let titles: Vec<&str> = output.lines().filter_map(|line| line.strip_suffix(": benchmark")).collect();
            for title in &titles {
                let exact = |name: &str| Listed {
                    own_name: name.to_owned(),
                    selection: Selection { program: index, pattern: format!("^{}$", literal(name)) },
                    first: None,
                };
                match title.rsplit_once("...").map(|(start, _)| start).filter(|start| start.len() >= LONGEST_TITLE) {
                    // A repeated id is listed with a number, and selected without.
                    None => listed.push(match title.rsplit_once(" #").filter(|(id, _)| titles.contains(id)) {
                        Some((id, _)) => Listed { own_name: (*title).to_owned(), ..exact(id) },
                        None => exact(title),
                    }),
                    Some(start) if expanded.contains(&start) => {}
                    // The listing has cut this name short, so run the benchmark and read the name from its results.
                    Some(start) => {
                        expanded.push(start);
                        let found =
                            self.run(shell, &Selection { program: index, pattern: format!("^{}", literal(start)) })?;
                        listed.extend(found.iter().map(|found| exact(&found.name)));
                    }
                }
            }
        }
        Ok(listed)
    }

    fn run(&self, shell: &Shell<'_>, selection: &Selection) -> Result<Vec<Benchmark>, RoundError> {
        let home = shell.fresh_directory("results")?;
        let mut command = self.programs[selection.program].command(shell);
        command.args(SETTINGS.split(' ')).arg(&selection.pattern).env("CRITERION_HOME", shell.path_in_sandbox(&home));
        let finished = shell.run(command, TimeoutKind::Round)?;
        finished.benchmarks(shell.read_results(&home, "criterion's directory", Options::default()))
    }

    fn packages(&self, checkout: &Path) -> BTreeMap<String, String> {
        cargo_lock::packages(checkout)
    }
}

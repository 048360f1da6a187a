//! Drives the criterion programs that the suite's `cargo bench` would start.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::rc::Rc;

use photofinish_core::model::results::Benchmark;
use photofinish_formats::Options;

use super::worker::Hooked;
use super::{lock, programs};
use crate::lockstep::driver::LockstepDriver;
use crate::rounds::capture::Program;
use crate::rounds::driver::{Listed, Purpose, RoundsDriver, Selection, Source, literal};
use crate::rounds::shell::{RoundError, Shell, TimeoutKind};

const NAME: &str = "criterion";
/// The verdict comes from the rounds, so criterion's own analysis is kept as short as it allows.
const SETTINGS: &str =
    "--bench --noplot --warm-up-time 0.03 --measurement-time 0.06 --sample-size 10 --nresamples 1001";
/// criterion cuts a name after this many bytes, and adds three dots.
const LONGEST_TITLE: usize = 96;

#[derive(Default)]
pub(crate) struct Criterion {
    programs: Vec<Program>,
}

impl RoundsDriver for Criterion {
    fn list(&mut self, shell: &Shell<'_>) -> Result<Vec<Listed>, RoundError> {
        self.programs = programs::find(shell)?;
        let mut listed = Vec::new();
        for (index, program) in self.programs.iter().enumerate() {
            let hooked = programs::list_through_hook(shell, program, NAME, |name| exactly(index, name))?;
            if !hooked.is_empty() {
                listed.extend(hooked);
            } else if is_criterion(shell, program)? {
                let rounds_reason = Some(programs::why_unhooked(shell, program, NAME));
                let unhooked = self.list_without_hook(shell, index)?.into_iter();
                listed.extend(unhooked.map(|one| Listed { rounds_reason: rounds_reason.clone(), ..one }));
            } else {
                programs::warn_of_other_benchmarks(shell, program, NAME)?;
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

    fn in_lockstep(&self, sources: HashMap<String, Source>, purpose: Purpose) -> Option<Rc<dyn LockstepDriver>> {
        Some(Hooked::driver(NAME, &self.programs, sources, purpose))
    }

    fn packages(&self, checkout: &Path) -> BTreeMap<String, String> {
        lock::packages(checkout)
    }
}

impl Criterion {
    fn list_without_hook(&self, shell: &Shell<'_>, index: usize) -> Result<Vec<Listed>, RoundError> {
        let program = &self.programs[index];
        let output = programs::ask(shell, program, &program.arguments, "--list")?.successful()?.output;
        let exact =
            |name: &str| Listed { own_name: name.to_owned(), selection: exactly(index, name), ..Listed::default() };
        let (mut listed, mut expanded) = (Vec::new(), Vec::new());
        let titles: Vec<&str> = output.lines().filter_map(|line| line.strip_suffix(": benchmark")).collect();
        for title in &titles {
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
        Ok(listed)
    }
}

fn exactly(program: usize, id: &str) -> Selection {
    Selection { program, pattern: format!("^{}$", literal(id)) }
}

fn is_criterion(shell: &Shell<'_>, program: &Program) -> Result<bool, RoundError> {
    let help = programs::ask(shell, program, &[], "--help")?;
    // criterion 0.5 refuses `--help`, so it is recognised by accepting `--measurement-time`.
    match help.status.success() {
        true => Ok(help.output.contains("--measurement-time")),
        false => programs::ask(shell, program, &["--measurement-time=1".into()], "--list")?.successful().map(|_| true),
    }
}

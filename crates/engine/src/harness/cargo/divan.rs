//! Drives the divan programs that the suite's `cargo bench` would start.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;

use lazy_regex::regex_replace;
use photofinish_core::model::results::{Benchmark, Status};
use photofinish_formats::Options;

use super::worker::Hooked;
use super::{lock, programs};
use crate::lockstep::driver::LockstepDriver;
use crate::rounds::capture::Program;
use crate::rounds::driver::{Listed, Purpose, RoundsDriver, Selection, Source};
use crate::rounds::shell::{RoundError, Shell, TimeoutKind};

const NAME: &str = "divan";
// divan refuses a flag that comes twice, so these are variables, which give way to the user's flags.
const ONE_CALL: [(&str, &str); 3] = [("DIVAN_SAMPLE_COUNT", "1"), ("DIVAN_SAMPLE_SIZE", "1"), ("DIVAN_MIN_TIME", "0")];
const SHORT_RUN: [(&str, &str); 1] = [("DIVAN_MAX_TIME", "0.05")];
/// The options that take no value.
const SWITCHES: [&str; 6] = ["--bench", "--exact", "--ignored", "--include-ignored", "--nocapture", "--show-output"];

#[derive(Default)]
pub(crate) struct Divan {
    programs: Vec<Program>,
}

impl RoundsDriver for Divan {
    fn list(&mut self, shell: &Shell<'_>) -> Result<Vec<Listed>, RoundError> {
        self.programs = programs::find(shell)?;
        let mut listed = Vec::new();
        for (index, program) in self.programs.iter().enumerate() {
            // One run has all of a benchmark's numbers of threads.
            let select =
                |name: &str| Selection { program: index, pattern: regex_replace!(r"::t=\d+$", name, "").into() };
            let hooked = programs::list_through_hook(shell, program, NAME, select)?;
            if !hooked.is_empty() {
                listed.extend(hooked);
            } else if !programs::ask(shell, program, &[], "--help")?.output.contains("--sample-count") {
                programs::warn_of_other_benchmarks(shell, program, NAME)?;
            } else if programs::ask(shell, program, &program.arguments, "--list")?.successful()?.output.contains("─ ")
            {
                let rounds_reason = Some(programs::why_unhooked(shell, program, NAME));
                listed.extend(list_by_running(shell, program)?.into_iter().map(|found| Listed {
                    selection: select(&found.name),
                    own_name: found.name,
                    first: None,
                    rounds_reason: rounds_reason.clone(),
                }));
            }
        }
        Ok(listed)
    }

    fn run(&self, shell: &Shell<'_>, selection: &Selection) -> Result<Vec<Benchmark>, RoundError> {
        let program = &self.programs[selection.program];
        let mut arguments = without_filters(&program.arguments);
        arguments.extend(["--exact".into(), selection.pattern.as_str().into()]);
        run(shell, program, &arguments, &SHORT_RUN, TimeoutKind::Round)
    }

    fn in_lockstep(&self, sources: HashMap<String, Source>, purpose: Purpose) -> Option<Rc<dyn LockstepDriver>> {
        Some(Hooked::driver(NAME, &self.programs, sources, purpose))
    }

    fn packages(&self, checkout: &Path) -> BTreeMap<String, String> {
        lock::packages(checkout)
    }
}

/// The user's options, such as `--threads`. A filter would select other benchmarks too.
fn without_filters(arguments: &[OsString]) -> Vec<OsString> {
    let (mut options, mut is_a_value) = (Vec::new(), false);
    for argument in arguments {
        let text = argument.to_string_lossy();
        let is_an_option = text.starts_with("--");
        if is_a_value || (is_an_option && text != "--exact") {
            options.push(argument.clone());
        }
        is_a_value = is_an_option && !text.contains('=') && !SWITCHES.contains(&&*text);
    }
    options
}

/// divan's own list leaves out the arguments and the threads.
fn list_by_running(shell: &Shell<'_>, program: &Program) -> Result<Vec<Benchmark>, RoundError> {
    let found = run(shell, program, &program.arguments, &ONE_CALL, TimeoutKind::Build)?;
    // A panic ends the program, and the benchmarks after it would look removed.
    match found.iter().find(|found| found.status == Status::Failed) {
        Some(Benchmark { name, reason, .. }) => {
            Err(RoundError::new(format!("{name} failed: {}", reason.as_deref().unwrap_or_default())))
        }
        None => Ok(found),
    }
}

fn run(
    shell: &Shell<'_>,
    program: &Program,
    arguments: &[OsString],
    settings: &[(&str, &str)],
    limit: TimeoutKind,
) -> Result<Vec<Benchmark>, RoundError> {
    let mut command = program.command(shell);
    command.args(arguments).envs(settings.iter().copied());
    let finished = shell.run(command, limit)?;
    let options = Options { format: NAME.parse().ok(), ..Options::default() };
    let read = photofinish_formats::read_bytes("its output", finished.output.as_bytes(), options);
    finished.benchmarks(read)
}

#[cfg(test)]
mod tests {
    #[test]
    fn options_keep_their_values_and_filters_go() {
        let words = |line: &str| line.split(' ').map(Into::into).collect::<Vec<std::ffi::OsString>>();
        let given = words("sort --threads 1,4 --exact find --include-ignored copy --skip=slow parse --bench");
        assert_eq!(super::without_filters(&given), words("--threads 1,4 --include-ignored --skip=slow --bench"));
    }
}

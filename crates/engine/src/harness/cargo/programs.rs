//! Finds the programs that the suite's `cargo bench` would start, and lists their benchmarks through the hook.

use std::ffi::{OsStr, OsString};
use std::process::Command;

use photofinish_core::text;
use photofinish_formats::{CriterionId, Numbering};
use photofinish_sandbox::files;
use serde::Deserialize;

use crate::rounds::capture::{Capture, Program};
use crate::rounds::driver::{Listed, Selection};
use crate::rounds::shell::{Finished, RoundError, Shell, TimeoutKind};

/// What comes before each benchmark in a hook's listing.
const MARK: &str = "photofinish-hook ";

/// The hook's message about the benchmark that its program has come to.
#[derive(Deserialize)]
pub(super) struct Reached {
    pub name: String,
    pub criterion: Option<CriterionId>,
    rounds_reason: Option<String>,
}

pub(super) fn find(shell: &Shell<'_>) -> Result<Vec<Program>, RoundError> {
    let capture = Capture::new(shell)?;
    let mut command = shell.command();
    for library in ["GNU", "MUSL"] {
        let target = format!("{}_UNKNOWN_LINUX_{library}", std::env::consts::ARCH.to_uppercase());
        command.env(format!("CARGO_TARGET_{target}_RUNNER"), capture.stand_in(shell));
    }
    let finished = shell.run(command, TimeoutKind::Build)?.successful()?;
    let programs = capture.programs(shell);
    if programs.is_empty() {
        return Err(finished.commit_error("it started no benchmark program; `run` must call `cargo bench`"));
    }
    Ok(programs)
}

/// Starts the program with `harness`'s hook in charge. With `--list`, one that has no such hook measures nothing.
pub(super) fn hooked_command(shell: &Shell<'_>, program: &Program, harness: &str) -> Result<Command, RoundError> {
    let mut command = command(shell, program, &program.arguments)?;
    command.arg("--list").env("PHOTOFINISH_HOOK", harness);
    Ok(command)
}

fn command(shell: &Shell<'_>, program: &Program, arguments: &[impl AsRef<OsStr>]) -> Result<Command, RoundError> {
    let mut command = program.command(shell);
    command.args(arguments).env("CRITERION_HOME", shell.path_in_sandbox(&shell.fresh_directory("results")?));
    Ok(command)
}

/// Runs the program with `arguments`, and then `flag`.
pub(super) fn ask(
    shell: &Shell<'_>,
    program: &Program,
    arguments: &[OsString],
    flag: &str,
) -> Result<Finished, RoundError> {
    shell.run(command(shell, program, &[arguments, &[flag.into()]].concat())?, TimeoutKind::Build)
}

/// The program's benchmarks, or none if it lacks `harness`'s hook. `select` gives a name's selection in rounds.
pub(super) fn list_through_hook(
    shell: &Shell<'_>,
    program: &Program,
    harness: &str,
    select: impl Fn(&str) -> Selection,
) -> Result<Vec<Listed>, RoundError> {
    let finished = shell.run(hooked_command(shell, program, harness)?, TimeoutKind::Build)?;
    let mut names = Numbering::default();
    let lines = finished.output.lines().filter_map(|line| line.strip_prefix(MARK));
    let listed: Result<Vec<Listed>, serde_json::Error> = lines
        .map(|line| {
            let Reached { name, rounds_reason, .. } = serde_json::from_str(line)?;
            let own_name = names.distinct(&text::single_line(&name));
            Ok(Listed { own_name, selection: select(&name), first: None, rounds_reason })
        })
        .collect();
    match listed {
        Ok(listed) if listed.is_empty() => Ok(listed),
        Ok(listed) => finished.successful().map(|_| listed),
        Err(error) => Err(finished.commit_error(format!("its list of benchmarks cannot be read: {error}"))),
    }
}

/// Why a program of `harness` has no hook. The wrapper leaves a note beside it for each crate that it left as it was.
pub(super) fn why_unhooked(shell: &Shell<'_>, program: &Program, harness: &str) -> String {
    let path = shell.job.workspace.in_checkout(shell.side, &program.directory.join(&program.path));
    let beside = path.as_ref().and_then(|path| path.parent()).into_iter().flat_map(files::entries);
    let is_note = |name: &str| name.contains(harness) && name.ends_with(".unhooked");
    let notes = beside.filter(|path| path.file_name().and_then(OsStr::to_str).is_some_and(is_note));
    let notes = notes.filter_map(|path| shell.read(&path, 1000));
    let mut notes: Vec<String> = notes.map(|note| String::from_utf8_lossy(note.trim_ascii()).into_owned()).collect();
    notes.sort();
    match notes.is_empty() {
        true => format!("{harness} was built without the hook, as when the suite sets its own RUSTC_WRAPPER"),
        false => text::one_line(&notes.join(", and "), 300),
    }
}

/// Warns if a program that is not of `harness` has benchmarks. cargo also starts each library's own tests.
pub(super) fn warn_of_other_benchmarks(shell: &Shell<'_>, program: &Program, harness: &str) -> Result<(), RoundError> {
    if ask(shell, program, &[], "--list")?
        .output
        .lines()
        .any(|line| line.ends_with(": benchmark") || line.contains("─ "))
    {
        let name = program.path.file_name().unwrap_or_default().display();
        shell.job.observer.warn(&format!("{name} has benchmarks that are not {harness}'s, and are left out"));
    }
    Ok(())
}

//! Runs anything, and reads the file that it wrote. It cannot select, so a round is the whole suite.

use std::path::PathBuf;

use photofinish_core::model::results::Benchmark;
use photofinish_formats::Options;
use photofinish_sandbox::files;

use crate::rounds::driver::{Listed, RoundsDriver, Selection};
use crate::rounds::shell::{RoundError, Shell, TimeoutKind};

const VARIABLE: &str = "PHOTOFINISH_OUTPUT";

pub(super) struct File;

impl RoundsDriver for File {
    fn list(&mut self, shell: &Shell<'_>) -> Result<Vec<Listed>, RoundError> {
        let listed =
            |found: Benchmark| Listed { own_name: found.name.clone(), first: Some(found), ..Listed::default() };
        Ok(self.run(shell, &Selection::default())?.into_iter().map(listed).collect())
    }

    fn run(&self, shell: &Shell<'_>, _: &Selection) -> Result<Vec<Benchmark>, RoundError> {
        let format =
            shell.commands.format.as_ref().map(|name| name.as_str().parse()).transpose().map_err(RoundError::new)?;
        let (path, label) = match &shell.commands.output {
            Some(output) => (inside_checkout(shell, output.as_str())?, output.to_string()),
            None => (shell.fresh_directory("results")?.join("output"), format!("${VARIABLE}")),
        };
        // A harness that measures nothing leaves an old file in place.
        files::remove(&path).map_err(|error| RoundError::new(format!("cannot remove the old {label}: {error}")))?;
        let mut command = shell.command();
        command.env(VARIABLE, shell.path_in_sandbox(&path));
        let finished = shell.run(command, TimeoutKind::Build)?;
        shell.commands.output.iter().try_for_each(|output| inside_checkout(shell, output.as_str()).map(drop))?;
        let read = shell.read_results(&path, &label, Options { format, ..Options::default() });
        if shell.cutoff.is_none() {
            read.iter().flat_map(|parsed| &parsed.warnings).for_each(|warning| shell.job.observer.warn(warning));
        }
        finished.benchmarks(read)
    }
}

fn inside_checkout(shell: &Shell<'_>, output: &str) -> Result<PathBuf, RoundError> {
    let path = Some(shell.checkout().join(output)).filter(|path| shell.contains_path(path));
    path.ok_or_else(|| RoundError::new(format!("a link leads `output`, {output}, out of the checkout")))
}

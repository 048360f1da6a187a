//! Drives the Google Benchmark program that the suite's `run` starts.

mod case;
mod cost;
mod process;
mod program;
mod sizing;
mod worker;

use std::collections::HashMap;
use std::rc::Rc;

use case::Case;
use photofinish_core::model::results::Benchmark;
use photofinish_formats::{Numbering, Options};
use program::Clocked;

use crate::harness::layouts::Layouts;
use crate::lockstep::driver::LockstepDriver;
use crate::rounds::driver::{Listed, Purpose, RoundsDriver, Selection, Source, literal};
use crate::rounds::shell::{RoundError, Shell, TimeoutKind};

#[derive(Default)]
pub(super) struct GoogleBenchmark {
    program: Option<Clocked>,
}

impl RoundsDriver for GoogleBenchmark {
    fn list(&mut self, shell: &Shell<'_>) -> Result<Vec<Listed>, RoundError> {
        let (names, _) = program::list(shell, "")?;
        self.program = Clocked::prepare(shell)?;
        let names = || names.lines().filter(|name| !name.trim().is_empty());
        let mut counts = HashMap::<&str, usize>::new();
        names().for_each(|name| *counts.entry(name).or_default() += 1);
        let rounds_reason = |name: &str| match name {
            _ if self.program.is_none() => Some("`cc` could not build the clock that lockstep preloads"),
            _ if counts.get(name) > Some(&1) => Some("another case has the same name"),
            _ => Case::named(name).rounds_reason(),
        };
        let mut numbering = Numbering::default();
        let listed = |name: &str| Listed {
            own_name: numbering.distinct(name),
            selection: Selection { program: 0, pattern: format!("^{}$", literal(name)) },
            first: None,
            rounds_reason: rounds_reason(name).map(str::to_owned),
        };
        let listed: Vec<Listed> = names().map(listed).collect();
        // Run one benchmark, since the listing ends too soon for the same-code check to see its program and libraries.
        let first =
            listed.iter().find(|one| shell.job.plan.filter.as_ref().is_none_or(|only| only.matches(&one.own_name)));
        match first.map(|first| self.run(shell, &first.selection)) {
            Some(Err(error @ RoundError::Engine(_))) => Err(error),
            _ => Ok(listed),
        }
    }

    fn run(&self, shell: &Shell<'_>, selection: &Selection) -> Result<Vec<Benchmark>, RoundError> {
        let path = program::results_path(shell)?;
        let finished = shell.run(program::round(shell, selection, &path), TimeoutKind::Round)?;
        if finished.output.contains("Failed to match any benchmarks") {
            return Err(finished
                .commit_error("no benchmark has this name; a program must print nothing else while it lists them"));
        }
        finished.benchmarks(shell.read_results(&path, "its results", Options::default()))
    }

    fn in_lockstep(&self, sources: HashMap<String, Source>, purpose: Purpose) -> Option<Rc<dyn LockstepDriver>> {
        let program = self.program.clone()?;
        Some(Rc::new(worker::Hooked {
            program,
            purpose,
            sources: Rc::new(sources),
            costs: Rc::default(),
            path: Rc::default(),
            layouts: Rc::new(Layouts::new(purpose)),
        }))
    }
}

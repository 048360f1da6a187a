//! Base runs head's new benchmarks from head's files.

use std::path::{Path, PathBuf};

use photofinish_core::model::{BenchmarkRun, Details, Outcome};

use super::LockstepSide;

impl LockstepSide<'_> {
    pub fn source(&self, name: &str) -> Option<&Path> {
        self.sources.get(name).map(PathBuf::as_path)
    }

    pub fn can_borrow_from(&self, other: &Self) -> bool {
        self.is_usable() && self.commands.harness == other.commands.harness
    }

    /// Lists one of head's new benchmarks, which this side can run while head's files lie over its own.
    pub fn borrow(&mut self, new: &BenchmarkRun, head: &Self) {
        head.values_of(&new.name).into_iter().for_each(|values| self.parameters.want(&new.name, values));
        let details = Details { borrowed: true, ..Details::default() };
        self.add(new.name.clone(), BenchmarkRun { details, ..BenchmarkRun::new(new.name.clone(), new.file.clone()) });
    }

    /// Ends the borrowing. If head's files kept this side from starting, only the borrowed benchmarks fail.
    pub fn stop_borrowing(&mut self, unfinished: &[String]) {
        for name in unfinished {
            if self.can_run(name) {
                self.settle(name, Outcome::Skipped { reason: "its share of the budget ended first".to_owned() });
            }
        }
        if let Some(problem) = self.run.problem.take() {
            let borrowed = self.run.benchmarks.iter_mut().filter(|benchmark| benchmark.details.borrowed);
            borrowed.for_each(|benchmark| benchmark.outcome = Outcome::Failed(problem.clone()));
        }
    }
}

//! Times the suite's `run` itself, as one benchmark that has the suite's name.

use photofinish_core::measurement::{Better, TIME};
use photofinish_core::results::{Benchmark, Reading};

use super::{Driver, Listed, Selection};
use crate::rounds::shell::{Limit, Shell, Trouble};

pub(super) struct Command;

impl Driver for Command {
    fn list(&mut self, shell: &Shell<'_>) -> Result<Vec<Listed>, Trouble> {
        let own_name = shell.job.plan.name.clone();
        // A first run fills the caches. If it fails, so will the next.
        if shell.job.plan.filter.as_ref().is_none_or(|filter| filter.matches(&own_name))
            && let Err(trouble @ Trouble::Ours(_)) = shell.run(shell.command(), Limit::Call)
        {
            return Err(trouble);
        }
        Ok(vec![Listed { own_name, selection: Selection::default(), first: None }])
    }

    fn run(&self, shell: &Shell<'_>, _: &Selection) -> Result<Vec<Benchmark>, Trouble> {
        let value = shell.run(shell.command(), Limit::Call)?.successful()?.time.as_nanos() as f64;
        let time = Reading {
            name: TIME.to_owned(),
            unit: "ns".to_owned(),
            better: Better::Lower,
            value,
            samples: vec![value],
            gated: true,
        };
        Ok(vec![Benchmark { name: shell.job.plan.name.clone(), metrics: vec![time], ..Benchmark::default() }])
    }
}

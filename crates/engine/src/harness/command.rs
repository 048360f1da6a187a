//! Times the suite's `run` itself, as one benchmark that has the suite's name.

use photofinish_core::model::results::{Benchmark, Reading};
use photofinish_core::model::{Better, TIME};

use crate::rounds::driver::{Listed, RoundsDriver, Selection};
use crate::rounds::shell::{RoundError, Shell, TimeoutKind};

pub(super) struct Command;

impl RoundsDriver for Command {
    fn list(&mut self, shell: &Shell<'_>) -> Result<Vec<Listed>, RoundError> {
        let own_name = shell.job.plan.name.clone();
        // A first run fills the caches. If it fails, so will the next.
        if shell.job.plan.filter.as_ref().is_none_or(|filter| filter.matches(&own_name))
            && let Err(error @ RoundError::Engine(_)) = shell.run(shell.command(), TimeoutKind::Call)
        {
            return Err(error);
        }
        Ok(vec![Listed { own_name, ..Listed::default() }])
    }

    fn run(&self, shell: &Shell<'_>, _: &Selection) -> Result<Vec<Benchmark>, RoundError> {
        let value = shell.run(shell.command(), TimeoutKind::Call)?.successful()?.time.as_nanos() as f64;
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

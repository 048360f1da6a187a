//! Matches base's benchmarks with head's by parameter values, where one id means different values on the two sides.

use std::collections::HashMap;

use photofinish_core::judge::match_sides;
use photofinish_core::model::{BenchmarkRun, Outcome};

use super::side::LockstepSide;

impl LockstepSide<'_> {
    pub(crate) fn values_of(&self, name: &str) -> Option<&String> {
        self.parameters.values(&self.index.get(name)?.1)
    }

    /// Makes each benchmark run with the parameters that its counterpart has on `head`.
    pub fn align_parameters(&mut self, head: &Self) {
        let listed = std::mem::take(&mut self.run.benchmarks);
        let index = std::mem::take(&mut self.index);
        let own_name = |run: &BenchmarkRun| index.get(&run.name).map(|(_, name)| name.as_str());
        let by_own_name: HashMap<&str, &BenchmarkRun> =
            listed.iter().filter_map(|run| Some((own_name(run)?, run))).collect();
        let (mut on_head, mut renumbered) = (Vec::new(), Vec::new());
        for (own, other) in match_sides(&self.job.plan.policy, &listed, &head.run.benchmarks) {
            let Some((other, (_, listed_as))) = other.and_then(|run| Some((run, head.index.get(&run.name)?))) else {
                continue;
            };
            let Some(values) = head.parameters.values(listed_as) else { continue };
            if let Some(name) = own.and_then(own_name) {
                on_head.push((name.to_owned(), values.clone()));
            } else if let Some(run) = self
                .parameters
                .name_with(listed_as, values)
                .and_then(|name| by_own_name.get(name))
                .filter(|run| head.values_of(&run.name).is_some_and(|now| now != values))
            {
                // Head inserted a case before this one, which so got a number that base does not list.
                renumbered.push((listed_as, BenchmarkRun { name: other.name.clone(), ..(*run).clone() }));
                on_head.push((listed_as.clone(), values.clone()));
            }
        }
        self.parameters.align(on_head);
        for run in &listed {
            if let Some(name) = own_name(run).filter(|name| !self.parameters.is_displaced(name)) {
                self.add(name.to_owned(), run.clone());
            }
        }
        for (name, run) in renumbered {
            self.add(name.clone(), run);
        }
    }

    /// A new case must not be compared with the old one whose number it has taken.
    pub fn skip_if_displaced(&mut self, name: &str) {
        let Some((_, own_name)) = self.index.get(name).filter(|_| self.has_worker()) else { return };
        if self.parameters.is_displaced(own_name) && self.parameters.resolve(own_name).is_none() {
            self.settle(name, Outcome::Skipped { reason: "it has no case with these parameters".to_owned() });
        }
    }
}

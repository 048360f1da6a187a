//! Lets a suite whose set-ups are slow be decided from few pairs.

use std::time::Duration;

use photofinish_core::judge::few_pairs;
use photofinish_core::model::{SuiteNoise, TIME};
use photofinish_core::stats::two_level::Pairs;

use super::runner::LockstepRunner;
use crate::scheduler::PairRunner;
use crate::scheduler::stopping_rule::Goal;

/// Pairs are costly if the set-ups and warm-ups of the first take this long. Otherwise five of them are worth having.
const COSTLY_PREPARATION: Duration = Duration::from_secs(10);
/// An early verdict waits for this many calls, so that a rare cost is met, unless they would take too long.
const ENOUGH_CALLS: f64 = 48.0;
const ENOUGH_NS: f64 = 4e8;

impl LockstepRunner<'_> {
    pub(crate) fn note_preparation(&mut self) {
        let is_slow = self.spent.setting_up + self.spent.warming > COSTLY_PREPARATION;
        // A hooked harness's pair has one layout, which can move one benchmark far more than it does the others.
        let has_layouts = self.schedule.job.plan.head.as_ref().is_some_and(|head| head.harness.is_hooked());
        self.has_costly_pairs |=
            is_slow && !has_layouts && self.schedule.pairs_run == 0 && self.schedule.goal == Goal::Verdicts;
    }

    /// Gives each undecided benchmark the suite's noise. A decided one keeps the figures that decided it.
    pub(crate) fn share_suite_noise(&mut self) {
        let pairs_of = |name: &String| {
            let (base, head) = self.runs(name);
            few_pairs::of(base?, head?)
        };
        let suite: Vec<Pairs> = self.states.keys().filter_map(pairs_of).collect();
        let noise = SuiteNoise::of(&suite);
        for name in self.schedule.still_open(&self.schedule.open.concat()) {
            let noise = (self.has_met_enough_calls(&name) && self.has_same_parameters(&name)).then_some(noise);
            self.head.benchmark_mut(&name).into_iter().for_each(|run| run.details.suite_noise = noise);
        }
    }

    /// Values that each process draws anew would look like a change, and only more pairs can show that they vary.
    fn has_same_parameters(&self, name: &str) -> bool {
        self.base.as_ref().is_some_and(|base| base.values_of(name) == self.head.values_of(name))
    }

    fn has_met_enough_calls(&self, name: &str) -> bool {
        let (base, head) = self.runs(name);
        let time = base.into_iter().chain(head).filter_map(|run| run.metric(TIME)?.value()).fold(0.0, f64::max);
        let calls = self.states.get(name).map_or(0.0, |state| state.calls as f64);
        calls >= ENOUGH_CALLS || calls * time >= ENOUGH_NS
    }
}

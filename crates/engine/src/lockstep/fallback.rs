//! Sets a benchmark aside for rounds, where its harness's hook cannot measure it.

use super::runner::LockstepRunner;
use crate::scheduler::PairRunner;

impl LockstepRunner<'_> {
    /// If either side has a reason for rounds, this closes the benchmark, and keeps its share of the budget for them.
    pub(crate) fn leave_to_rounds_if_needed(&mut self, name: &str) {
        let (base, head) = self.runs(name);
        // Rounds would forgive a failure that comes and goes.
        let has_failed = head.is_some_and(|run| run.outcome.failure().is_some());
        if has_failed || base.into_iter().chain(head).all(|run| run.details.rounds_reason.is_none()) {
            return;
        }
        let schedule = &mut self.schedule;
        let rule = schedule.stopping_rules.entry(name.to_owned()).or_default();
        *rule = rule.closed();
        if self.left_to_rounds.insert(name.to_owned()) {
            let own = self.head.run.benchmarks.iter().filter(|run| !run.details.in_other_shard).count();
            // Half of what is left stays, since this may be only one of very few.
            let share = (schedule.job.plan.budget.duration() / own.max(1) as u32).min(schedule.budget.left() / 2);
            schedule.budget.shorten(share);
            self.kept_for_rounds += share;
        }
    }
}

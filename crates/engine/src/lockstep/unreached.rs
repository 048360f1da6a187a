//! Which processes are watched for what they reach, and what becomes of the proof.

use photofinish_core::judge::package_differences;
use photofinish_core::model::{FIRST_CALL, Side};

use super::runner::LockstepRunner;
use crate::reach::watch::{Cause, Reach, Watch};
use crate::scheduler::PairRunner;
use crate::scheduler::stopping_rule::Goal;

/// A benchmark that is still unproved is watched again in fresh processes, up to this pair.
const WATCHED_PAIRS: u16 = 3;

impl LockstepRunner<'_> {
    pub(crate) fn can_prove_unreached(&self) -> bool {
        let is_wanted = self.schedule.goal == Goal::Verdicts && !self.schedule.job.plan.measure_unreached;
        is_wanted && self.base.as_ref().is_some_and(|base| base.can_be_watched_with(&self.head))
    }

    /// Call it before workers are spawned. Only two that start together can be watched.
    pub(crate) fn start_watching(&mut self, wanted: &[Side]) {
        let are_fresh = wanted.len() > 1 && self.sides().iter().all(|side| side.needs_worker());
        self.watch = None;
        if self.wants_watch && are_fresh {
            self.watch = Watch::start(self.schedule.job).inspect_err(|cause| self.give_up_on_proof(cause)).ok();
        }
    }

    /// Call it once the workers have listed their benchmarks.
    pub(crate) fn watch_benchmarks(&mut self) {
        let workers: Vec<i32> = self.sides().iter().filter_map(|side| side.worker_pid()).collect();
        let package = self.base.as_ref().and_then(|base| package_differences(&base.run, &self.head.run).pop());
        let Some(watch) = self.watch.as_mut().filter(|_| workers.len() == 2) else {
            self.watch = None;
            return;
        };
        watch.end_listing(&workers);
        if let Some(package) = package {
            watch.at_start = Some(Cause::Unseen(format!("a package differs: {package}")));
        }
        if let Some(cause) = watch.at_start.clone() {
            self.give_up_on_proof(&cause);
        }
    }

    fn give_up_on_proof(&mut self, cause: &Cause) {
        self.schedule.job.note(&format!("Every benchmark counts as reached: {cause}"));
        (self.wants_watch, self.may_prove) = (false, false);
    }

    /// Whether the benchmark is to run in watched processes in this pair.
    pub(crate) fn awaits_proof(&self, name: &str) -> bool {
        let reach = self.states.get(name).and_then(|state| state.reach);
        let tries = self.schedule.stopping_rules.get(name).map_or(0, |rule| rule.tries);
        self.may_prove && tries < WATCHED_PAIRS && matches!(reach, None | Some(Reach::Unproved))
    }

    /// Otherwise the row would be untouched as soon as later pairs happened to bring its figure within the threshold.
    pub(crate) fn withdraw_contradicted_proof(&mut self, name: &str) {
        let is_proved = self.head.benchmark(name).is_some_and(|run| run.details.unreached);
        if is_proved
            && self.rows(name).first().is_some_and(|row| row.metric != FIRST_CALL && row.pairs > 0 && !row.unreached)
        {
            self.schedule
                .job
                .note(&format!("{name} ran nothing that differs, but its times do, so it is measured in full"));
            self.head.benchmark_mut(name).into_iter().for_each(|run| run.details.unreached = false);
        }
    }

    pub(crate) fn record_reach(&mut self, name: &str, reach: Reach, functions: Vec<String>) {
        if let Some(run) = self.head.benchmark_mut(name) {
            (run.details.unreached, run.details.changed_functions) = (reach == Reach::Unreached, functions);
            self.state(name).reach = Some(reach);
        }
        // A proof needs nothing from the rest of the pair, which can take minutes.
        if reach == Reach::Unreached {
            self.withdraw_contradicted_proof(name);
            self.close_if_decided_early(name);
        }
    }
}

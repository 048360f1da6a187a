//! A whole job: both set-ups, the measurement, and the limits around them.

mod ancestors;
pub mod calibration;
mod listing;
mod profiles;
mod sides;

use photofinish_core::comparison::Gap;
use photofinish_core::config::ExtraInfo;
use photofinish_core::judge::calibration::Calibration;
use photofinish_core::judge::first_call;
use photofinish_core::model::{Measurement, Problem, Run, Side};

use crate::scheduler::stopping_rule::Goal;
use crate::workspace::limits::LimitExceeded;
use crate::workspace::watchdog;
use crate::{EngineError, Job};

impl Job<'_> {
    /// Sets both checkouts up and measures them.
    pub fn measure(self) -> Result<Measurement, EngineError> {
        let measured = self.run(Goal::Verdicts);
        // Some refusals rest on what the set-up has just written, so the next job must see it run again.
        if let (Err(EngineError::Unmeasurable(_) | EngineError::SuspectCache(_)), Some(head)) =
            (&measured, self.workspace.kept(Side::Head))
        {
            head.forget()?;
        }
        measured
    }

    /// Measures the noise between two checkouts of one commit. No benchmark is stopped early.
    pub fn calibrate(self) -> Result<Calibration, EngineError> {
        let measurement = self.run(Goal::Calibration)?;
        let runs = || measurement.base.iter().chain([&measurement.head]);
        let failure = runs().flat_map(|run| &run.benchmarks).find_map(|benchmark| {
            let Problem { message, log } = benchmark.outcome.failure()?;
            Some(format!("{} failed: {message}\n{log}", benchmark.name))
        });
        let problem =
            runs().find_map(|run| run.problem.as_ref()).map(|problem| format!("{}\n{}", problem.message, problem.log));
        match (problem.or(failure), Calibration::of(&measurement, &self.plan.policy)) {
            (None, Some(calibration)) => Ok(calibration),
            (cause, _) => Err(EngineError::Unmeasurable(cause.unwrap_or_else(|| "no benchmark ran".to_owned()))),
        }
    }

    fn run(self, goal: Goal) -> Result<Measurement, EngineError> {
        if let Some(sandbox) = &self.workspace.sandbox {
            self.note(if sandbox.settings.set_up_has_network {
                "In a sandbox: `setup` has the network, and `run` has none"
            } else {
                "In a sandbox, with no network"
            });
        }
        let done = self.within_limits(|job| job.run_both_sides(goal));
        let Some(LimitExceeded { side, limit, message }) = self.workspace.limit_guard.exceeded() else { return done };
        if matches!(limit, photofinish_sandbox::Limit::Disk)
            && side.is_some_and(|side| self.workspace.restored_cache.includes(side))
        {
            return Err(EngineError::SuspectCache(message.clone()));
        }
        if *side != Some(Side::Head) {
            return Err(EngineError::Unmeasurable(message.clone()));
        }
        self.note(message);
        Ok(self.measurement(None, Run { problem: Some(Problem::new(message.clone())), ..Run::default() }))
    }

    /// In a sandbox, `work` is cancelled when it passes a limit. The workspace's limit guard then says which.
    fn within_limits<T>(self, work: impl FnOnce(Job<'_>) -> T) -> T {
        let Some(sandbox) = &self.workspace.sandbox else { return work(self) };
        let confined = Job { cancel: &self.workspace.limit_guard.cancel, ..self };
        watchdog::watch(self.workspace, &sandbox.settings.limits, self.cancel, || work(confined))
    }

    fn run_both_sides(self, goal: Goal) -> Result<Measurement, EngineError> {
        let Some(head) = &self.plan.head else { return Err(EngineError::Unmeasurable(Gap::Dropped.to_string())) };
        if let Some(problem) = self.set_up(Side::Head, head)? {
            // A head that does not build fails the gate whatever base does.
            return Ok(self.measurement(None, Run { problem: Some(problem), ..Run::default() }));
        }
        let base = self.plan.base.as_ref().filter(|base| base.can_run_in_rounds() == head.can_run_in_rounds());
        let mut measurement = match base {
            Some(base) => ancestors::measure_against_a_working_base(self, goal, base, head)?,
            None => self.measure_sides(goal, None, head)?,
        };
        first_call::drop_unjudged(&self.plan.policy, measurement.base.as_mut(), &mut measurement.head);
        if measurement.head.problem.is_none() {
            self.note_unused_settings(&measurement.head);
        }
        Ok(measurement)
    }

    /// Warns of settings that match no benchmark, since a misspelt name would silently switch a gate off.
    fn note_unused_settings(&self, head: &Run) {
        for (key, meaning) in self.plan.extra_info.iter().filter(|_| self.plan.shard.is_none()) {
            let metric = if *meaning == ExtraInfo::Bytes { "throughput" } else { key };
            if head.benchmarks.iter().all(|benchmark| benchmark.metric(metric).is_none()) {
                self.observer.warn(&format!("no benchmark on head has {key:?} in its extra_info"));
            }
        }
        // With a filter, a rule may rightly match nothing.
        for rule in self.plan.policy.rules.iter().filter(|_| self.plan.filter.is_none()) {
            if !head.benchmarks.iter().any(|benchmark| rule.pattern.matches(&benchmark.name)) {
                self.observer
                    .warn(&format!("no benchmark on head matches the rule for {:?}", rule.pattern.to_string()));
            }
        }
        let has_variants = head.benchmarks.iter().any(|benchmark| benchmark.variant.is_some());
        if let Some(name) = self.plan.variants.as_ref().filter(|_| !has_variants) {
            self.observer.warn(&format!("no benchmark on head has the parameter {name}, which `variants` names"));
        }
    }
}

//! Sets a suite up on two commits, and measures them in lockstep or in rounds. It knows no HTTP and no SQL, so
//! `photofinish compare` and a runner get the same result from it.

mod ancestors;
mod budget;
pub mod cache;
pub mod calibration;
mod cargo_lock;
mod contender;
mod crowding;
pub mod gpu;
mod harness;
mod lockstep;
mod looks;
mod machine;
mod overlay;
mod parameters;
mod procfs;
mod results;
mod rounds;
mod same_code;
mod schedule;
mod setup;
mod spawn;
mod warden;
mod worker;
mod workspace;

use std::io;

pub use machine::testbed;
use photofinish_core::calibration::Calibration;
use photofinish_core::comparison::Row;
use photofinish_core::config::ExtraInfo;
use photofinish_core::gate::Gap;
use photofinish_core::judge::first_call;
use photofinish_core::measurement::{Measurement, Outcome, Problem, Progress, Run, Side};
use photofinish_core::plan::{Commands, SuitePlan};
pub use photofinish_launcher::Cancel;
pub use workspace::Workspace;

use crate::contender::Contender;
use crate::gpu::Access;
use crate::looks::Goal;
use crate::warden::Breach;

/// Trouble that is not the fault of either commit. What is their fault is in the [`Measurement`].
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    Git(photofinish_git::GitError),
    #[error("cannot {doing}: {source}")]
    Io { doing: String, source: io::Error },
    #[error("{0}")]
    Unmeasurable(String),
    /// What was kept from an earlier job may be to blame for this. The job must begin again without it.
    #[error("{0}")]
    DoubtfulCache(String),
}

impl From<photofinish_git::GitError> for EngineError {
    fn from(error: photofinish_git::GitError) -> Self {
        match error {
            photofinish_git::GitError::Cancelled => Self::Cancelled,
            error => Self::Git(error),
        }
    }
}

fn io_error(doing: impl Into<String>) -> impl FnOnce(io::Error) -> EngineError {
    move |source| EngineError::Io { doing: doing.into(), source }
}

/// Hears how a job is going. It is called between samples, so it must return at once.
pub trait Observer {
    /// Whole lines, each with its line break.
    fn log(&self, lines: &str);
    fn progress(&self, progress: Progress);

    /// One benchmark's rows, once it needs no further pair.
    fn decided(&self, _rows: Vec<Row>) {}

    fn warn(&self, message: &str) {
        self.log(&format!("warning: {message}\n"));
    }
}

/// What every stage of one job needs.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub plan: &'a SuitePlan,
    pub workspace: &'a Workspace,
    pub gpu: Access<'a>,
    pub observer: &'a dyn Observer,
    pub cancel: &'a Cancel,
}

impl Job<'_> {
    /// Sets both checkouts up and measures them.
    pub fn measure(self) -> Result<Measurement, EngineError> {
        self.run(Goal::Verdicts)
    }

    /// For two checkouts of one commit. No benchmark is stopped early.
    pub fn calibrate(self) -> Result<Calibration, EngineError> {
        let measurement = self.run(Goal::Calibration)?;
        let runs = || measurement.base.iter().chain([&measurement.head]);
        let failure = runs().flat_map(|run| &run.benchmarks).find_map(|benchmark| match &benchmark.outcome {
            Outcome::Failed(problem) => {
                Some(format!("{} failed: {}\n{}", benchmark.name, problem.message, problem.log))
            }
            _ => None,
        });
        let problem =
            runs().find_map(|run| run.problem.as_ref()).map(|problem| format!("{}\n{}", problem.message, problem.log));
        match (problem.or(failure), Calibration::of(&measurement, &self.plan.policy)) {
            (None, Some(calibration)) => Ok(calibration),
            (cause, _) => Err(EngineError::Unmeasurable(cause.unwrap_or_else(|| "no benchmark ran".to_owned()))),
        }
    }

    fn run(self, goal: Goal) -> Result<Measurement, EngineError> {
        let (Some(sandbox), alarm) = (&self.workspace.sandbox, &self.workspace.alarm) else {
            return self.run_both_sides(goal);
        };
        self.note(if sandbox.settings.set_up_has_network {
            "In a sandbox: `setup` has the network, and `run` has none"
        } else {
            "In a sandbox, with no network"
        });
        let confined = Job { cancel: &alarm.cancel, ..self };
        let done =
            warden::watch(self.workspace, &sandbox.settings.limits, self.cancel, || confined.run_both_sides(goal));
        let Some(Breach { side, limit, message }) = alarm.breach() else { return done };
        if matches!(limit, photofinish_sandbox::Limit::Disk)
            && side.is_some_and(|side| self.workspace.inheritance.is_heir(side))
        {
            return Err(EngineError::DoubtfulCache(message.clone()));
        }
        if *side != Some(Side::Head) {
            return Err(EngineError::Unmeasurable(message.clone()));
        }
        self.note(message);
        Ok(self.measurement(None, Run { problem: Some(Problem::new(message.clone())), ..Run::default() }))
    }

    fn run_both_sides(self, goal: Goal) -> Result<Measurement, EngineError> {
        let Some(head) = &self.plan.head else { return Err(EngineError::Unmeasurable(Gap::Dropped.to_string())) };
        if let Some(problem) = self.set_up(Side::Head, head)? {
            // A head that does not build fails the gate whatever base does.
            return Ok(self.measurement(None, Run { problem: Some(problem), ..Run::default() }));
        }
        let base = self.plan.base.as_ref().filter(|base| base.is_in_rounds() == head.is_in_rounds());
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

    /// Returns what went wrong, if the commit is to blame.
    fn set_up(self, side: Side, commands: &Commands) -> Result<Option<Problem>, EngineError> {
        let problem = setup::run(self, side, commands)?;
        self.workspace.inheritance.check_side(side, problem.as_ref())?;
        Ok(problem)
    }

    /// For sides that are set up. If either cannot be started, nothing is measured.
    fn measure_sides(self, goal: Goal, base: Option<&Commands>, head: &Commands) -> Result<Measurement, EngineError> {
        let (base, head) = if head.is_in_rounds() {
            rounds::measure(self, goal, base, head)?
        } else {
            let mut base = base.map(|base| Contender::new(self, Side::Base, base));
            let mut head = Contender::new(self, Side::Head, head);
            schedule::run(self, goal, base.as_mut(), &mut head)?;
            (base.map(Contender::into_run), head.into_run())
        };
        Ok(self.measurement(base, head))
    }

    /// A misspelt name would otherwise switch a gate off in silence.
    fn note_unused_settings(&self, head: &Run) {
        for (key, meaning) in &self.plan.extra_info {
            let metric = if *meaning == ExtraInfo::Bytes { "throughput" } else { key };
            if head.benchmarks.iter().all(|benchmark| benchmark.metric(metric).is_none()) {
                self.observer.warn(&format!("no benchmark on head has {key:?} in its extra_info"));
            }
        }
        // A filter may be why a rule meets nothing.
        for rule in self.plan.policy.rules.iter().filter(|_| self.plan.filter.is_none()) {
            if !head.benchmarks.iter().any(|benchmark| rule.pattern().matches(&benchmark.name)) {
                self.observer
                    .warn(&format!("no benchmark on head matches the rule for {:?}", rule.pattern().to_string()));
            }
        }
        if let (Some(name), true) =
            (&self.plan.variants, head.benchmarks.iter().all(|benchmark| benchmark.variant.is_none()))
        {
            self.observer.warn(&format!("no benchmark on head has the parameter {name}, which `variants` names"));
        }
    }

    fn note(&self, line: &str) {
        self.observer.log(&format!("{line}\n"));
    }

    fn stage(&self, message: String) {
        self.note(&format!("== {message}"));
        self.observer.progress(Progress { message, done: 0, total: 0 });
    }

    fn measurement(&self, base: Option<Run>, head: Run) -> Measurement {
        let card = self.gpu.card();
        Measurement {
            testbed: machine::testbed(card),
            system: machine::system(card),
            base,
            head,
            substitute_base: None,
        }
    }
}

//! Sets one side up, and measures two sides by the method that their harness offers.

use photofinish_core::model::{Measurement, Problem, Run, Side};
use photofinish_core::planning::Commands;
use photofinish_core::text;

use crate::harness::{self, Driver};
use crate::lockstep::runner::Measured;
use crate::lockstep::side::LockstepSide;
use crate::rounds::driver::Purpose;
use crate::rounds::side::RoundsSide;
use crate::scheduler::Schedule;
use crate::scheduler::stopping_rule::Goal;
use crate::workspace::setup;
use crate::{EngineError, Job, lockstep, rounds};

impl<'a> Job<'a> {
    /// Returns what went wrong, if the commit is to blame.
    pub(super) fn set_up(self, side: Side, commands: &Commands) -> Result<Option<Problem>, EngineError> {
        // A download that failed once must not make base count as broken.
        let problem = setup::run(self, side, commands, side == Side::Base)?;
        self.workspace.restored_cache.check_side(side, problem.as_ref())?;
        Ok(problem)
    }

    /// The side as a profile needs it. `None` if its harness runs only in rounds.
    pub(super) fn side_to_profile(
        self,
        side: Side,
        commands: &'a Commands,
    ) -> Result<Option<LockstepSide<'a>>, EngineError> {
        match harness::driver(commands.harness) {
            Driver::Lockstep(driver) => Ok(Some(LockstepSide::new(self, side, commands, driver))),
            Driver::Rounds(_) if !commands.harness.is_hooked() => Ok(None),
            Driver::Rounds(driver) => {
                let mut side = RoundsSide::new(self, side, commands, driver);
                side.list()?;
                match &side.run.problem {
                    Some(problem) => Err(EngineError::Unmeasurable(problem.message.clone())),
                    None => Ok(side.in_lockstep(Purpose::Profiling)),
                }
            }
        }
    }

    /// Measures sides that are already set up. If either cannot be started, nothing is measured.
    pub(super) fn measure_sides(
        self,
        goal: Goal,
        base: Option<&'a Commands>,
        head: &'a Commands,
    ) -> Result<Measurement, EngineError> {
        let base = base.map(|base| (base, harness::driver(base.harness)));
        let (base, head) = match harness::driver(head.harness) {
            Driver::Lockstep(driver) => {
                let base = match base {
                    Some((base, Driver::Lockstep(driver))) => Some(LockstepSide::new(self, Side::Base, base, driver)),
                    _ => None,
                };
                let head = LockstepSide::new(self, Side::Head, head, driver);
                let Measured { base, head, .. } = lockstep::runner::measure(self, goal, base, head)?;
                (base, head)
            }
            Driver::Rounds(driver) => {
                let base = match base {
                    Some((base, Driver::Rounds(driver))) => Some(RoundsSide::new(self, Side::Base, base, driver)),
                    _ => None,
                };
                self.measure_with_rounds(goal, base, RoundsSide::new(self, Side::Head, head, driver))?
            }
        };
        Ok(self.measurement(base, head))
    }

    /// Where both harnesses can be hooked, rounds get only the benchmarks that lockstep leaves.
    fn measure_with_rounds(
        self,
        goal: Goal,
        mut base: Option<RoundsSide<'a>>,
        mut head: RoundsSide<'a>,
    ) -> Result<(Option<Run>, Run), EngineError> {
        rounds::runner::list(self, base.as_mut(), &mut head)?;
        let hooked_base = base.as_ref().map(|base| base.in_lockstep(Purpose::Timing));
        let measured = match (hooked_base, head.in_lockstep(Purpose::Timing)) {
            (Some(None), Some(_)) => {
                for benchmark in base.iter_mut().flat_map(|base| &mut base.run.benchmarks) {
                    benchmark.details.rounds_reason.get_or_insert_with(|| "its harness has no lockstep".to_owned());
                }
                None
            }
            (base, Some(head)) => Some(lockstep::runner::measure(self, goal, base.flatten(), head)?),
            (_, None) => None,
        };
        let Some(measured) = measured else {
            return rounds::runner::measure(Schedule::new(self, goal), base, head, None);
        };
        if measured.left_to_rounds.is_empty() {
            return Ok((measured.base, measured.head));
        }
        self.note(&format!("Measuring {} in rounds", text::count(measured.left_to_rounds.len(), "benchmark")));
        // Lockstep has kept the benchmarks in their places.
        head.run = measured.head;
        base.iter_mut().zip(measured.base).for_each(|(side, run)| side.run = run);
        rounds::runner::measure(measured.schedule.continued(), base, head, Some(&measured.left_to_rounds))
    }
}

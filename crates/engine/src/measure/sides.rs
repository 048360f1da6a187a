//! Sets one side up, and measures two sides by the method that their harness offers.

use photofinish_core::model::{Measurement, Problem, Side};
use photofinish_core::planning::Commands;

use crate::harness::{self, Driver};
use crate::lockstep::side::LockstepSide;
use crate::rounds::side::RoundsSide;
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

    /// `None` if the harness runs in rounds.
    pub(super) fn lockstep_side(self, side: Side, commands: &'a Commands) -> Option<LockstepSide<'a>> {
        let Driver::Lockstep(driver) = harness::driver(commands.harness) else { return None };
        Some(LockstepSide::new(self, side, commands, driver))
    }

    /// Measures sides that are already set up. If either cannot be started, nothing is measured.
    pub(super) fn measure_sides(
        self,
        goal: Goal,
        base: Option<&'a Commands>,
        head: &'a Commands,
    ) -> Result<Measurement, EngineError> {
        let (base, head) = match harness::driver(head.harness) {
            Driver::Lockstep(driver) => {
                let base = base.and_then(|base| self.lockstep_side(Side::Base, base));
                lockstep::runner::measure(self, goal, base, LockstepSide::new(self, Side::Head, head, driver))?
            }
            Driver::Rounds(driver) => {
                let base = match base.map(|base| (base, harness::driver(base.harness))) {
                    Some((base, Driver::Rounds(driver))) => Some(RoundsSide::new(self, Side::Base, base, driver)),
                    _ => None,
                };
                rounds::runner::measure(self, goal, base, RoundsSide::new(self, Side::Head, head, driver))?
            }
        };
        Ok(self.measurement(base, head))
    }
}

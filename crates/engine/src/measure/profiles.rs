//! The profiles of a job's rows. They are taken after the verdicts, and nothing that goes wrong in them is an error.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use photofinish_core::comparison::Row;
use photofinish_core::model::Side;
use photofinish_core::planning::Commands;
use photofinish_core::profile::{self, ProfileOutcome};

use crate::{EngineError, Job, lockstep};

impl<'a> Job<'a> {
    /// Profiles rows of the measurement that has just been taken in this workspace, the most important first. Rows that
    /// were `requested` may take the suite's whole budget.
    pub fn profile(self, rows: &[&Row], requested: bool) -> BTreeMap<String, ProfileOutcome> {
        let measuring = self.workspace.measuring_time.get().copied().unwrap_or_default();
        let budget = self.plan.budget.duration();
        let allowance = profile::allowance(measuring, budget).max(if requested { budget } else { Duration::ZERO });
        let (possible, impossible): (Vec<&Row>, _) = rows.iter().partition(|row| row.obstacle_to_profile().is_none());
        // Other people's libraries read the binaries that the job has built, and their faults must not cost the verdict.
        let taken = panic::catch_unwind(AssertUnwindSafe(|| self.take_profiles(&possible, allowance)));
        let taken = taken.unwrap_or_else(|_| Err(EngineError::Unmeasurable("the profiler has failed".to_owned())));
        let taken = taken.unwrap_or_else(|error| {
            let cause =
                self.workspace.limit_guard.exceeded().map_or_else(|| error.to_string(), |limit| limit.message.clone());
            vec![ProfileOutcome::failed(&cause); possible.len()]
        });
        let refused =
            impossible.iter().filter_map(|row| Some((row, ProfileOutcome::failed(row.obstacle_to_profile()?))));
        possible.iter().zip(taken).chain(refused).map(|(row, outcome)| (row.name.clone(), outcome)).collect()
    }

    /// Sets both checkouts up, and profiles a row that an earlier job has measured.
    pub fn set_up_and_profile(self, row: &Row) -> Result<BTreeMap<String, ProfileOutcome>, EngineError> {
        let sides = [(Side::Head, self.plan.head.as_ref()), (Side::Base, self.base_for(&[row]))];
        for (side, commands) in sides.into_iter().filter_map(|(side, commands)| Some((side, commands?))) {
            let set_up = self.within_limits(|job| job.set_up(side, commands));
            if let Some(limit) = self.workspace.limit_guard.exceeded() {
                return Err(EngineError::Unmeasurable(limit.message.clone()));
            }
            if let Some(problem) = set_up? {
                return Err(EngineError::Unmeasurable(format!("{}\n{}", problem.message, problem.log)));
            }
        }
        let profiles = self.profile(&[row], true);
        if self.cancel.is_raised() { Err(EngineError::Cancelled) } else { Ok(profiles) }
    }

    /// Base's commands, unless it is needed for none of the rows. It may then be broken.
    fn base_for(self, rows: &[&Row]) -> Option<&'a Commands> {
        self.plan.base.as_ref().filter(|_| rows.iter().any(|row| row.base.is_some()))
    }

    fn take_profiles(self, rows: &[&Row], allowance: Duration) -> Result<Vec<ProfileOutcome>, EngineError> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        self.within_limits(|job| {
            let side = |side, commands| Option::map_or(commands, Ok(None), |own| job.side_to_profile(side, own));
            let (base, head) = (side(Side::Base, self.base_for(rows))?, side(Side::Head, job.plan.head.as_ref())?);
            let head =
                head.ok_or_else(|| EngineError::Unmeasurable("its suite does not run in lockstep".to_owned()))?;
            lockstep::profiles::take(base, head, rows, allowance)
        })
    }
}

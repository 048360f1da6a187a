//! How many iterations and repetitions a case's next process gets. Settings in the case's source beat ours.

use std::time::Duration;

use super::case::Case;
use super::cost::Cost;
use crate::lockstep::pair::profiling;
use crate::rounds::driver::Purpose;

/// A profile needs no results, so its process may be ended early.
const REPETITIONS_OF_A_PROFILE: u32 = 500;

pub(super) struct Sizing {
    pub case: Case,
    pub cost: Cost,
    pub purpose: Purpose,
    pub can_fix_calls: bool,
    pub uses_gpu: bool,
    pub share_of_budget: Duration,
}

impl Sizing {
    /// The iterations to ask for.
    pub fn batch(&self) -> u64 {
        let least = if self.purpose == Purpose::Profiling { profiling::TURN } else { Duration::ZERO };
        self.iterations(self.cost.batch(self.uses_gpu, least.as_nanos() as f64, self.can_fix_calls))
    }

    /// The iterations that a repetition has when `batch` are asked for.
    pub fn iterations(&self, batch: u64) -> u64 {
        // A case with its own least time has its own number of iterations too.
        let has_own = self.has_fixed_iterations() || (self.case.has_min_time && !self.can_fix_calls);
        if has_own { self.cost.calls as u64 } else { batch }
    }

    /// Whether the library tries several numbers of iterations before its first repetition.
    pub fn has_trials(&self, iterations: u64) -> bool {
        !self.can_fix_calls && !self.has_fixed_iterations() && iterations > 1
    }

    /// How many samples a process can give.
    pub fn samples(&self) -> u32 {
        let batch = self.batch();
        match (self.case.repetitions, self.purpose) {
            (Some(own), _) => own.saturating_sub(self.has_trials(batch).into()),
            (None, Purpose::Profiling) => REPETITIONS_OF_A_PROFILE,
            (None, Purpose::Timing) => self.cost.repetitions(batch, self.share_of_budget),
        }
    }

    fn has_fixed_iterations(&self) -> bool {
        self.case.iterations.is_some_and(|own| self.cost.calls >= own as f64)
    }
}

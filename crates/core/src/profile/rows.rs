//! Which rows get a profile, and in how much time.

use std::time::Duration;

use super::functions::{ProfileOutcome, ProfiledFunction};
use crate::comparison::Row;
use crate::model::{FIRST_CALL, Method, TIME};
use crate::stats::verdict::Status;

/// The least time for profiles is a tenth of the budget, within these bounds. A profile needs seconds however quick
/// the verdict was.
const LEAST_ALLOWANCES: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(40)];

/// The time for the profiles that follow a measurement of this length.
pub fn allowance(measuring: Duration, budget: Duration) -> Duration {
    (measuring / 10).max((budget / 10).clamp(LEAST_ALLOWANCES[0], LEAST_ALLOWANCES[1]))
}

/// The rows that are profiled without being asked for, or with `all` every row that has a time. The largest change is
/// first.
pub fn wanted(rows: &[Row], all: bool) -> Vec<&Row> {
    let mut wanted: Vec<&Row> = rows.iter().filter(|row| row.is_timed() && (all || row.has_changed())).collect();
    wanted.sort_by(|one, other| other.size_of_change().total_cmp(&one.size_of_change()));
    wanted
}

impl Row {
    /// Whether a job has measured a time for it, on either side. Only such a row can have a profile.
    pub fn is_timed(&self) -> bool {
        let is_of_time = [TIME, FIRST_CALL].contains(&self.metric.as_str()) && self.unit == "ns";
        is_of_time && self.method.is_paired() && self.base.or(self.head).is_some()
    }

    /// Why no profile can be taken of a [timed](Self::is_timed) row, where that is known beforehand.
    pub fn obstacle_to_profile(&self) -> Option<&'static str> {
        (self.method == Method::Rounds).then_some("only benchmarks that are measured in lockstep can be profiled")
    }

    pub(super) fn has_changed(&self) -> bool {
        matches!(self.status, Status::Regression | Status::Improvement)
    }

    pub fn set_profile(&mut self, outcome: &ProfileOutcome) {
        match outcome {
            ProfileOutcome::Taken { profile, .. } => self.profile = Some(profile.clone()),
            ProfileOutcome::Failed { reason } => self.profile_note = Some(reason.clone()),
        }
    }

    /// Whether the profile is about what has become faster.
    pub fn is_faster(&self) -> bool {
        self.head.unwrap_or(0.0) < self.base.unwrap_or(0.0)
    }

    /// The profile's functions that have changed in the row's direction.
    pub fn causes(&self) -> impl Iterator<Item = &ProfiledFunction> {
        let functions = self.profile.iter().flat_map(|profile| &profile.functions);
        functions.take_while(|function| (function.change() < 0.0) == self.is_faster())
    }
}

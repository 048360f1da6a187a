//! Differential profiles: which functions a row's change of time is in.

mod difference;
mod export;
mod recording;
mod stacks;

use std::time::Duration;

pub use recording::{Recording, Sample, SourceLines};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use stacks::{Frame, FrameOrigin, Stack, Stacks};

use crate::comparison::Row;
use crate::model::{FIRST_CALL, Method, TIME};
use crate::stats::verdict::Status;
use crate::{display, text};

const MOST_FUNCTIONS: usize = 20;
const MOST_TEXT_CHARS: usize = 300;
/// The least time for profiles is a tenth of the budget, within these bounds. A profile needs seconds however quick
/// the verdict was.
const LEAST_ALLOWANCES: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(40)];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    /// Those whose own time differs by more than the sampling error. The largest change in the row's direction is first.
    pub functions: Vec<ProfiledFunction>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProfiledFunction {
    pub name: String,
    /// The project's files are given from the repository's root. Native code without line tables has none.
    pub file: Option<String>,
    /// Where it begins: on head, if it ran there.
    pub line: Option<u32>,
    /// Its own time, in nanoseconds per call of the benchmark.
    pub base: f64,
    pub head: f64,
    /// The line with most of its own time on head.
    pub busiest_line: Option<u32>,
    /// Its source differs between the sides.
    pub changed: bool,
    /// If not, the nearest of its callers whose source does, in the stack that has most of its change.
    pub changed_caller: Option<String>,
}

/// What came of profiling one benchmark.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProfileOutcome {
    Taken { profile: Profile, stacks: Stacks },
    Failed { reason: String },
}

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

    fn has_changed(&self) -> bool {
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

impl ProfiledFunction {
    pub fn change(&self) -> f64 {
        self.head - self.base
    }

    /// `+31 ms`.
    pub fn signed_change(&self) -> String {
        format!("{}{}", if self.change() < 0.0 { '−' } else { '+' }, display::quantity(self.change().abs(), "ns"))
    }

    /// `src/indexing.py:1502`.
    pub fn location(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        Some(self.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
    }

    /// `+31 ms in encode, src/indexing.py:1502, changed`.
    pub fn summary(&self) -> String {
        let start = format!("{} in {}", self.signed_change(), self.name);
        let caller = self.changed_caller.as_ref().map(|caller| format!("under {caller}, which changed"));
        let changed = self.changed.then(|| "changed".to_owned()).or(caller);
        [start].into_iter().chain(self.location()).chain(changed).collect::<Vec<_>>().join(", ")
    }
}

impl ProfileOutcome {
    pub fn failed(reason: &str) -> Self {
        Self::Failed { reason: text::one_line(reason, MOST_TEXT_CHARS) }
    }

    /// Whether it keeps to the limits that a [`Recording`] does. Whatever comes from a runner is checked.
    pub fn is_within_limits(&self) -> bool {
        match self {
            Self::Failed { reason } => is_plain(reason),
            Self::Taken { profile: Profile { functions }, stacks } => {
                let mut texts = functions
                    .iter()
                    .flat_map(|function| function.file.iter().chain(&function.changed_caller).chain([&function.name]));
                functions.len() <= MOST_FUNCTIONS && texts.all(|text| is_plain(text)) && stacks.are_within_limits()
            }
        }
    }
}

fn is_plain(text: &str) -> bool {
    text == text::one_line(text, MOST_TEXT_CHARS)
}

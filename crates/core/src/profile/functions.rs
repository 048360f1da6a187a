//! What a profile says of each function.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stacks::{MOST_TEXT_CHARS, Stacks, is_plain};
use crate::{display, text};

pub(super) const MOST_FUNCTIONS: usize = 20;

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
    /// Of its lines that only head has, the nearest to the busiest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_line: Option<u32>,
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

    /// Whether it keeps to the limits that a recording does. Whatever comes from a runner is checked.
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

//! The gate: whether a comparison allows a merge, and the exit code and title for each outcome.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    /// Head's set-up or one of its benchmarks fails.
    Failed,
    Regression,
    NotMeasured,
    Passed,
}

impl Gate {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Regression => 1,
            Self::Failed | Self::NotMeasured => 2,
        }
    }

    /// As JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Regression => "regression",
            Self::NotMeasured => "not_measured",
            Self::Passed => "passed",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Failed => "Head fails",
            Self::Regression => "Regression",
            Self::NotMeasured => "Not fully measured",
            Self::Passed => "No regression",
        }
    }
}

//! Whether a comparison may merge.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::concern::{Concern, Kind};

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
    pub(crate) fn of(concerns: &[Concern]) -> Self {
        let has = |kind| concerns.iter().any(|concern| concern.matter.kind == kind);
        if has(Kind::Failure) {
            Self::Failed
        } else if has(Kind::Regression) {
            Self::Regression
        } else if concerns.is_empty() {
            Self::Passed
        } else {
            Self::NotMeasured
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Regression => 1,
            Self::Failed | Self::NotMeasured => 2,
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

//! Whether a comparison may merge.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::comparison::{Row, SuiteState, SuiteSummary};
use crate::verdict::Status;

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
    pub(crate) fn of(suites: &[SuiteSummary], rows: &[Row]) -> Self {
        let has_row = |status| rows.iter().any(|row| row.status == status);
        let is_gap = |suite: &SuiteSummary| suite.state == SuiteState::NotMeasured && !suite.optional;
        if has_row(Status::Failed) || suites.iter().any(|suite| suite.state == SuiteState::Failed) {
            Self::Failed
        } else if has_row(Status::Regression) {
            Self::Regression
        } else if suites.is_empty() || suites.iter().any(is_gap) || rows.iter().any(Row::is_skipped_on_head_alone) {
            Self::NotMeasured
        } else {
            Self::Passed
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

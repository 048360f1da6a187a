//! One suite's part of a comparison: its state, gaps, rows and variants.

use std::borrow::Cow;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Gap, Row};
use crate::display;
use crate::model::{Problem, Sha};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SuiteSummary {
    pub name: String,
    pub optional: bool,
    pub state: SuiteState,
    /// Why the state is not `measured`.
    pub problem: Option<Problem>,
    /// The same as typed reasons, where the state is `not_measured`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Gap>,
    /// Why base could not be measured, where head could.
    pub base_problem: Option<Problem>,
    /// The ancestor that served in the place of a broken base.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub substitute_base: Option<Sha>,
    pub testbed: Option<String>,
    pub package_differences: Vec<PackageDifference>,
    #[serde(default)]
    pub variants: Vec<VariantRow>,
    /// How it was measured and judged, where that was not lockstep.
    #[serde(default)]
    pub remarks: Vec<String>,
}

/// One variant against its group's reference, both on head. It is shown, and never gated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VariantRow {
    pub group: String,
    pub reference: String,
    pub reference_ns: f64,
    pub variant: String,
    /// `reference_ns` divided by the speedup.
    pub variant_ns: f64,
    /// The median of the variant's raw samples.
    #[serde(default)]
    pub variant_median_ns: Option<f64>,
    pub speedup: f64,
    pub display: String,
    pub interval: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SuiteState {
    #[default]
    Measured,
    /// Head's set-up failed, or its harness did not start.
    Failed,
    /// Dropped, empty, undecided, unfinished, or lost to trouble of ours.
    NotMeasured,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PackageDifference {
    pub name: String,
    pub base: Option<String>,
    pub head: Option<String>,
}

impl std::fmt::Display for PackageDifference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [base, head] = [&self.base, &self.head].map(|version| version.as_deref().unwrap_or("none"));
        write!(f, "{} {base} → {head}", self.name)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SuiteVerdict {
    pub summary: SuiteSummary,
    pub rows: Vec<Row>,
}

impl SuiteSummary {
    /// An empty summary, which counts as measured until it gets a gap or fails.
    pub(crate) fn new(name: &str, optional: bool) -> Self {
        Self { name: name.to_owned(), optional, ..Self::default() }
    }

    /// Replaces the gaps and marks the suite as not measured. Does nothing if it has failed or `gaps` is empty.
    pub fn set_gaps(&mut self, gaps: Vec<Gap>) {
        if self.state != SuiteState::Failed && !gaps.is_empty() {
            let message = gaps.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ");
            (self.state, self.problem, self.gaps) = (SuiteState::NotMeasured, Some(Problem::new(message)), gaps);
        }
    }

    /// The suite's gaps. An older stored suite has only a message, which counts as [`Gap::Other`].
    pub(crate) fn all_gaps(&self) -> Cow<'_, [Gap]> {
        let is_untyped = self.state == SuiteState::NotMeasured && self.gaps.is_empty();
        if is_untyped { Cow::Owned(vec![Gap::Other]) } else { Cow::Borrowed(&self.gaps) }
    }

    /// Whether the suite's problem counts against the gate, which it does unless `optional` excuses all of it.
    pub fn problem_blocks_gate(&self) -> bool {
        self.state == SuiteState::Failed || !self.optional || self.gaps.iter().any(Gap::counts_in_an_optional_suite)
    }

    pub(crate) fn message(&self) -> &str {
        self.problem.as_ref().map_or("", |problem| &problem.message)
    }

    /// When its upload will be overdue, if the gate waits for one.
    pub fn due_at(&self) -> Option<DateTime<Utc>> {
        let [Gap::UploadAwaited { due_at, .. }] = self.gaps[..] else { return None };
        Some(due_at)
    }

    pub fn is_awaited(&self) -> bool {
        self.due_at().is_some()
    }

    pub fn stop_waiting_if_overdue(&mut self, now: DateTime<Utc>) {
        if let [Gap::UploadAwaited { testbed, wait, due_at }] = &self.gaps[..]
            && *due_at <= now
        {
            self.set_gaps(vec![Gap::UploadOverdue { testbed: testbed.clone(), wait: *wait }]);
        }
    }
}

impl VariantRow {
    /// The reference's time and the variant's, whose ratio is the speedup.
    pub fn quantities(&self) -> [String; 2] {
        display::pair(self.reference_ns, self.reference_ns / self.speedup, "ns")
    }
}

impl SuiteVerdict {
    /// Whether the harness ran on both sides and found no benchmark to measure.
    pub fn ran_and_found_nothing(&self) -> bool {
        let SuiteSummary { state, testbed, .. } = &self.summary;
        self.rows.is_empty() && *state == SuiteState::NotMeasured && testbed.is_some()
    }
}

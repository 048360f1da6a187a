//! What keeps a comparison from passing, and the acknowledgements that take it out of the count.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Gap;
use crate::comparison::{Row, SuiteState, SuiteSummary};
use crate::config::Threshold;
use crate::ids::Sha;
use crate::verdict::Status;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Failure,
    Regression,
    Gap,
    /// An undecided row that looks far slower, or any where the config says that they count.
    Inconclusive,
}

/// Identifies a concern across pushes, so that its acknowledgement still applies. It is stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Matter {
    pub kind: Kind,
    suite: String,
    /// A row's name and metric, or what is wrong with a whole suite.
    about: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Concern {
    pub matter: Matter,
    speedup: Option<f64>,
    interval: Option<[f64; 2]>,
    /// Why the row failed, or was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cause: Option<String>,
    /// Set for uploads, which have a row for each testbed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    testbed: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Acknowledgement {
    pub by: String,
    pub reason: String,
    pub at: DateTime<Utc>,
    /// The head whose verdict was acknowledged.
    pub commit: Sha,
}

impl Concern {
    pub(super) fn of_row(row: &Row, counts_inconclusive: bool, counts_removed: bool) -> Option<Self> {
        let kind = match row.status {
            Status::Failed => Kind::Failure,
            Status::Regression => Kind::Regression,
            Status::Inconclusive if counts_inconclusive || row.is_suspect() => Kind::Inconclusive,
            Status::Removed if counts_removed => Kind::Gap,
            _ if row.is_skipped_on_head_alone() => Kind::Gap,
            _ => return None,
        };
        Some(Self {
            matter: Matter { kind, suite: row.suite.clone(), about: vec![row.name.clone(), row.metric.clone()] },
            speedup: row.speedup,
            interval: row.interval,
            cause: row.note.clone().filter(|_| matches!(kind, Kind::Failure | Kind::Gap)),
            testbed: (!row.method.is_paired()).then(|| row.testbed.clone()),
        })
    }

    pub(super) fn of_failed_suite(suite: &SuiteSummary) -> Option<Self> {
        (suite.state == SuiteState::Failed).then(|| Self::of_suite(Kind::Failure, suite, suite.message().to_owned()))
    }

    pub(super) fn of_gap(suite: &SuiteSummary, gap: &Gap) -> Self {
        let message = if *gap == Gap::Other { suite.message().to_owned() } else { gap.to_string() };
        Self::of_suite(Kind::Gap, suite, message)
    }

    fn of_suite(kind: Kind, suite: &SuiteSummary, message: String) -> Self {
        let matter = Matter { kind, suite: suite.name.clone(), about: vec![message] };
        Self { matter, speedup: None, interval: None, cause: None, testbed: None }
    }

    /// An accepted regression may come out undecided the next time.
    pub(super) fn matters_that_can_lift_it(&self) -> Vec<Matter> {
        let as_regression =
            (self.matter.kind == Kind::Inconclusive).then(|| Matter { kind: Kind::Regression, ..self.matter.clone() });
        [self.matter.clone()].into_iter().chain(as_regression).collect()
    }

    /// Whether acknowledging this settles `later`, which is about the same row or suite.
    pub(super) fn settles(&self, later: &Self, threshold: Threshold) -> bool {
        let agree = |then: &Option<String>, now: &Option<String>| then.is_none() || then == now;
        let is_no_worse = match (self.speedup, later.speedup) {
            (Some(then), Some(now)) => now >= then.min(1.0) * threshold.bounds().0,
            (then, now) => then.is_none() && now.is_none(),
        };
        let overlaps = self.interval.zip(later.interval).is_some_and(|([low, _], [_, high])| high >= low);
        agree(&self.cause, &later.cause)
            && agree(&self.testbed, &later.testbed)
            && match later.matter.kind {
                // It is worse again when it has moved by more than the threshold, and by more than noise explains.
                Kind::Regression => is_no_worse || overlaps,
                // Its interval is wide, and would overlap anything.
                Kind::Inconclusive => is_no_worse,
                Kind::Failure | Kind::Gap => true,
            }
    }
}

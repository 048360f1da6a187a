//! What keeps a comparison from passing, and the acknowledgements that take it out of the count.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    /// Only where the config says that it counts.
    Inconclusive,
}

/// A concern is the same on a later push if this is.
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
    pub fn of_row(row: &Row, counts_inconclusive: bool) -> Option<Self> {
        let kind = match row.status {
            Status::Failed => Kind::Failure,
            Status::Regression => Kind::Regression,
            Status::Inconclusive if counts_inconclusive => Kind::Inconclusive,
            _ if row.is_skipped_on_head_alone() => Kind::Gap,
            _ => return None,
        };
        let matter = Matter { kind, suite: row.suite.clone(), about: vec![row.name.clone(), row.metric.clone()] };
        Some(Self { matter, speedup: row.speedup, interval: row.interval })
    }

    pub fn of_suite(suite: &SuiteSummary) -> Option<Self> {
        let kind = match suite.state {
            SuiteState::Failed => Kind::Failure,
            SuiteState::NotMeasured if !suite.optional => Kind::Gap,
            _ => return None,
        };
        let about = suite.problem.iter().map(|problem| problem.message.clone()).collect();
        Some(Self { matter: Matter { kind, suite: suite.name.clone(), about }, speedup: None, interval: None })
    }

    /// Whether acknowledging this settles `later`, which has the same matter. A regression is worse again when
    /// it has moved by more than the threshold, and by more than noise explains.
    pub fn settles(&self, later: &Self, threshold: Threshold) -> bool {
        let Some((then, now)) = self.speedup.zip(later.speedup) else { return true };
        let overlaps = self.interval.zip(later.interval).is_some_and(|([low, _], [_, high])| high >= low);
        self.matter.kind != Kind::Regression || now >= then * threshold.bounds().0 || overlaps
    }
}

//! The blockers that keep a comparison from passing the gate, and the acknowledgements that lift them.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Gap, Row, RowKind, SuiteState, SuiteSummary};
use crate::config::Threshold;
use crate::display;
use crate::model::{Sha, TIME};
use crate::stats::verdict::Status;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockerKind {
    Failure,
    Regression,
    Gap,
    /// An inconclusive row that is suspect (see [`Row::is_suspect`]), or any one under `fail_on_inconclusive`.
    Inconclusive,
}

impl BlockerKind {
    /// How rows of this kind block the gate, if they do.
    pub fn of_rows(kind: RowKind, counts_inconclusive: bool, counts_removed: bool) -> Option<Self> {
        match kind.status {
            Status::Failed => Some(Self::Failure),
            Status::Regression => Some(Self::Regression),
            Status::Inconclusive if counts_inconclusive || kind.is_suspect => Some(Self::Inconclusive),
            Status::Removed if counts_removed => Some(Self::Gap),
            _ => kind.is_skipped_on_head_alone.then_some(Self::Gap),
        }
    }
}

/// Identifies a blocker across pushes, so that its acknowledgement still applies. Its JSON form is stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BlockerKey {
    pub kind: BlockerKind,
    suite: String,
    /// A row's name and metric, or what is wrong with a whole suite.
    about: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blocker {
    #[serde(rename = "matter")]
    pub key: BlockerKey,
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

impl Blocker {
    /// One line that says what an acknowledgement of it accepts.
    pub fn description(&self) -> String {
        let BlockerKey { kind, suite, about } = &self.key;
        let [name, metric] = &about[..] else { return format!("{suite}: {}", about.join(" ")) };
        let (metric, unit) = if metric == TIME { (String::new(), "ns") } else { (format!(" ({metric})"), "") };
        let what = match kind {
            BlockerKind::Failure => "fails on head",
            BlockerKind::Regression => "has regressed",
            BlockerKind::Gap => "did not run on head",
            BlockerKind::Inconclusive => "is undecided",
        };
        let figure = self.speedup.map(|speedup| format!(", at {}", display::speedup(speedup, unit)));
        format!("{name}{metric} {what}{}", figure.unwrap_or_default())
    }

    pub(crate) fn of_row(row: &Row, counts_inconclusive: bool, counts_removed: bool) -> Option<Self> {
        let kind = BlockerKind::of_rows(RowKind::of(row), counts_inconclusive, counts_removed)?;
        Some(Self {
            key: BlockerKey { kind, suite: row.suite.clone(), about: vec![row.name.clone(), row.metric.clone()] },
            speedup: row.speedup,
            interval: row.interval,
            cause: row.note.clone().filter(|_| matches!(kind, BlockerKind::Failure | BlockerKind::Gap)),
            testbed: (!row.method.is_paired()).then(|| row.testbed.clone()),
        })
    }

    pub(crate) fn of_failed_suite(suite: &SuiteSummary) -> Option<Self> {
        (suite.state == SuiteState::Failed)
            .then(|| Self::of_suite(BlockerKind::Failure, suite, suite.message().to_owned()))
    }

    pub(crate) fn of_gap(suite: &SuiteSummary, gap: &Gap) -> Self {
        let message = if *gap == Gap::Other { suite.message().to_owned() } else { gap.to_string() };
        Self::of_suite(BlockerKind::Gap, suite, message)
    }

    fn of_suite(kind: BlockerKind, suite: &SuiteSummary, message: String) -> Self {
        let key = BlockerKey { kind, suite: suite.name.clone(), about: vec![message] };
        Self { key, speedup: None, interval: None, cause: None, testbed: None }
    }

    /// Its own key and, for an inconclusive row, a regression's: an accepted regression may be inconclusive next time.
    pub(crate) fn keys_that_can_lift_it(&self) -> Vec<BlockerKey> {
        let as_regression = (self.key.kind == BlockerKind::Inconclusive)
            .then(|| BlockerKey { kind: BlockerKind::Regression, ..self.key.clone() });
        [self.key.clone()].into_iter().chain(as_regression).collect()
    }

    /// Whether an acknowledgement of this blocker also covers `later`, which is about the same row or suite.
    pub(crate) fn covers(&self, later: &Self, threshold: Threshold) -> bool {
        let agree = |then: &Option<String>, now: &Option<String>| then.is_none() || then == now;
        let is_no_worse = match (self.speedup, later.speedup) {
            (Some(then), Some(now)) => now >= then.min(1.0) * threshold.bounds().0,
            (then, now) => then.is_none() && now.is_none(),
        };
        let overlaps = self.interval.zip(later.interval).is_some_and(|([low, _], [_, high])| high >= low);
        agree(&self.cause, &later.cause)
            && agree(&self.testbed, &later.testbed)
            && match later.key.kind {
                // A regression blocks again only if it has grown by more than the threshold and more than noise.
                BlockerKind::Regression => is_no_worse || overlaps,
                // An inconclusive row's interval would overlap almost anything, so only the speedup is compared.
                BlockerKind::Inconclusive => is_no_worse,
                BlockerKind::Failure | BlockerKind::Gap => true,
            }
    }
}

//! The API's bodies for the history of the default branch.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{State, StepBisection};
use crate::display;
use crate::model::{Better, Sha};

/// One metric of one benchmark on one testbed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Series {
    pub suite: String,
    pub name: String,
    pub metric: String,
    pub unit: String,
    pub better: Better,
    pub testbed: String,
}

/// It changes what the pages show, and never the gate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    #[default]
    Active,
    /// It is listed last, and its steps and drift are not listed.
    Ignored,
    /// It is listed only on request.
    Archived,
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Ignored => "ignored",
            Self::Archived => "archived",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Trends {
    /// The default branch, once git has been read.
    pub branch: Option<String>,
    /// New results are still being placed.
    pub updating: bool,
    /// The last attempt to read git failed, so newer results may be missing.
    pub git_failed: bool,
    pub suites: Vec<String>,
    pub testbeds: Vec<String>,
    pub metrics: Vec<String>,
    /// The largest recent changes first.
    pub benchmarks: Vec<Trend>,
    pub next_page: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Trend {
    #[serde(flatten)]
    pub series: Series,
    pub standing: Standing,
    /// Oldest first.
    pub recent: Vec<RecentValue>,
    /// Over the recent values.
    pub change: Option<Figure>,
    /// The change is more than noise.
    pub is_clear: bool,
    /// It is so only through steps that someone has dismissed.
    #[serde(default)]
    pub is_dismissed: bool,
    /// The two values that the change is of. It has no figure if one of them is not above zero.
    #[serde(default)]
    pub ends: Option<[f64; 2]>,
    /// Set if the newest measured commit has no value.
    #[serde(default)]
    pub absence: Option<Absence>,
    pub drift: Option<Drift>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Absence {
    /// The benchmark fails, or its whole suite does.
    Fails,
    Skipped,
    Gone,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RecentValue {
    pub commit: Sha,
    pub value: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Figure {
    pub speedup: f64,
    pub display: String,
}

impl Figure {
    /// `None` unless the speedup is finite and positive, which it is not when a value was zero or negative.
    pub fn new(speedup: f64, unit: &str) -> Option<Self> {
        (speedup.is_normal() && speedup > 0.0).then(|| Self { speedup, display: display::speedup(speedup, unit) })
    }
}

/// Small losses that have added up to more than the threshold.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Drift {
    #[serde(flatten)]
    pub figure: Figure,
    pub commits: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    #[default]
    Open,
    Confirmed,
    Dismissed,
}

impl Decision {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Confirmed => "confirmed",
            Self::Dismissed => "dismissed",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub id: i64,
    #[serde(flatten)]
    pub series: Series,
    /// The first measured commit of the new level. Any commit after `previous` may be the cause.
    pub commit: Sha,
    /// The commit on which the old level was measured.
    #[serde(default)]
    pub previous: Option<Sha>,
    /// How many follow `previous`, with `commit`, where git knows both.
    #[serde(default)]
    pub commits: Option<i32>,
    /// It was found in unpaired values, so its place may be a few measured commits off.
    #[serde(default)]
    pub is_estimate: bool,
    #[serde(default)]
    pub bisection: Option<StepBisection>,
    /// The commit of a later step that has undone this one.
    #[serde(default)]
    pub recovered_at: Option<Sha>,
    pub subject: Option<String>,
    pub committed_at: DateTime<Utc>,
    pub before: f64,
    pub after: f64,
    pub change: Option<Figure>,
    pub decision: Decision,
    /// Under the repository's path.
    pub comparison: String,
}

impl Step {
    pub fn is_worse(&self) -> bool {
        self.series.better.is_worse(self.before, self.after)
    }

    /// Whether asking for a bisection would start one, or let one go on that waits.
    pub fn can_be_bisected(&self) -> bool {
        self.commits.is_some()
            && self.bisection.as_ref().is_none_or(|bisection| !matches!(bisection.state, State::Running | State::Done))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StepList {
    /// Newest first.
    pub steps: Vec<Step>,
    /// The worst, on the first page.
    pub drifts: Vec<Trend>,
    pub next_page: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BenchmarkHistory {
    #[serde(flatten)]
    pub trend: Trend,
    /// Those that it also has.
    pub metrics: Vec<String>,
    pub testbeds: Vec<String>,
    /// Its own testbed's comes first.
    pub lines: Vec<Line>,
    pub tags: Vec<Tag>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Line {
    pub testbed: String,
    /// False where git has none of its commits, and they are in the order of measuring.
    pub in_git_order: bool,
    /// Its values are a chain of paired ratios.
    pub is_chained: bool,
    /// Oldest first.
    pub points: Vec<Point>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Point {
    pub commit: Sha,
    /// The number of first parents before it.
    pub position: i32,
    pub committed_at: DateTime<Utc>,
    pub value: f64,
    pub raw: f64,
    pub band: Option<[f64; 2]>,
    /// Under the repository's path.
    pub comparison: String,
    /// What has changed here in the method, the system or the packages.
    pub note: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tag {
    pub name: String,
    pub position: i32,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SetStanding {
    pub suite: String,
    pub name: String,
    pub standing: Standing,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Decide {
    pub decision: Decision,
}

//! The API's response bodies for comparisons and their jobs.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BisectionSummary, Obstacle, RunnerCalibration, State};
use crate::comparison::{Acknowledgement, Comparison, Gate, Origin, Revision, Row};
use crate::model::{Commit, Progress, Sha};
use crate::planning::{ShardNumber, SkippedSuite};
use crate::report::Recipe;
use crate::stats::verdict::Status;

/// One line of a list: a pull request's newest head, or a push.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ComparisonSummary {
    pub id: i64,
    /// The pull request's number.
    pub number: Option<i32>,
    pub title: String,
    pub author: Option<String>,
    pub closed: bool,
    pub head: Revision,
    pub state: State,
    pub gate: Option<Gate>,
    #[serde(default)]
    pub is_acknowledged: bool,
    #[serde(default)]
    pub idle: Option<Idle>,
    /// The headline once there is one, else why there is none.
    pub headline: Option<String>,
    pub created_at: DateTime<Utc>,
    /// Set while it has no verdict, if an earlier comparison of the same head has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_verdict: Option<LastVerdict>,
}

/// The verdict that a pull request's head had before it was run again.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LastVerdict {
    pub comparison_id: i64,
    pub gate: Gate,
    pub is_acknowledged: bool,
    pub headline: String,
}

/// Another comparison that a page leads to.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RelatedComparison {
    pub comparison_id: i64,
    pub pull_request: Option<i32>,
    pub head: Sha,
}

/// An acknowledgement that was taken back.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Withdrawal {
    pub by: String,
    pub at: DateTime<Utc>,
    pub acknowledgement: Acknowledgement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    PullRequest,
    Push,
    /// Someone asked for these two commits, or the service did so itself.
    Request,
    Backfill,
    Schedule,
    MergeQueue,
    /// Or an import.
    Upload,
}

impl From<&Origin> for Trigger {
    fn from(origin: &Origin) -> Self {
        match origin {
            Origin::PullRequest(_) => Self::PullRequest,
            Origin::Push => Self::Push,
            Origin::MergeGroup(_) => Self::MergeQueue,
            // Released clients refuse a trigger that they do not know.
            Origin::Request | Origin::Bisection(_) | Origin::TieDown(_) => Self::Request,
            Origin::Backfill => Self::Backfill,
            Origin::Schedule(_) => Self::Schedule,
            Origin::Upload(_) => Self::Upload,
        }
    }
}

/// Why a comparison has ended with nothing to judge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Idle {
    NoConfig,
    /// The config runs none on this occasion.
    NoSuite,
    NoUploads,
}

/// All that a comparison page shows.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ComparisonView {
    /// 0 for two commits that are compared on request, and not stored.
    pub id: i64,
    pub state: State,
    /// Why it failed, was cancelled or is delayed; or a remark on its config.
    pub message: Option<String>,
    pub pull_request: Option<PullRequest>,
    /// The merge base, once it is known.
    pub base: Option<Revision>,
    pub head: Revision,
    /// Set once every job has ended.
    pub comparison: Option<Comparison>,
    /// The rows that are decided, while a job has not ended.
    pub partial: Option<Comparison>,
    pub jobs: Vec<Job>,
    pub commits: Vec<MeasuredCommit>,
    #[serde(flatten)]
    pub review: Review,
    #[serde(flatten)]
    pub provenance: Provenance,
}

/// Where a comparison comes from, and which others stand before or after it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Provenance {
    /// `None` for two commits that are compared on request, and not stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<Trigger>,
    /// Its pull request's newest comparison, if that is another one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<RelatedComparison>,
    /// Set while it has no verdict, if an earlier comparison of the same head has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_verdict: Option<LastVerdict>,
    /// For a requested measurement: the pull request or the push that has its head among its commits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part_of: Option<RelatedComparison>,
    /// The bisection that asked for this comparison.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bisection_id: Option<i64>,
    /// The service asked for it, to limit the error of a long chain.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_tie_down: bool,
    /// The bisections that end at its head, newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bisections: Vec<BisectionSummary>,
    /// The jobs ran the commands of the config that is stored for the repository.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub uses_stored_config: bool,
    /// That config without its comments. It may hold secrets, so only pages for those with write access show it.
    #[serde(skip)]
    pub stored_config: Option<String>,
}

/// What the config and people have decided about a comparison.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Review {
    /// Also set where there is no comparison, since it could not be planned.
    pub gate: Option<Gate>,
    pub is_acknowledged: bool,
    pub idle: Option<Idle>,
    pub skipped_suites: Vec<SkippedSuite>,
    /// It is its pull request's newest.
    pub is_current: bool,
    pub is_fork: bool,
    /// An upload made it, so no runner of this server may run its code.
    pub is_uploaded: bool,
    /// For a fork's head that may run: who said so, or which rule.
    pub approved_by: Option<String>,
    /// All that its pull request had until then, oldest first.
    pub acknowledgements: Vec<Acknowledgement>,
    /// Those that were taken back, and no longer count.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withdrawals: Vec<Withdrawal>,
    /// Why the last command was not obeyed.
    pub refusal: Option<String>,
    /// The required suites that have not been uploaded, and are not overdue yet.
    pub awaited_uploads: Vec<String>,
}

impl ComparisonView {
    /// Whether the comparison is `Running` although none of its jobs is, as while its uploads are being judged.
    pub fn is_being_judged(&self) -> bool {
        self.state == State::Running && self.jobs.iter().all(|job| job.state != State::Running)
    }

    /// Whether all jobs have ended, and the verdict now waits only for a required upload.
    pub fn waits_for_uploads(&self) -> bool {
        let has_work = self.jobs.iter().any(|job| job.state.is_active());
        let is_open = !matches!(self.state, State::AwaitingApproval | State::Cancelled) && self.review.gate.is_none();
        is_open && !has_work && !self.review.awaited_uploads.is_empty()
    }

    /// The partial results, if they already fail the gate while the comparison is still active.
    pub fn early_failure(&self) -> Option<&Comparison> {
        let has_failed = |partial: &&Comparison| matches!(partial.gate, Gate::Failed | Gate::Regression);
        self.partial.as_ref().filter(|partial| self.state.is_active() && has_failed(partial))
    }

    /// Whether a maintainer may accept this result. A config that head has broken must be fixed instead.
    pub fn can_be_acknowledged(&self) -> bool {
        match self.review.gate {
            None => self.review.idle == Some(Idle::NoUploads) && self.pull_request.is_some(),
            Some(Gate::Passed) => false,
            Some(gate) => self.comparison.is_some() || gate == Gate::NotMeasured,
        }
    }

    /// Whether it has a regression that this server measured, and several commits that may be to blame.
    pub fn can_be_bisected(&self) -> bool {
        let has_regression = self.comparison.as_ref().is_some_and(|done| done.count(Status::Regression) > 0);
        let is_own = !self.jobs.is_empty() && !self.review.is_uploaded && self.provenance.bisection_id.is_none();
        has_regression && is_own && self.commits.len() > 1
    }

    pub fn obstacle(&self) -> Option<&Obstacle> {
        self.jobs.iter().find_map(|job| job.obstacle.as_ref())
    }

    /// Why no profile of one of its rows can be asked for.
    pub fn obstacle_to_profile(&self, row: &Row) -> Option<&'static str> {
        let has_other_base = self.results().is_some_and(|results| results.substitute_base_of(row).is_some());
        (row.obstacle_to_profile().or(has_other_base.then_some("base is broken")))
            .or(self.review.is_uploaded.then_some("it was measured elsewhere"))
    }

    pub fn recipe(&self) -> Recipe<'_> {
        Recipe { is_from_a_fork: self.review.is_fork, config: self.provenance.stored_config.as_deref() }
    }

    /// The final results, or else the partial ones.
    pub fn results(&self) -> Option<&Comparison> {
        self.comparison.as_ref().or(self.partial.as_ref())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PullRequest {
    pub number: i32,
    pub title: String,
    pub author: Option<String>,
    pub closed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MeasuredCommit {
    #[serde(flatten)]
    pub commit: Commit,
    /// The finished comparison in which this commit was the head, and its figure.
    pub comparison_id: Option<i64>,
    pub display: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    pub id: i64,
    pub suite: String,
    /// Set where a command asked for some of its benchmarks alone.
    #[serde(default)]
    pub filter: Option<String>,
    /// Set where the job measures one shard of its suite.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<ShardNumber>,
    pub state: State,
    pub needs: Vec<String>,
    /// Set while it is queued and no runner that could take it is connected: when it will count as
    /// not measured.
    #[serde(default)]
    pub gives_up_at: Option<DateTime<Utc>>,
    /// Set while it is queued, and the runner that could take it does not.
    #[serde(default)]
    pub obstacle: Option<Obstacle>,
    pub attempt: i32,
    pub runner: Option<String>,
    /// That runner's newest calibration from before the job.
    #[serde(default)]
    pub calibration: Option<RunnerCalibration>,
    pub progress: Option<Progress>,
    /// The end of the log. The whole is at `/repos/{owner}/{name}/jobs/{id}/log`.
    pub log: String,
}

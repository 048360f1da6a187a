//! The bodies of the JSON API. Readers ignore fields that they do not know.

mod fleet;
mod orders;
mod runs;
mod trends;
mod uploads;

use chrono::{DateTime, Utc};
pub use fleet::{
    Delay, Fleet, FleetJob, FleetRunner, INSTANCE_HEADER, MAX_LABELS, NewRunnerToken, QueueDepth, RunnerToken,
    RunnerTokenList,
};
pub use orders::{Acknowledge, Approve, Run};
pub use runs::{Backfill, Backfilled, MAX_BACKFILL, Measure, Queued, QueuedJob, RunList, RunSummary, RunView, Trigger};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use trends::{
    BenchmarkHistory, Decide, Decision, Drift, Figure, Line, Point, RecentValue, Series, SetStanding, Standing, Step,
    StepList, Tag, Trend, Trends,
};
pub use uploads::{
    DEFAULT_NAME, Imported, MAX_UPLOAD_BYTES, NewToken, Runs, Upload, UploadToken, UploadTokenList, Uploaded,
    UploadedPullRequest,
};

use crate::comparison::{Comparison, Revision, Row};
use crate::config::{Label, Threshold};
use crate::gate::{Acknowledgement, Gate};
use crate::ids::{Commit, RepoName, Sha};
use crate::measurement::{Measurement, Outcome, Problem, Progress};
use crate::plan::SuitePlan;
use crate::selection::SkippedSuite;

/// A lease that has had no heartbeat for this long goes back to the queue.
pub const LEASE_SECONDS: u32 = 30;
/// How much of one attempt's log is kept.
pub const MAX_LOG_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ErrorBody {
    pub error: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AddRepository {
    pub name: RepoName,
    pub clone_url: String,
    #[serde(default)]
    pub public: bool,
    /// The text of a config, for commits that have none.
    pub config: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AddedRepository {
    /// False if it was there, and its settings have been replaced.
    pub created: bool,
    pub url: String,
    pub webhook_url: String,
    /// Set if the server cannot reach the clone URL at present.
    pub warning: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RepositoryList {
    pub repositories: Vec<RepositorySummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RepositorySummary {
    pub name: RepoName,
    pub public: bool,
    pub open_pull_requests: i64,
    pub last_activity: Option<DateTime<Utc>>,
}

/// A repository's pull requests, and the measured commits of its default branch. Newest first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RepositoryOverview {
    pub name: RepoName,
    pub public: bool,
    /// Whether the default branch has a config, once that is known.
    #[serde(default)]
    pub has_config: Option<bool>,
    /// The GitHub App is installed on it.
    #[serde(default)]
    pub is_installed: bool,
    /// The App was, and is no more.
    #[serde(default)]
    pub is_removed: bool,
    pub pull_requests: Vec<ComparisonSummary>,
    pub history: Vec<ComparisonSummary>,
    /// Set when older entries exist; pass it as `?page=`.
    pub next_page: Option<u32>,
}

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Queued,
    Running,
    AwaitingApproval,
    Done,
    /// It could not be planned, or one of its jobs failed.
    Failed,
    Cancelled,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::AwaitingApproval => "awaiting_approval",
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }

    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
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
    /// For a fork's head that may run: who said so, or which rule.
    pub approved_by: Option<String>,
    /// All that its pull request had until then, oldest first.
    pub acknowledgements: Vec<Acknowledgement>,
    /// Why the last command was not obeyed.
    pub refusal: Option<String>,
    /// The required suites that have not been uploaded, and are not overdue yet.
    pub awaited_uploads: Vec<String>,
}

impl ComparisonView {
    /// Its jobs have ended, and its uploads may be about to change the verdict.
    pub fn is_being_judged(&self) -> bool {
        self.state == State::Running && self.jobs.iter().all(|job| job.state != State::Running)
    }

    /// Its jobs have ended, and it has no verdict until a required upload comes.
    pub fn waits_for_uploads(&self) -> bool {
        let has_work = self.jobs.iter().any(|job| job.state.is_active());
        let is_open = !matches!(self.state, State::AwaitingApproval | State::Cancelled) && self.review.gate.is_none();
        is_open && !has_work && !self.review.awaited_uploads.is_empty()
    }

    /// What has ended already fails the gate, whatever is still to come.
    pub fn early_failure(&self) -> Option<&Comparison> {
        let has_failed = |partial: &&Comparison| matches!(partial.gate, Gate::Failed | Gate::Regression);
        self.partial.as_ref().filter(|partial| self.state.is_active() && has_failed(partial))
    }

    /// A config that head has broken is head's to mend.
    pub fn can_be_acknowledged(&self) -> bool {
        match self.review.gate {
            None => self.review.idle == Some(Idle::NoUploads) && self.pull_request.is_some(),
            Some(Gate::Passed) => false,
            Some(gate) => self.comparison.is_some() || gate == Gate::NotMeasured,
        }
    }

    pub fn obstacle(&self) -> Option<&Obstacle> {
        self.jobs.iter().find_map(|job| job.obstacle.as_ref())
    }

    /// The comparison, or as much of it as there is.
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

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LeaseRequest {
    pub runner: Label,
    #[serde(default)]
    pub labels: Vec<Label>,
    /// What it has but does not offer this time, such as its other cards. Jobs go on waiting for these.
    #[serde(default)]
    pub other_labels: Vec<Label>,
    /// It takes only the jobs that need all of these.
    #[serde(default)]
    pub only_for: Vec<Label>,
}

/// A runner's word that it takes none of the jobs which its labels fit.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Declined {
    #[serde(flatten)]
    pub runner: LeaseRequest,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Obstacle {
    pub runner: String,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Lease {
    pub job: i64,
    /// Fences out a runner whose lease has passed to another.
    pub attempt: i32,
    pub repository: RepoName,
    /// What a runner keeps for the repository goes by this. A new repository can take an old one's name and address.
    #[serde(default)]
    pub repository_key: Option<String>,
    pub clone_url: String,
    pub pull_request: Option<i32>,
    /// Both commits have been on the default branch, so other jobs may use what they build.
    #[serde(default)]
    pub is_default_branch: bool,
    pub base: Sha,
    pub head: Sha,
    pub suite: SuitePlan,
}

impl Lease {
    /// An older server sends no key, and the name must do.
    pub fn cache_key(&self) -> &str {
        self.repository_key.as_deref().unwrap_or(self.repository.as_str())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Heartbeat {
    pub attempt: i32,
    pub progress: Option<Progress>,
    pub log: Option<LogChunk>,
    #[serde(default)]
    pub decided: Option<RowChunk>,
}

/// Rows that have been decided. `offset` counts those before them.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RowChunk {
    pub offset: u32,
    pub rows: Vec<Row>,
}

/// What an idle runner has found on the built-in workload.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunnerCalibration {
    pub runner: Label,
    pub testbed: String,
    /// The smallest that it held; `None` if it held none.
    pub threshold: Option<Threshold>,
    pub measured_at: DateTime<Utc>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CalibrationList {
    /// The newest of each runner.
    pub calibrations: Vec<RunnerCalibration>,
}

/// `offset` counts the bytes before this chunk, so that sending it twice does no harm.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LogChunk {
    pub offset: u32,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub attempt: i32,
    pub result: JobResult,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobResult {
    Measured(Box<Measurement>),
    /// Trouble on the runner, such as a clone that fails. The commits are not to blame.
    Trouble(Problem),
    /// The runner is shutting down, and another may take the job at once.
    HandedBack,
}

impl JobResult {
    pub fn problems_mut(&mut self) -> Vec<&mut Problem> {
        let measurement = match self {
            Self::Measured(measurement) => &mut **measurement,
            Self::Trouble(problem) => return vec![problem],
            Self::HandedBack => return Vec::new(),
        };
        let mut problems: Vec<_> = measurement.substitute_base.iter_mut().map(|base| &mut base.problem).collect();
        for run in measurement.base.iter_mut().chain([&mut measurement.head]) {
            problems.extend(&mut run.problem);
            problems.extend(run.benchmarks.iter_mut().filter_map(|benchmark| match &mut benchmark.outcome {
                Outcome::Failed(problem) => Some(problem),
                _ => None,
            }));
        }
        problems
    }
}

/// `runner`, or `runner labelled gpu`.
pub fn runner_with(labels: &[impl ToString]) -> String {
    let labels: Vec<String> = labels.iter().map(ToString::to_string).collect();
    if labels.is_empty() { "runner".to_owned() } else { format!("runner labelled {}", labels.join(", ")) }
}

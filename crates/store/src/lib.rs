//! Every SQL statement, the queue, the migrations and the private cluster.
//!
//! Transactions lock in one order: repository, bisection, comparison, job, task.

mod auth;
mod bisections;
mod comparisons;
mod db;
mod github;
mod history;
mod notices;
mod queue;
mod repositories;
mod results;
mod tasks;

pub use auth::runner_tokens::Grant;
pub use auth::sessions::{Access, Person, Session};
pub use bisections::progress::{OpenBisection, StoredProbe};
pub use bisections::starting::{NewBisection, UnexplainedStep};
pub use comparisons::chains::PairedJob;
pub use comparisons::plan_input::{Fork, PlanInput};
pub use comparisons::plans::{PlanOutcome, Planning};
pub use comparisons::requests::NamedRef;
pub use db::cluster::PrivateCluster;
pub use db::cluster::programs::{OLDEST_VERSION, find_programs};
pub(crate) use db::error::Result;
pub use db::error::{ClusterError, StoreError};
pub use db::ids::*;
pub use db::inspection::{Inspection, inspect, newest_migration};
pub use db::pool::Store;
pub use github::command_queue::{Command, CommandId, Target};
pub use github::commands::CommandOutcome;
pub use github::deliveries::{Change, Delivery, Received};
pub use github::identities::Identity;
pub use github::inbox::{InboxBatch, PendingDelivery};
pub use github::merge_groups::MergeGroup;
pub use github::outbox::{OwnComment, Publication};
pub use github::polling::{KnownPullRequest, RepositoryLink};
pub use github::pull_requests::PullRequestChange;
pub use github::pushes::Push;
pub use history::analyses::{Analysis, FoundRecovery, FoundStep, FoundTrend, IndexedSeries, NewestOutcomes, Observed};
pub use history::streams::{Candidate, EnvironmentChange, GitSource, PlacedRun};
pub use history::trends::{StoredTrend, TrendFilter};
pub use notices::{Channel, DueNotice, Told};
pub use queue::fleet::Reading;
pub use queue::jobs::JobAttempt;
pub use queue::runners::LeaseHolder;
pub use repositories::{Repository, RepositorySettings};
pub use results::paired_uploads::PairedRefusal;
pub use results::upload_verdicts::JudgedUploads;
pub use results::uploaded_runs::{MergedRun, Source, Stream};
pub use results::uploads::StoredUpload;
pub use sqlx::postgres::PgConnectOptions;
pub use tasks::{ClaimedTask, Task, TaskKind};

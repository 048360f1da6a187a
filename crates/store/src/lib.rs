//! Every SQL statement, the queue, the migrations and the private cluster.
//!
//! Transactions lock in one order: repository, comparison, job, task.

mod acknowledgements;
mod analyses;
mod calibrations;
mod cancellations;
mod cluster;
mod columns;
mod commands;
mod comparisons;
mod deliveries;
mod early_verdicts;
mod identities;
mod installations;
mod job_logs;
mod links;
mod lists;
mod merge_groups;
mod orders;
mod outbox;
mod planning;
mod plans;
mod pull_requests;
mod pushes;
mod queue;
mod reports;
mod repositories;
mod requests;
mod run_lists;
mod runs;
mod samples;
mod schedules;
mod sessions;
mod steps;
mod surveys;
mod tasks;
mod trends;
mod upload_tokens;
mod upload_verdicts;
mod uploaded_runs;
mod uploads;

use std::time::Duration;

pub use analyses::{Analysis, FoundStep, FoundTrend, Observed, SeriesId, SurveyedSeries};
pub use cluster::{ClusterError, PrivateCluster};
pub use commands::{Command, CommandId, Target};
pub use comparisons::ComparisonId;
pub use deliveries::{Change, Delivery, Received};
pub use identities::Identity;
pub use links::{Acquaintance, Link};
pub use merge_groups::MergeGroup;
pub use orders::Obeyed;
pub use outbox::{OwnComment, Publication};
pub use planning::{Fork, Subject};
pub use plans::{PlanOutcome, Planning};
pub use pull_requests::PullRequestChange;
pub use pushes::Push;
pub use queue::{HeldJob, JobId};
pub use repositories::{Repository, RepositoryId};
pub use sessions::{Access, Person, Session};
use sqlx::PgPool;
pub use sqlx::postgres::PgConnectOptions;
use sqlx::postgres::PgPoolOptions;
pub use surveys::{Candidate, GitSource, PlacedRun, StreamId, Upgrade};
pub use tasks::{Task, TaskKind};
pub use trends::{StoredTrend, TrendFilter};
pub use upload_verdicts::JudgedUploads;
pub use uploaded_runs::{Source, Stream, Sum};
pub use uploads::StoredUpload;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error("the database was written by a newer Photofinish (migration {0}); upgrade this one")]
    NewerSchema(i64),
    #[error("cannot migrate the database: {0}")]
    Migration(sqlx::migrate::MigrateError),
    #[error("a stored value cannot be read: {0}")]
    Unreadable(#[from] serde_json::Error),
}

impl StoreError {
    /// The database refused a value, such as text with a NUL. Sending it again will not help.
    pub fn is_bad_value(&self) -> bool {
        let Self::Database(sqlx::Error::Database(error)) = self else { return false };
        error.code().is_some_and(|code| code.starts_with("22"))
    }
}

type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(options: PgConnectOptions) -> Result<Self> {
        // On its own connection: a pool would report every failure as a time-out.
        let mut connection = sqlx::ConnectOptions::connect(&options).await?;
        sqlx::migrate!("../../migrations").run(&mut connection).await.map_err(|error| match error {
            sqlx::migrate::MigrateError::VersionMissing(version) => StoreError::NewerSchema(version),
            error => StoreError::Migration(error),
        })?;
        sqlx::Connection::close(connection).await?;
        // GitHub waits 10 s for an answer.
        let pool = PgPoolOptions::new().max_connections(10).acquire_timeout(Duration::from_secs(5));
        Ok(Self { pool: pool.connect_lazy_with(options) })
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query!("select 1 as one").fetch_one(&self.pool).await?;
        Ok(())
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

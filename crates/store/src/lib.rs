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
mod conclusions;
mod deliveries;
mod early_verdicts;
mod evidence;
mod fleet;
mod identities;
mod inbox;
mod inspection;
mod installations;
mod intake;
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
mod retention;
mod retries;
mod run_lists;
mod runner_tokens;
mod runners;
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
pub use cluster::{ClusterError, PrivateCluster, find_programs};
pub use commands::{Command, CommandId, Target};
pub use comparisons::ComparisonId;
pub use deliveries::{Change, Delivery, Received};
pub use fleet::Reading;
pub use identities::Identity;
pub use inbox::{Turn, Waiting};
pub use inspection::{Inspection, inspect, newest_migration};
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
pub use runner_tokens::Grant;
pub use runners::Holder;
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
        self.has_code("22")
    }

    /// The same transaction would fail in the same way.
    pub fn is_lasting(&self) -> bool {
        self.is_bad_value() || self.has_code("54") || matches!(self, Self::Unreadable(_))
    }

    pub fn is_a_lock_timeout(&self) -> bool {
        self.has_code("55P03")
    }

    fn has_code(&self, start: &str) -> bool {
        let Self::Database(sqlx::Error::Database(error)) = self else { return false };
        error.code().is_some_and(|code| code.starts_with(start))
    }
}

type Result<T> = std::result::Result<T, StoreError>;

static MIGRATIONS: sqlx::migrate::Migrator = sqlx::migrate!("../../migrations");

/// So that Postgres frees the locks of a server whose machine or network has gone.
const SESSION_SETTINGS: &str =
    "set tcp_keepalives_idle = 15; set tcp_keepalives_interval = 5; set tcp_keepalives_count = 3";

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    /// Deliveries must not wait behind reports and pages.
    inbox_pool: PgPool,
    intake: tokio::sync::mpsc::Sender<intake::Entry>,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(options: PgConnectOptions) -> Result<Self> {
        // On its own connection: a pool would report every failure as a time-out.
        let mut connection = sqlx::ConnectOptions::connect(&options).await?;
        MIGRATIONS.run(&mut connection).await.map_err(|error| match error {
            sqlx::migrate::MigrateError::VersionMissing(version) => StoreError::NewerSchema(version),
            error => StoreError::Migration(error),
        })?;
        sqlx::Connection::close(connection).await?;
        let inbox_pool = pool(2, options.clone());
        Ok(Self { pool: pool(10, options), intake: intake::start(inbox_pool.clone()), inbox_pool })
    }

    /// False for a standby, or a database that has been made read-only.
    pub async fn is_writable(&self) -> Result<bool> {
        let asked = sqlx::query_scalar!(r#"select current_setting('transaction_read_only') = 'off' as "is_writable!""#);
        Ok(asked.fetch_one(&self.inbox_pool).await?)
    }

    pub async fn close(&self) {
        self.inbox_pool.close().await;
        self.pool.close().await;
    }
}

fn pool(connections: u32, options: PgConnectOptions) -> PgPool {
    (PgPoolOptions::new().max_connections(connections))
        // GitHub waits 10 s for an answer.
        .acquire_timeout(Duration::from_secs(4))
        .after_connect(|connection, _| {
            Box::pin(async { sqlx::raw_sql(SESSION_SETTINGS).execute(connection).await.map(drop) })
        })
        // One that has only just been returned was tested then.
        .test_before_acquire(false)
        .before_acquire(|connection, facts| {
            Box::pin(async move {
                if facts.idle_for > Duration::from_millis(20) {
                    sqlx::Connection::ping(connection).await?;
                }
                Ok(true)
            })
        })
        .connect_lazy_with(options)
}

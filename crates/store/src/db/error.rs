//! How the store and its private Postgres fail.

use std::io;
use std::path::PathBuf;

use photofinish_core::model::archive::MAX_BENCHMARKS_OF_A_COMPARISON;
use sqlx::migrate::MigrateError;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error(transparent)]
    Superseded(#[from] Superseded),
    #[error("cannot migrate the database: {0}")]
    Migration(MigrateError),
    #[error("a stored value cannot be read: {0}")]
    Unreadable(#[from] serde_json::Error),
    #[error("cannot use a temporary file: {0}")]
    TemporaryFile(io::Error),
    #[error("the results were replaced while they were being read")]
    Replaced,
    #[error(
        "that makes {0} benchmarks for this commit, and the limit for a comparison is {MAX_BENCHMARKS_OF_A_COMPARISON}"
    )]
    TooManyBenchmarks(usize),
}

/// Why a server must leave the database to newer ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Superseded {
    #[error("a newer Photofinish is migrating the database to a schema that this one cannot use; upgrade this one")]
    Migrating,
    #[error("the database was written by a newer Photofinish (migration {0}); upgrade this one")]
    Migrated(i64),
}

// With `#[from]` it would be the source too, and be printed twice.
impl From<MigrateError> for StoreError {
    fn from(error: MigrateError) -> Self {
        Self::Migration(error)
    }
}

impl StoreError {
    /// The database refused a value, such as text with a NUL. Sending it again will not help.
    pub fn is_bad_value(&self) -> bool {
        self.has_code("22")
    }

    /// Whether retrying the transaction would fail in the same way.
    pub fn is_lasting(&self) -> bool {
        self.is_bad_value() || self.has_code("54") || matches!(self, Self::Unreadable(_))
    }

    pub fn is_a_lock_timeout(&self) -> bool {
        self.has_code("55P03")
    }

    pub(crate) fn is_a_deadlock(&self) -> bool {
        self.has_code("40P01")
    }

    fn has_code(&self, start: &str) -> bool {
        let (Self::Database(error) | Self::Migration(MigrateError::ExecuteMigration(error, _))) = self else {
            return false;
        };
        error.as_database_error().and_then(|error| error.code()).is_some_and(|code| code.starts_with(start))
    }
}

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

#[derive(Debug, thiserror::Error)]
pub enum ClusterError {
    #[error("Postgres {0} or later is not installed: install it (`apt install postgresql`), or set DATABASE_URL")]
    NotInstalled(u32),
    #[error("the data was written by Postgres {0}, which is not installed: install it (`apt install postgresql-{0}`)")]
    VersionMissing(u32),
    #[error("Postgres refuses to run as root, and there is no `postgres` account: create one, or set DATABASE_URL")]
    NoAccount,
    #[error("another Photofinish is using {0}: stop it, or pass another --data-dir")]
    InUse(PathBuf),
    #[error("Postgres did not start. Its log ends:\n{0}")]
    DidNotStart(String),
    #[error("cannot set up Postgres in {path}: {source}")]
    Io { path: PathBuf, source: io::Error },
}

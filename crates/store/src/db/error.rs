//! How the store fails.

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

    /// Whether retrying the transaction would fail in the same way.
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

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

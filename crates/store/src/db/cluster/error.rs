//! How the private Postgres fails.

use std::io;
use std::path::PathBuf;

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

//! The migrations, and how servers of different versions share one database.
//!
//! A server's version is the number of its newest migration.

pub(crate) mod fence;
mod first_release;
pub(crate) mod migrating;
mod watching;

use std::path::Path;

use sqlx::migrate::{Migration, Migrator};

use crate::Result;

static BUILT_IN: Migrator = sqlx::migrate!("../../migrations");

const DECLARATION: &str = "-- Oldest server: ";
/// Servers from before this version hold no locks, and cannot be asked to step aside.
const FIRST_FENCED: i64 = 17;

/// The migrations that a server has, oldest first.
pub struct Schema(Vec<Migration>);

impl Default for Schema {
    fn default() -> Self {
        Self(BUILT_IN.iter().cloned().collect())
    }
}

impl Schema {
    /// Adds the migrations in `directory`, so that a test can stand for a later version.
    pub async fn and_those_in(mut self, directory: &Path) -> Result<Self> {
        self.0.extend(Migrator::new(directory).await?.iter().cloned());
        self.0.sort();
        Ok(self)
    }

    pub fn version(&self) -> i64 {
        self.0.last().map_or(0, |migration| migration.version)
    }
}

/// The version of the oldest server that can serve on the migration. One that does not say allows no older server.
fn oldest_server(migration: &Migration) -> i64 {
    declared(migration).unwrap_or(migration.version)
}

fn declared(migration: &Migration) -> Option<i64> {
    let version = migration.sql.as_str().lines().next()?.strip_prefix(DECLARATION)?.parse().ok()?;
    (FIRST_FENCED..=migration.version).contains(&version).then_some(version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_new_migration_names_the_oldest_server_that_can_serve_on_it() {
        for migration in BUILT_IN.iter().filter(|migration| migration.version >= FIRST_FENCED) {
            let version = migration.version;
            assert!(
                declared(migration).is_some(),
                "migration {version} must begin with `{DECLARATION}N`, with N from {FIRST_FENCED} to {version}: \
                 see Compatibility in docs/reference/architecture.md"
            );
        }
    }
}

//! Looks at a database without migrating it.

use sqlx::{ConnectOptions, Connection};

use super::schema::{Schema, fence};
use crate::{PgConnectOptions, Result, Superseded};

pub struct Inspection {
    /// Postgres's major version.
    pub version: u32,
    /// False if a commit can be lost with the machine.
    pub is_durable: bool,
    pub has_tables: bool,
    /// The version of the last migration applied.
    pub migration: Option<i64>,
    /// Set if this version cannot serve on the schema.
    pub superseded: Option<Superseded>,
}

pub fn newest_migration() -> i64 {
    Schema::default().version()
}

pub async fn inspect(options: &PgConnectOptions) -> Result<Inspection> {
    let mut connection = options.connect().await?;
    let row = sqlx::query!(
        r#"select current_setting('server_version_num')::integer / 10000 as "version!",
               current_setting('fsync') = 'on' and current_setting('synchronous_commit') <> 'off' as "is_durable!",
               exists (select from pg_tables where schemaname = current_schema()) as "has_tables!",
               to_regclass('_sqlx_migrations') is not null as "is_ours!""#,
    );
    let row = row.fetch_one(&mut connection).await?;
    let mut migration = None;
    if row.is_ours {
        migration = sqlx::query_scalar("select max(version) from _sqlx_migrations").fetch_one(&mut connection).await?;
    }
    let superseded = match migration > Some(newest_migration()) {
        true => fence::by_migration(&mut connection, newest_migration()).await?,
        false => None,
    };
    connection.close().await?;
    Ok(Inspection {
        version: row.version.unsigned_abs(),
        is_durable: row.is_durable,
        has_tables: row.has_tables,
        migration,
        superseded,
    })
}

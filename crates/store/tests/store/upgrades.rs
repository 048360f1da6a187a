//! Stores of different versions on one database. A migration in a directory stands for one of the future.

use std::fs;
use std::path::Path;
use std::time::Duration;

use photofinish_core::timings::Timings;
use photofinish_store::{
    PgConnectOptions, PrivateCluster, Schema, Store, StoreError, Superseded, Task, newest_migration,
};
use sqlx::migrate::Migrator;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Executor, PgConnection, SqlSafeStr, Statement};
use tempfile::TempDir;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::Fixture;

const BRISK: Timings = Timings { lease: Duration::from_secs(2) };
/// It only bounds a test that fails.
const LONG: Duration = Duration::from_secs(60);

/// Today's schema and further migrations, each with its oldest server as a number of versions after today's.
async fn later(migrations: &[(i64, &str)]) -> Schema {
    let (directory, today) = (TempDir::new().unwrap(), newest_migration());
    for ((oldest, sql), version) in migrations.iter().zip(today + 1..) {
        let text = format!("-- Oldest server: {}\n{sql}", today + oldest);
        fs::write(directory.path().join(format!("{version}_future.sql")), text).unwrap();
    }
    Schema::default().and_those_in(directory.path()).await.unwrap()
}

async fn open(options: PgConnectOptions, migrations: &[(i64, &str)]) -> Result<Store, StoreError> {
    Store::open_with(options, BRISK, &later(migrations).await).await
}

async fn until(connection: &mut PgConnection, condition: &'static str) {
    let wait = async {
        while !sqlx::query_scalar::<_, bool>(condition).fetch_one(&mut *connection).await.unwrap() {
            sleep(Duration::from_millis(20)).await;
        }
    };
    timeout(LONG, wait).await.unwrap();
}

fn cause(opened: Result<Store, StoreError>) -> Superseded {
    match opened.err() {
        Some(StoreError::Superseded(cause)) => cause,
        other => panic!("it was not superseded: {other:?}"),
    }
}

#[tokio::test]
async fn a_migration_shuts_out_only_the_servers_before_its_oldest_and_disconnects_one_that_stays() {
    let Fixture { store: oldest, cluster, repository, _directory } = Fixture::new(BRISK).await;
    let migrations = [(0, "alter table tasks add column note text"), (1, "alter table sessions rename to visits")];
    let middle = open(cluster.connect_options(), &migrations[..1]).await.unwrap();
    for store in [&oldest, &middle] {
        store.enqueue(Task::Index(repository)).await.unwrap();
    }

    let newest = open(cluster.connect_options(), &migrations).await.unwrap();
    for store in [&middle, &newest] {
        store.enqueue(Task::Index(repository)).await.unwrap();
        assert_eq!(store.superseded(), None);
    }
    // It never looked for the notice, as if it had been cut off, and finds out as it connects again.
    assert!(oldest.enqueue(Task::Index(repository)).await.is_err());
    let expected = Superseded::Migrated(newest_migration() + 2);
    assert_eq!(oldest.superseded(), Some(expected));
    assert_eq!(cause(open(cluster.connect_options(), &[]).await), expected);
    open(cluster.connect_options(), &migrations[..1]).await.unwrap();
}

#[tokio::test]
async fn an_older_server_can_neither_start_nor_connect_during_a_migration_and_can_once_that_has_failed() {
    let Fixture { store, cluster, repository, _directory } = Fixture::new(BRISK).await;
    let mut other = cluster.connect_options().connect().await.unwrap();
    other.execute("select pg_advisory_lock(1)").await.unwrap();
    let failing = open(cluster.connect_options(), &[(1, "select pg_advisory_lock(1); select 1 / 0")]);
    let meanwhile = async {
        assert_eq!(timeout(LONG, store.until_superseded()).await.unwrap(), Superseded::Migrating);
        assert_eq!(cause(open(cluster.connect_options(), &[]).await), Superseded::Migrating);
        until(&mut other, "select exists (select from pg_locks where objid = 1 and not granted)").await;
        assert!(store.enqueue(Task::Index(repository)).await.is_err());
        other.execute("select pg_advisory_unlock(1)").await.unwrap();
    };
    let (failed, ()) = tokio::join!(failing, meanwhile);
    assert!(matches!(failed.err(), Some(StoreError::Migration(_))));
    until(&mut other, "select not exists (select from pg_locks where locktype = 'advisory')").await;
    open(cluster.connect_options(), &[]).await.unwrap().enqueue(Task::Index(repository)).await.unwrap();
}

#[tokio::test]
async fn a_migration_that_waits_for_a_table_holds_up_neither_an_older_server_nor_its_start() {
    let Fixture { store, cluster, repository, _directory } = Fixture::new(BRISK).await;
    let mut backup = cluster.connect_options().connect().await.unwrap();
    backup.execute("begin; lock tasks in access share mode").await.unwrap();
    let migrating = open(cluster.connect_options(), &[(0, "alter table tasks add column note text")]);
    let meanwhile = async {
        until(&mut backup, "select exists (select from pg_locks where not granted)").await;
        timeout(LONG, store.enqueue(Task::Index(repository))).await.unwrap().unwrap();
        timeout(LONG, open(cluster.connect_options(), &[])).await.unwrap().unwrap();
        backup.execute("commit").await.unwrap();
    };
    tokio::join!(migrating, meanwhile).0.unwrap();
    backup.execute("select note from tasks").await.unwrap();
}

/// Postgres refuses to run a prepared statement whose result has changed, as that of `select *` would.
#[tokio::test]
async fn no_statement_gains_a_column_when_the_tables_do() {
    let Fixture { cluster, _directory, .. } = Fixture::new(BRISK).await;
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.sqlx")).unwrap();
    let mut connection = cluster.connect_options().connect().await.unwrap();
    let widen = "do $$ declare name text; begin
                     for name in select tablename from pg_tables where schemaname = current_schema() loop
                         execute format('alter table %I add column of_the_future text', name);
                     end loop;
                 end $$";
    connection.execute(widen).await.unwrap();
    for file in files {
        let checked: serde_json::Value = serde_json::from_slice(&fs::read(file.unwrap().path()).unwrap()).unwrap();
        let sql = checked["query"].as_str().unwrap();
        let prepared = connection.prepare(AssertSqlSafe(sql).into_sql_str()).await;
        let columns = prepared.unwrap_or_else(|error| panic!("{error}: {sql}")).columns().len();
        assert_eq!(columns, checked["describe"]["columns"].as_array().unwrap().len(), "{sql}");
    }
}

/// Asks for tasks in the words of 0.1.0, between other statements.
fn like_the_first_release(mut connection: PgConnection) -> JoinHandle<()> {
    let claim = r#"update tasks set leased_until = now() + make_interval(secs => $2), attempts = attempts + 1, claim = gen_random_uuid()
             where kind = $1 and key = (select key from tasks where kind = $1 for update skip locked limit 1)"#;
    tokio::spawn(async move {
        loop {
            sqlx::query(claim).bind("plan").bind(30.0).execute(&mut connection).await.unwrap();
            sleep(Duration::from_millis(300)).await;
            connection.execute("select 1").await.unwrap();
            sleep(Duration::from_millis(300)).await;
        }
    })
}

#[tokio::test]
async fn nothing_is_migrated_under_a_server_of_the_first_release() {
    let directory = TempDir::new().unwrap();
    let cluster = PrivateCluster::start(directory.path()).await.unwrap();
    let mut other = cluster.connect_options().connect().await.unwrap();
    let migrator = Migrator::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../migrations")).await.unwrap();
    migrator.run_to(8, &mut other).await.unwrap();
    let released = like_the_first_release(cluster.connect_options().connect().await.unwrap());
    let meanwhile = async {
        sleep(Duration::from_secs(5)).await;
        let newest = sqlx::query_scalar::<_, i64>("select max(version) from _sqlx_migrations");
        assert_eq!(newest.fetch_one(&mut other).await.unwrap(), 8);
        released.abort();
    };
    // A connection that is no server's stays throughout.
    tokio::join!(timeout(LONG, open(cluster.connect_options(), &[])), meanwhile).0.unwrap().unwrap();
    other.close().await.unwrap();
}

//! Asks Postgres directly, past the service.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use sqlx::postgres::{PgConnectOptions, PgConnection};
use sqlx::{ConnectOptions, Connection};

/// It only bounds a trial that fails.
const TIMEOUT: Duration = Duration::from_secs(900);
const WORK_LEFT: &str =
    "select (select count(*) from tasks) + (select count(*) from deliveries where inbox_place is not null)
    + (select count(*) from jobs where state = 'queued' or state = 'running')";

/// The directory of its socket.
pub struct Database(pub PathBuf);

impl Database {
    pub async fn connect(&self) -> PgConnection {
        let options = PgConnectOptions::new_without_pgpass()
            .socket(&self.0)
            .port(5432)
            .username("photofinish")
            .database("postgres");
        photofinish_testkit::eventually("Postgres", async || options.connect().await.ok()).await
    }

    pub async fn count(&self, statement: &'static str) -> i64 {
        let mut connection = self.connect().await;
        let count = sqlx::query_scalar(statement).fetch_one(&mut connection).await.unwrap();
        connection.close().await.unwrap();
        count
    }

    pub async fn until_none(&self, statement: &'static str) {
        let started = Instant::now();
        while self.count(statement).await > 0 {
            assert!(started.elapsed() < TIMEOUT, "this never came to nothing: {statement}");
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    pub async fn until_idle(&self) {
        self.until_none(WORK_LEFT).await;
    }

    pub async fn assert_has_acted_on(&self, acknowledged: &[String]) {
        let lost = sqlx::query_scalar::<_, String>(
            "select unnest($1::text[]) except select guid from deliveries where inbox_place is null and not is_set_aside",
        );
        assert_eq!(
            lost.bind(acknowledged).fetch_all(&mut self.connect().await).await.unwrap(),
            [""; 0],
            "acknowledged, and lost"
        );
    }
}

//! Asks Postgres directly, past the service.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use sqlx::postgres::{PgConnectOptions, PgConnection, PgRow};
use sqlx::{ConnectOptions, Connection, FromRow};

/// It only bounds a trial that fails.
const TIMEOUT: Duration = Duration::from_secs(900);
const WORK_LEFT: &str = "select to_jsonb(tasks)::text from tasks
    union all select 'delivery ' || guid from deliveries where inbox_place is not null
    union all select format('job %s of comparison %s is %s, at attempt %s', id, comparison_id, state, attempt)
        from jobs where state = 'queued' or state = 'running'
    limit 30";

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

    /// Asks again if Postgres is killed meanwhile.
    pub async fn rows<T>(&self, statement: &'static str, texts: &[&str]) -> Vec<T>
    where
        T: for<'row> FromRow<'row, PgRow> + Send + Unpin,
    {
        loop {
            let (mut connection, query) = (self.connect().await, sqlx::query_as(statement));
            match texts.iter().fold(query, |query, text| query.bind(*text)).fetch_all(&mut connection).await {
                Ok(rows) => {
                    let _ = connection.close().await;
                    return rows;
                }
                Err(sqlx::Error::Io(_)) => {}
                Err(sqlx::Error::Database(error)) if error.code().is_some_and(|code| code.starts_with("57P")) => {}
                Err(error) => panic!("{error}: {statement}"),
            }
        }
    }

    /// The one column of each row.
    pub async fn texts(&self, statement: &'static str, texts: &[&str]) -> Vec<String> {
        self.rows(statement, texts).await.into_iter().map(|(text,)| text).collect()
    }

    pub async fn count(&self, statement: &'static str) -> i64 {
        self.rows::<(i64,)>(statement, &[]).await[0].0
    }

    /// Waits until the statement gives no row. Each row is a text that says what is still awaited.
    pub async fn until_none(&self, statement: &'static str, texts: &[&str]) {
        let started = Instant::now();
        loop {
            let awaited = self.texts(statement, texts).await;
            if awaited.is_empty() {
                return;
            }
            if started.elapsed() > TIMEOUT {
                panic!("gave up waiting for {awaited:#?}\nThis work is left: {:#?}", self.texts(WORK_LEFT, &[]).await);
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    pub async fn until_idle(&self) {
        self.until_none(WORK_LEFT, &[]).await;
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

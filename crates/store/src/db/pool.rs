//! The connections to Postgres.

use std::time::Duration;

use photofinish_core::timings::Timings;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{PgPool, Postgres, Transaction};

use super::inbox_writer;
use super::schema::fence::Fence;
use super::schema::{Schema, migrating};
use crate::Result;

/// Floats that a query turns into JSON keep every digit. Keepalives let Postgres free the locks of a server whose
/// machine or network has gone.
pub(crate) const SESSION_SETTINGS: &str = "set extra_float_digits = 2; set tcp_keepalives_idle = 15; set tcp_keepalives_interval = 5; set tcp_keepalives_count = 3";

pub(crate) const BEGIN_SNAPSHOT: &str = "begin isolation level repeatable read read only";

#[derive(Clone)]
pub struct Store {
    pub timings: Timings,
    pub(crate) fence: Fence,
    pub(crate) pool: PgPool,
    /// Deliveries have a pool of their own, so that they never wait behind reports and pages.
    pub(crate) inbox_pool: PgPool,
    /// The same for what a delivery's request does besides storing it, which may wait for a lock.
    delivery_pool: PgPool,
    pub(crate) inbox_writer: tokio::sync::mpsc::Sender<inbox_writer::Entry>,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(options: PgConnectOptions, timings: Timings) -> Result<Self> {
        Self::open_with(options, timings, &Schema::default()).await
    }

    pub async fn open_with(options: PgConnectOptions, timings: Timings, schema: &Schema) -> Result<Self> {
        // Migrations use their own connection, since a pool would report every failure to connect as a time-out.
        let mut connection = sqlx::ConnectOptions::connect(&options).await?;
        sqlx::raw_sql(SESSION_SETTINGS).execute(&mut connection).await?;
        migrating::migrate(&mut connection, schema, timings).await?;
        sqlx::Connection::close(connection).await?;
        let fence = Fence::new(schema.version());
        let pool = |connections, options| pool(connections, options, fence.clone());
        let inbox_pool = pool(2, options.clone());
        let delivery_pool = pool(3, options.clone());
        Ok(Self {
            timings,
            pool: pool(10, options),
            inbox_writer: inbox_writer::start(inbox_pool.clone()),
            inbox_pool,
            delivery_pool,
            fence,
        })
    }

    /// The same store, on the connections that are kept for deliveries.
    pub fn for_deliveries(&self) -> Self {
        Self { pool: self.delivery_pool.clone(), ..self.clone() }
    }

    /// False for a standby, or a database that has been made read-only.
    pub async fn is_writable(&self) -> Result<bool> {
        let asked = sqlx::query_scalar!(r#"select current_setting('transaction_read_only') = 'off' as "is_writable!""#);
        Ok(asked.fetch_one(&self.inbox_pool).await?)
    }

    pub(crate) async fn begin_snapshot(&self) -> Result<Transaction<'static, Postgres>> {
        Ok(self.pool.begin_with(BEGIN_SNAPSHOT).await?)
    }

    pub async fn close(&self) {
        self.inbox_pool.close().await;
        self.delivery_pool.close().await;
        self.pool.close().await;
    }
}

fn pool(connections: u32, options: PgConnectOptions, fence: Fence) -> PgPool {
    (PgPoolOptions::new().max_connections(connections))
        // GitHub waits only 10 s for the answer to a delivery.
        .acquire_timeout(Duration::from_secs(4))
        .after_connect(move |connection, _| {
            let fence = fence.clone();
            Box::pin(async move {
                sqlx::raw_sql(SESSION_SETTINGS).execute(&mut *connection).await?;
                fence.admit(connection).await
            })
        })
        // A connection that was just returned was tested then, so only an idle one is pinged.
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

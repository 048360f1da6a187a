//! Waits for servers of 0.1.0 to stop. They hold no lock, and would go on serving on a schema that they cannot use.

use std::time::{Duration, Instant};

use sqlx::PgConnection;
use tokio::time::sleep;

/// How the statement begins with which such a server asks for tasks, several times a second. Nothing else marks it.
const CLAIM: &str = "update tasks set leased_until = now() + make_interval(secs => $2), attempts = attempts + 1";
/// Postgres shows only a connection's last statement, so one look could miss it.
const QUIET: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(50);
const REMINDER: Duration = Duration::from_secs(30);

pub(super) async fn until_stopped(connection: &mut PgConnection) -> sqlx::Result<()> {
    let (mut seen_at, mut told_at) = (Instant::now(), None::<Instant>);
    while seen_at.elapsed() < QUIET {
        let others = sqlx::query_as::<_, (i64, Option<String>)>(
            "select count(*), string_agg(distinct coalesce(host(client_addr), 'a local socket'), ', ') filter (where starts_with(query, $1))
             from pg_stat_activity where datname = current_database() and backend_type = 'client backend' and pid <> pg_backend_pid()",
        );
        match others.bind(CLAIM).fetch_one(&mut *connection).await? {
            (0, _) => break,
            (_, None) => {}
            (_, Some(from)) => {
                seen_at = Instant::now();
                if told_at.is_none_or(|time| time.elapsed() > REMINDER) {
                    told_at = Some(seen_at);
                    tracing::warn!(
                        from,
                        "a server of 0.1.0 is using the database; stop it, and this one will migrate and start"
                    );
                }
            }
        }
        sleep(POLL).await;
    }
    Ok(())
}

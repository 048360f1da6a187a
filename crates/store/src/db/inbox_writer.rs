//! Inserts deliveries into the inbox in batches. Those that arrive during one commit share the next.

use std::collections::HashMap;
use std::time::Duration;

use photofinish_core::model::RepoName;
use sqlx::{PgConnection, PgPool};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use crate::{RepositoryId, Result};

const MOST_AT_ONCE: usize = 32;
/// How long the connection is kept for another batch. Returning it to the pool costs as much as the insert.
const LINGER: Duration = Duration::from_millis(20);
const TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Entry {
    pub guid: String,
    pub event: String,
    pub payload: Vec<u8>,
    pub pull_request: Option<i32>,
    pub name: RepoName,
    pub host: String,
    pub github_id: Option<i64>,
    pub answer: oneshot::Sender<Option<RepositoryId>>,
}

/// Spawns the writer, which ends when the last sender is dropped.
pub(crate) fn start(pool: PgPool) -> mpsc::Sender<Entry> {
    let (sender, mut entries) = mpsc::channel(MOST_AT_ONCE);
    tokio::spawn(async move {
        let mut batch = Vec::new();
        while entries.recv_many(&mut batch, MOST_AT_ONCE).await > 0 {
            let Ok(mut connection) = pool.acquire().await else {
                batch.clear();
                continue;
            };
            while !batch.is_empty() {
                let stored = timeout(TIMEOUT, insert(&mut connection, &batch)).await.ok().and_then(Result::ok);
                let has_failed = stored.is_none();
                let mut stored = stored.unwrap_or_default();
                for entry in batch.drain(..) {
                    let _ = entry.answer.send(stored.remove(&entry.guid));
                }
                if has_failed {
                    drop(connection.detach());
                    break;
                }
                let _ = timeout(LINGER, entries.recv_many(&mut batch, MOST_AT_ONCE)).await;
            }
        }
    });
    sender
}

async fn insert(connection: &mut PgConnection, batch: &[Entry]) -> Result<HashMap<String, RepositoryId>> {
    fn column<'a, T>(batch: &'a [Entry], field: impl Fn(&'a Entry) -> T) -> Vec<T> {
        batch.iter().map(field).collect()
    }
    let added = sqlx::query!(
        "insert into deliveries (guid, repository_id, event, payload, pull_request, inbox_place)
         select guid, r.id, event, payload, number, nextval('inbox_places')
         from unnest($1::text[], $2::text[], $3::bytea[], $4::integer[], $5::text[], $6::text[], $7::bigint[])
             as d (guid, event, payload, number, name, host, id)
         cross join lateral (select id from repositories where lower(name) = lower(d.name) and not is_removed
             and ((github_host, github_id) = (d.host, d.id) or by_hand and installation_id is null) limit 1) r
         on conflict do nothing returning guid, repository_id",
        column(batch, |entry| entry.guid.as_str()) as _,
        column(batch, |entry| entry.event.as_str()) as _,
        column(batch, |entry| entry.payload.as_slice()) as _,
        column(batch, |entry| entry.pull_request) as _,
        column(batch, |entry| entry.name.as_str()) as _,
        column(batch, |entry| entry.host.as_str()) as _,
        column(batch, |entry| entry.github_id) as _,
    );
    Ok(added.fetch_all(connection).await?.into_iter().map(|row| (row.guid, RepositoryId(row.repository_id))).collect())
}

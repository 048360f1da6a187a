//! The inbox: deliveries are stored in one statement and applied later, so that a burst waits for no lock.

use std::collections::BTreeSet;
use std::time::Duration;

use sqlx::{AssertSqlSafe, Postgres, Transaction};
use tokio::sync::oneshot;

use super::deliveries;
use super::identities::{self, IdentitySource};
use crate::db::inbox_writer::Entry;
use crate::{Change, Delivery, Identity, RepositoryId, Result, Store, Task, repositories, tasks};

pub struct PendingDelivery {
    pub guid: String,
    pub event: String,
    pub payload: Vec<u8>,
    /// The repository's name or visibility has changed since this delivery arrived.
    is_outdated: bool,
}

/// Holds a repository's lock. If it is dropped without [`Self::commit`], its deliveries stay in the inbox.
pub struct InboxBatch {
    tx: Transaction<'static, Postgres>,
    /// The last delivery's identity and our id for it. Most deliveries repeat it, so this saves a lookup.
    last: Option<(Identity, i64)>,
    /// The pull requests to read from GitHub afterwards.
    touched: BTreeSet<(i64, i32)>,
}

impl Store {
    /// Stores a push or a pull request event. `None` if it was not stored: [`Self::receive`] must then take it.
    pub async fn add_to_inbox(&self, delivery: &Delivery<'_>) -> Result<Option<RepositoryId>> {
        if !matches!(delivery.change, Change::PullRequest(_) | Change::Push(_)) {
            return Ok(None);
        }
        let pull_request = delivery.change.pull_request();
        let (answer, answered) = oneshot::channel();
        let (guid, event, payload) = (delivery.guid.to_owned(), delivery.event.to_owned(), delivery.payload.to_vec());
        let Identity { name, host, id: github_id, .. } = delivery.repository.clone();
        let entry = Entry { guid, event, payload, pull_request, name, host, github_id, answer };
        let _ = self.inbox_writer.send(entry).await;
        Ok(answered.await.map_err(|_| sqlx::Error::PoolTimedOut)?)
    }

    /// The repositories with a delivery that has waited in the inbox for over a second.
    pub async fn repositories_with_backlog(&self) -> Result<Vec<RepositoryId>> {
        let ids = sqlx::query_scalar!(
            "select id from repositories r where now() - interval '1 second' > (
                 select received_at from deliveries where repository_id = r.id and inbox_place is not null order by inbox_place limit 1)
             order by random()",
        );
        Ok(ids.fetch_all(&self.pool).await?.into_iter().map(RepositoryId).collect())
    }

    pub async fn has_waiting_delivery(&self, repository: RepositoryId, pull_request: i32) -> Result<bool> {
        let found = sqlx::query_scalar!(
            r#"select exists (select from deliveries where repository_id = $1 and inbox_place is not null and pull_request = $2) as "found!""#,
            repository.0,
            pull_request,
        );
        Ok(found.fetch_one(&self.pool).await?)
    }

    /// Takes the oldest waiting deliveries. It fails if the repository stays locked for `patience`, as during an import.
    pub async fn take_waiting(
        &self,
        repository: RepositoryId,
        pull_request: Option<i32>,
        most: i64,
        patience: Duration,
    ) -> Result<(InboxBatch, Vec<PendingDelivery>)> {
        // The commit need not be durable: if it is lost, the deliveries are back in the inbox.
        let begin =
            format!("begin; set local lock_timeout = {}; set local synchronous_commit = off", patience.as_millis());
        let mut tx = self.pool.begin_with(AssertSqlSafe(begin)).await?;
        repositories::lock(&mut tx, repository).await?;
        let taken = sqlx::query_as!(
            PendingDelivery,
            r#"with oldest as (select guid, inbox_place from deliveries where repository_id = $1 and inbox_place is not null
                                   and ($2::integer is null or pull_request = $2) order by inbox_place limit $3),
               taken as (update deliveries set inbox_place = null where guid = any(array(select guid from oldest))
                         returning guid, event, payload, received_at)
               select guid as "guid!", event, payload,
                   coalesce(received_at < (select changed_at from repositories where id = $1), false) as "is_outdated!"
               from taken join oldest using (guid) order by inbox_place"#,
            repository.0,
            pull_request,
            most,
        );
        let taken = taken.fetch_all(&mut *tx).await?;
        Ok((InboxBatch { tx, last: None, touched: BTreeSet::new() }, taken))
    }

    /// Takes a delivery that can never be applied out of the inbox. Its payload stays stored.
    pub async fn set_aside(&self, guid: &str) -> Result<()> {
        sqlx::query!("update deliveries set inbox_place = null, is_set_aside = true where guid = $1", guid)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}

impl InboxBatch {
    pub async fn apply(&mut self, waiting: &PendingDelivery, identity: &Identity, change: &Change) -> Result<()> {
        let repository = match &self.last {
            Some((same, repository)) if same == identity => *repository,
            _ => {
                let Some(known) = deliveries::find_served(&mut self.tx, identity).await? else { return Ok(()) };
                if !waiting.is_outdated {
                    let source = IdentitySource::Payload { is_repository_event: false };
                    identities::refresh(&mut self.tx, &known, identity, source).await?;
                    self.last = Some((identity.clone(), known.id));
                }
                known.id
            }
        };
        self.touched.extend(change.pull_request().map(|number| (repository, number)));
        deliveries::apply(&mut self.tx, repository, change, true).await
    }

    pub async fn commit(mut self) -> Result<()> {
        for (repository, number) in self.touched {
            tasks::enqueue(&mut self.tx, Task::FollowPullRequest(RepositoryId(repository), number)).await?;
        }
        Ok(self.tx.commit().await?)
    }
}

//! Deliveries that are stored in one statement, and acted on afterwards. So a burst waits for no lock.

use sqlx::{Postgres, Transaction};

use crate::{Change, Delivery, RepositoryId, Result, Store, deliveries, uploads};

/// A repository's oldest waiting delivery, with that repository's lock.
pub struct Waiting {
    pub guid: String,
    pub event: String,
    pub payload: Vec<u8>,
    tx: Transaction<'static, Postgres>,
}

impl Store {
    /// `None` if it is not stored, since it is rare or calls for a closer look: [`Self::receive`] takes those.
    pub async fn add_to_inbox(&self, delivery: &Delivery<'_>) -> Result<Option<RepositoryId>> {
        let pull_request = match &delivery.change {
            Change::PullRequest(change) => Some(change.number),
            Change::Push(_) => None,
            _ => return Ok(None),
        };
        let added = sqlx::query_scalar!(
            "insert into deliveries (guid, repository_id, event, payload, pull_request, inbox_place)
             select $1, id, $2, $3, $4, nextval('inbox_places') from repositories
             where lower(name) = lower($5) and not is_removed
                 and ((github_host, github_id) = ($6, $7) or by_hand and installation_id is null)
             on conflict do nothing returning repository_id",
            delivery.guid,
            delivery.event,
            delivery.payload,
            pull_request,
            delivery.repository.name.as_str(),
            delivery.repository.host,
            delivery.repository.id,
        );
        Ok(added.fetch_optional(&self.inbox_pool).await?.map(RepositoryId))
    }

    /// Those with a delivery that the request which brought it has left behind.
    pub async fn repositories_with_backlog(&self) -> Result<Vec<RepositoryId>> {
        let ids = sqlx::query_scalar!(
            "select id from repositories r where now() - interval '1 second' > (
                 select received_at from deliveries where repository_id = r.id and inbox_place is not null order by inbox_place limit 1)
             order by random()",
        );
        Ok(ids.fetch_all(&self.pool).await?.into_iter().map(RepositoryId).collect())
    }

    pub async fn has_waiting_delivery(&self, repository: RepositoryId, pull_request: Option<i32>) -> Result<bool> {
        let found = sqlx::query_scalar!(
            r#"select exists (select from deliveries where repository_id = $1 and inbox_place is not null
                                  and ($2::integer is null or pull_request = $2)) as "found!""#,
            repository.0,
            pull_request,
        );
        Ok(found.fetch_one(&self.pool).await?)
    }

    /// It fails if the repository stays locked, as by a long import.
    pub async fn next_waiting(&self, repository: RepositoryId, pull_request: Option<i32>) -> Result<Option<Waiting>> {
        // If this commit is lost, the delivery merely waits again.
        let mut tx =
            self.pool.begin_with("begin; set local lock_timeout = '2s'; set local synchronous_commit = off").await?;
        uploads::lock(&mut tx, repository).await?;
        let next = sqlx::query!(
            "update deliveries set inbox_place = null where guid = (
                 select guid from deliveries where repository_id = $1 and inbox_place is not null
                     and ($2::integer is null or pull_request = $2) order by inbox_place limit 1)
             returning guid, event, payload",
            repository.0,
            pull_request,
        );
        let next = next.fetch_optional(&mut *tx).await?;
        Ok(next.map(|row| Waiting { guid: row.guid, event: row.event, payload: row.payload, tx }))
    }

    /// For one that can never be acted on. It stays stored.
    pub async fn set_aside(&self, guid: &str) -> Result<()> {
        sqlx::query!("update deliveries set inbox_place = null where guid = $1", guid).execute(&self.pool).await?;
        Ok(())
    }
}

impl Waiting {
    pub async fn act(mut self, repository: &crate::Identity, change: &Change) -> Result<()> {
        if let Some(known) = deliveries::find_served(&mut self.tx, repository).await? {
            deliveries::act(&mut self.tx, &known, repository, change, true).await?;
        }
        Ok(self.tx.commit().await?)
    }
}

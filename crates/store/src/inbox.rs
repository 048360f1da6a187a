//! Deliveries that are stored in one statement, and acted on afterwards. So a burst waits for no lock.

use sqlx::{Postgres, Transaction};

use crate::{Change, Delivery, Identity, RepositoryId, Result, Store, deliveries, uploads};

pub struct Waiting {
    pub guid: String,
    pub event: String,
    pub payload: Vec<u8>,
    /// The repository's name or visibility has changed since.
    is_outdated: bool,
}

/// Holds a repository's lock. Unless it is ended, the deliveries that it took go on waiting.
pub struct Turn(Transaction<'static, Postgres>);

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

    pub async fn has_waiting_delivery(&self, repository: RepositoryId, pull_request: i32) -> Result<bool> {
        let found = sqlx::query_scalar!(
            r#"select exists (select from deliveries where repository_id = $1 and inbox_place is not null and pull_request = $2) as "found!""#,
            repository.0,
            pull_request,
        );
        Ok(found.fetch_one(&self.pool).await?)
    }

    /// Takes the oldest. It fails if the repository stays locked, as by a long import.
    pub async fn take_waiting(
        &self,
        repository: RepositoryId,
        pull_request: Option<i32>,
        most: i64,
    ) -> Result<(Turn, Vec<Waiting>)> {
        // If this commit is lost, the deliveries merely wait again.
        let mut tx =
            self.pool.begin_with("begin; set local lock_timeout = '2s'; set local synchronous_commit = off").await?;
        uploads::lock(&mut tx, repository).await?;
        let taken = sqlx::query_as!(
            Waiting,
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
        Ok((Turn(tx), taken))
    }

    /// For one that can never be acted on. It stays stored.
    pub async fn set_aside(&self, guid: &str) -> Result<()> {
        sqlx::query!("update deliveries set inbox_place = null, is_set_aside = true where guid = $1", guid)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}

impl Turn {
    pub async fn act(&mut self, waiting: &Waiting, repository: &Identity, change: &Change) -> Result<()> {
        let Some(known) = deliveries::find_served(&mut self.0, repository).await? else { return Ok(()) };
        deliveries::act(&mut self.0, &known, Some(repository).filter(|_| !waiting.is_outdated), change, true).await
    }

    pub async fn end(self) -> Result<()> {
        Ok(self.0.commit().await?)
    }
}

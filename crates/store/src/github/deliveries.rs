//! Stores a webhook delivery and what follows from it, in one transaction.

use sqlx::PgConnection;

use super::identities::{self, IdentitySource, KnownRepository};
use super::pull_requests::{self, EventSource};
use super::{command_queue, merge_groups, pushes};
use crate::{Command, Identity, MergeGroup, PullRequestChange, Push, RepositoryId, Result, Store, Task, tasks};

pub struct Delivery<'a> {
    pub guid: &'a str,
    pub event: &'a str,
    pub payload: &'a [u8],
    pub repository: Identity,
    /// The delivery came through the App.
    pub is_of_an_installation: bool,
    pub change: Change,
}

pub enum Change {
    PullRequest(Box<PullRequestChange>),
    Push(Push),
    MergeGroup(MergeGroup),
    Command(Command),
    /// The repository's name, owner or visibility has changed.
    Repository,
}

impl Change {
    pub(crate) fn pull_request(&self) -> Option<i32> {
        let Self::PullRequest(change) = self else { return None };
        Some(change.number)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Received {
    Stored,
    Duplicate,
    UnknownRepository,
}

impl Store {
    pub async fn receive(&self, delivery: &Delivery<'_>) -> Result<Received> {
        let mut tx = self.pool.begin().await?;
        let Some(known) = find_served(&mut tx, &delivery.repository).await? else {
            // The installation's own event may be late or lost, so GitHub is asked for the list.
            if delivery.is_of_an_installation {
                tasks::enqueue(&mut tx, Task::ListInstallations).await?;
            }
            tx.commit().await?;
            return Ok(Received::UnknownRepository);
        };
        let inserted = sqlx::query!(
            "insert into deliveries (guid, repository_id, event, payload) values ($1, $2, $3, $4) on conflict do nothing",
            delivery.guid,
            known.id,
            delivery.event,
            delivery.payload,
        );
        let is_new = inserted.execute(&mut *tx).await?.rows_affected() == 1;
        if is_new {
            let is_repository_event = matches!(delivery.change, Change::Repository);
            identities::refresh(&mut tx, &known, &delivery.repository, IdentitySource::Payload { is_repository_event })
                .await?;
        }
        apply(&mut tx, known.id, &delivery.change, is_new).await?;
        if let Some(number) = delivery.change.pull_request() {
            tasks::enqueue(&mut tx, Task::FollowPullRequest(RepositoryId(known.id), number)).await?;
        }
        tx.commit().await?;
        Ok(if is_new { Received::Stored } else { Received::Duplicate })
    }
}

/// Finds the repository unless it is removed. Its lock serialises its deliveries across all servers.
pub(crate) async fn find_served(tx: &mut PgConnection, identity: &Identity) -> Result<Option<KnownRepository>> {
    Ok(identities::find(tx, identity).await?.filter(|known| !known.is_removed))
}

pub(crate) async fn apply(tx: &mut PgConnection, repository: i64, change: &Change, is_new: bool) -> Result<()> {
    match change {
        Change::PullRequest(change) => {
            let source = if is_new { EventSource::Delivery } else { EventSource::Redelivery };
            pull_requests::apply(tx, repository, change, source).await
        }
        Change::Push(change) => pushes::apply(tx, repository, change).await,
        Change::MergeGroup(group) if is_new => merge_groups::apply(tx, repository, group).await,
        Change::Command(command) if is_new => command_queue::add(tx, repository, command).await,
        Change::Repository => {
            sqlx::query!("update repositories set changed_at = now() where id = $1 and $2", repository, is_new)
                .execute(&mut *tx)
                .await?;
            tasks::enqueue(tx, Task::Reconcile(RepositoryId(repository))).await?;
            tasks::enqueue(tx, Task::Index(RepositoryId(repository))).await
        }
        Change::MergeGroup(_) | Change::Command(_) => Ok(()),
    }
}

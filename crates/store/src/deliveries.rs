//! Stores a webhook delivery and what follows from it, in one transaction.

use chrono::{DateTime, Utc};
use photofinish_core::api::State;
use photofinish_core::ids::{RepoName, Sha};
use sqlx::PgConnection;

use crate::columns::from_text;
use crate::{ComparisonId, Result, Store, tasks};

pub struct Delivery<'a> {
    pub guid: &'a str,
    pub event: &'a str,
    pub payload: &'a [u8],
    pub repository: RepoName,
    pub change: Change,
}

pub enum Change {
    PullRequest(PullRequestChange),
    Push(Push),
}

pub struct PullRequestChange {
    pub number: i32,
    pub title: String,
    pub author: Option<String>,
    pub closed: bool,
    pub is_fork: bool,
    /// False for an event, such as a new title, that should start nothing by itself.
    pub wants_measuring: bool,
    pub updated_at: Option<DateTime<Utc>>,
    pub head: Sha,
    pub head_branch: Option<String>,
    pub previous_head: Option<Sha>,
    pub base_branch: Option<String>,
    pub base_hint: Option<Sha>,
}

pub struct Push {
    pub branch: String,
    pub head: Sha,
    pub before: Option<Sha>,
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
        // The lock puts a repository's deliveries in a row, whichever server takes them.
        let name = delivery.repository.as_str();
        let repository =
            sqlx::query_scalar!("select id from repositories where lower(name) = lower($1) for no key update", name);
        let Some(repository) = repository.fetch_optional(&mut *tx).await? else {
            return Ok(Received::UnknownRepository);
        };
        let inserted = sqlx::query!(
            "insert into deliveries (guid, repository_id, event, payload) values ($1, $2, $3, $4) on conflict do nothing",
            delivery.guid,
            repository,
            delivery.event,
            delivery.payload,
        );
        let is_new = inserted.execute(&mut *tx).await?.rows_affected() == 1;
        match &delivery.change {
            Change::PullRequest(change) => pull_request(&mut tx, repository, change, is_new).await?,
            Change::Push(change) => push(&mut tx, repository, change).await?,
        }
        tx.commit().await?;
        Ok(if is_new { Received::Stored } else { Received::Duplicate })
    }
}

/// A pull request as we knew it before this delivery.
struct Known {
    closed: bool,
    updated_at: Option<DateTime<Utc>>,
    head_sha: Option<String>,
    previous_sha: Option<String>,
    base_branch: Option<String>,
    /// `None` too where only an upload has made the comparison.
    state: Option<String>,
}

impl Known {
    /// Deliveries can come late and out of order, and GitHub's times count whole seconds.
    fn is_newer_than(&self, change: &PullRequestChange) -> bool {
        match self.updated_at.zip(change.updated_at) {
            Some((known, delivered)) if known != delivered => known > delivered,
            _ => {
                let follows_ours = change.previous_head.as_ref().map(Sha::as_str) == self.head_sha.as_deref();
                self.previous_sha.as_deref() == Some(change.head.as_str()) && !follows_ours
            }
        }
    }
}

async fn pull_request(tx: &mut PgConnection, repository: i64, change: &PullRequestChange, is_new: bool) -> Result<()> {
    let known = sqlx::query_as!(
        Known,
        r#"select p.closed, greatest(p.updated_at, case when c.from_upload and c.head_sha <> $3 then c.pushed_at end) as updated_at, c.head_sha as "head_sha?", c.previous_sha, c.base_branch,
               case when not c.from_upload then c.state end as state
           from pull_requests p left join comparisons c on c.pull_request_id = p.id
           where p.repository_id = $1 and p.number = $2 order by c.id desc limit 1"#,
        repository,
        change.number,
        change.head.as_str(),
    );
    let known = known.fetch_optional(&mut *tx).await?;
    // The state of this very head and base, if they are the current ones.
    let state: Option<State> = (known.as_ref())
        .filter(|known| {
            known.head_sha.as_deref() == Some(change.head.as_str()) && known.base_branch == change.base_branch
        })
        .and_then(|known| known.state.clone())
        .map(from_text)
        .transpose()?;
    // Redelivering is the way to retry what failed, and does nothing else.
    let is_retry = state == Some(State::Failed) && known.as_ref().is_some_and(|known| !known.closed);
    let is_current = is_new && !known.as_ref().is_some_and(|known| known.is_newer_than(change));
    if !is_current && !is_retry {
        return Ok(());
    }

    let id = sqlx::query_scalar!(
        "insert into pull_requests as p (repository_id, number, title, author, closed, updated_at) values ($1, $2, $3, $4, $5, $6)
         on conflict (repository_id, number) do update set
             title = case when $7 then $3 else p.title end,
             closed = case when $7 then $5 else p.closed end,
             updated_at = greatest(p.updated_at, $6)
         returning id",
        repository,
        change.number,
        change.title,
        change.author,
        change.closed,
        change.updated_at,
        is_current,
    );
    let id = id.fetch_one(&mut *tx).await?;
    if change.closed {
        cancel(tx, id, "The pull request was closed.").await?;
        return yield_status(tx, id).await;
    }
    let is_needed = match state {
        // An edit that overtakes a push carries the new head, and makes the push look late.
        None => change.wants_measuring || known.as_ref().is_some_and(|known| known.head_sha.is_some()),
        Some(State::Failed | State::Cancelled) => change.wants_measuring,
        // While it was closed, the merge base may have moved, or another pull request set the status.
        Some(_) => known.as_ref().is_some_and(|known| known.closed),
    };
    if !is_needed {
        return Ok(());
    }
    cancel(tx, id, &format!("Superseded by {}.", change.head.short())).await?;
    yield_status(tx, id).await?;
    let state = if change.is_fork { State::AwaitingApproval } else { State::Queued };
    let comparison = sqlx::query_scalar!(
        "insert into comparisons (repository_id, pull_request_id, head_sha, head_branch, base_branch, previous_sha, base_hint_sha, state,
                                  pushed_at)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9) returning id",
        repository,
        id,
        change.head.as_str(),
        change.head_branch,
        change.base_branch,
        change.previous_head.as_ref().map(Sha::as_str),
        change.base_hint.as_ref().map(Sha::as_str),
        state.name(),
        change.updated_at,
    );
    let comparison = ComparisonId(comparison.fetch_one(&mut *tx).await?);
    if !change.is_fork {
        return tasks::plan(tx, comparison).await;
    }
    tasks::judge_uploads(tx, repository, &[change.head.to_string()]).await?;
    tasks::publish(tx, comparison).await
}

async fn cancel(tx: &mut PgConnection, pull_request: i64, reason: &str) -> Result<()> {
    let cancelled = sqlx::query!(
        r#"update comparisons c set state = 'cancelled', message = $2, finished_at = now() from comparisons before
           where before.id = c.id and c.pull_request_id = $1 and c.state in ('queued', 'awaiting_approval')
           returning c.id, c.base_sha is not null or before.state = 'awaiting_approval' as "was_pending!""#,
        pull_request,
        reason,
    );
    for comparison in cancelled.fetch_all(&mut *tx).await? {
        sqlx::query!(
            "update jobs set state = 'cancelled', finished_at = now() where comparison_id = $1 and state in ('queued', 'running')",
            comparison.id,
        )
        .execute(&mut *tx)
        .await?;
        if comparison.was_pending {
            tasks::publish(tx, ComparisonId(comparison.id)).await?;
        }
    }
    Ok(())
}

/// A pull request is leaving its head commit. If another has that commit too, the status is now theirs.
async fn yield_status(tx: &mut PgConnection, pull_request: i64) -> Result<()> {
    let other = sqlx::query_scalar!(
        "select other.id from comparisons ours join comparisons other using (repository_id, head_sha)
         where ours.id = (select max(id) from comparisons where pull_request_id = $1) and other.pull_request_id <> $1
         limit 1",
        pull_request,
    );
    match other.fetch_optional(&mut *tx).await? {
        Some(other) => tasks::publish(tx, ComparisonId(other)).await,
        None => Ok(()),
    }
}

async fn push(tx: &mut PgConnection, repository: i64, push: &Push) -> Result<()> {
    let comparison = sqlx::query_scalar!(
        "insert into comparisons (repository_id, head_sha, head_branch, base_branch, previous_sha, state)
         select $1, $2, $3, $3, $4, 'queued' where not exists (
             select from comparisons where repository_id = $1 and head_sha = $2 and pull_request_id is null
                 and state <> 'failed' and not from_upload and requested is null)
         returning id",
        repository,
        push.head.as_str(),
        push.branch,
        push.before.as_ref().map(Sha::as_str),
    );
    if let Some(comparison) = comparison.fetch_optional(&mut *tx).await? {
        tasks::plan(tx, ComparisonId(comparison)).await?;
    }
    // Even a commit that is known may have rewritten the history.
    tasks::survey(tx, repository).await
}

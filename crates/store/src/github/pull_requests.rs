//! Follows a pull request: each new head or base gets a comparison, and the older ones are cancelled.

use chrono::{DateTime, Utc};
use photofinish_core::api::State;
use photofinish_core::comparison::Origin;
use photofinish_core::model::Sha;
use sqlx::PgConnection;

use crate::comparisons::lifecycle::{self, NewComparison};
use crate::comparisons::plans;
use crate::db::columns::from_text;
use crate::{ComparisonId, RepositoryId, Result, Store, Task, repositories, tasks};

pub struct PullRequestChange {
    pub number: i32,
    pub title: String,
    pub author: Option<String>,
    pub closed: bool,
    pub is_fork: bool,
    pub is_draft: bool,
    pub labels: Vec<String>,
    /// False for an event, such as a new title, that should start nothing by itself.
    pub wants_measuring: bool,
    pub updated_at: Option<DateTime<Utc>>,
    pub head: Sha,
    pub head_branch: Option<String>,
    pub head_repository: Option<String>,
    /// Set only by an event that brings this head.
    pub pusher: Option<String>,
    pub previous_head: Option<Sha>,
    pub base_branch: Option<String>,
    pub base_hint: Option<Sha>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EventSource {
    Delivery,
    Redelivery,
    /// A read from GitHub's API, with the stored revision from before the call.
    Poll(Option<i64>),
}

/// The stored pull request and its newest comparison, before the change is applied.
struct PullRequestRow {
    id: i64,
    revision: i64,
    closed: bool,
    is_draft: bool,
    labels: Vec<String>,
    updated_at: Option<DateTime<Utc>>,
    comparison: Option<i64>,
    head_sha: Option<String>,
    previous_sha: Option<String>,
    base_branch: Option<String>,
    /// The comparison's state. It is also `None` if an upload made the comparison.
    state: Option<String>,
    /// A change of labels could still change which suites run.
    is_undecided: Option<bool>,
}

impl PullRequestRow {
    /// Whether `change` is stale. Deliveries can come late and out of order, and GitHub's times are whole seconds.
    fn is_newer_than(&self, change: &PullRequestChange, source: EventSource) -> bool {
        match (source, self.updated_at.zip(change.updated_at)) {
            (EventSource::Poll(revision), _) if revision != Some(self.revision) => true,
            (_, Some((known, told))) if known != told => known > told,
            (EventSource::Poll(_), _) => false,
            _ => {
                let follows_ours = change.previous_head.as_ref().map(Sha::as_str) == self.head_sha.as_deref();
                self.previous_sha.as_deref() == Some(change.head.as_str()) && !follows_ours
            }
        }
    }
}

impl Store {
    /// The count of deliveries applied. Read it before calling GitHub, and pass it to [`Self::save_pull_request`].
    pub async fn revision(&self, repository: RepositoryId, number: i32) -> Result<Option<i64>> {
        let found = sqlx::query_scalar!(
            "select revision from pull_requests where repository_id = $1 and number = $2",
            repository.0,
            number
        );
        Ok(found.fetch_optional(&self.pool).await?)
    }

    pub async fn save_pull_request(
        &self,
        repository: RepositoryId,
        change: &PullRequestChange,
        revision: Option<i64>,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        repositories::lock(&mut tx, repository).await?;
        apply(&mut tx, repository.0, change, EventSource::Poll(revision)).await?;
        Ok(tx.commit().await?)
    }
}

pub(crate) async fn apply(
    tx: &mut PgConnection,
    repository: i64,
    change: &PullRequestChange,
    source: EventSource,
) -> Result<()> {
    let known = sqlx::query_as!(
        PullRequestRow,
        r#"select p.id, p.revision, p.closed, p.is_draft, p.labels, c.id as "comparison?", c.head_sha as "head_sha?",
               greatest(p.updated_at, case when c.from_upload and c.head_sha <> $3 then c.pushed_at end) as updated_at,
               c.previous_sha, c.base_branch, case when not c.from_upload then c.state end as state,
               c.state in ('queued', 'awaiting_approval') or c.skipped_suites <> '[]' as is_undecided
           from pull_requests p left join comparisons c on c.pull_request_id = p.id
           where p.repository_id = $1 and p.number = $2 order by c.id desc limit 1"#,
        repository,
        change.number,
        change.head.as_str(),
    );
    let known = known.fetch_optional(&mut *tx).await?;
    // `same` is set if the change has the stored head and base branch.
    let same = (known.as_ref()).filter(|known| {
        known.head_sha.as_deref() == Some(change.head.as_str()) && known.base_branch == change.base_branch
    });
    let state: Option<State> = same.and_then(|known| known.state.clone()).map(from_text).transpose()?;
    let was_closed = known.as_ref().is_some_and(|known| known.closed);
    if let Some((known, pusher)) = known.as_ref().zip(change.pusher.as_deref().filter(|_| change.is_fork)) {
        name_pusher(tx, known.id, &change.head, pusher).await?;
    }
    // Redelivering is a way to retry what failed, and does nothing else.
    let is_retry = state == Some(State::Failed) && !was_closed && change.wants_measuring;
    let is_current =
        source != EventSource::Redelivery && !known.as_ref().is_some_and(|known| known.is_newer_than(change, source));
    if !is_current && !is_retry {
        return Ok(());
    }
    let id = match &known {
        Some(known) if !is_current => known.id,
        _ => save(tx, repository, change, source).await?,
    };
    if change.closed {
        return if was_closed { Ok(()) } else { cancel_open_comparisons(tx, id, "The pull request was closed.").await };
    }
    let is_needed = match state {
        // An edit that overtakes a push carries the new head, and makes the push look late.
        None => {
            let has_had_a_head = known.as_ref().is_some_and(|known| known.head_sha.is_some());
            change.wants_measuring || has_had_a_head || matches!(source, EventSource::Poll(_))
        }
        // While it was closed, the merge base may have moved, or another pull request set the status.
        Some(_) if was_closed => true,
        Some(State::Failed | State::Cancelled) => change.wants_measuring,
        Some(_) => false,
    };
    if is_needed {
        return add_comparison(tx, repository, id, change).await;
    }
    let differs = |known: &&PullRequestRow| known.is_draft != change.is_draft || known.labels != change.labels;
    let undecided =
        same.filter(differs).filter(|known| known.is_undecided == Some(true) && state != Some(State::Cancelled));
    let Some((known, comparison)) = undecided.and_then(|known| Some((known, ComparisonId(known.comparison?)))) else {
        return Ok(());
    };
    let may_want_more =
        known.is_draft && !change.is_draft || change.labels.iter().any(|label| !known.labels.contains(label));
    if may_want_more {
        plans::plan_again(tx, comparison).await
    } else {
        tasks::enqueue(tx, Task::Plan(comparison)).await
    }
}

async fn save(tx: &mut PgConnection, repository: i64, change: &PullRequestChange, source: EventSource) -> Result<i64> {
    let id = sqlx::query_scalar!(
        "insert into pull_requests as p (repository_id, number, title, author, closed, updated_at, is_fork, head_repository, is_draft, labels)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
         on conflict (repository_id, number) do update set
             (title, author, closed, is_fork, head_repository, is_draft, labels) = ($3, $4, $5, $7, $8, $9, $10),
             updated_at = greatest(p.updated_at, $6), revision = p.revision + $11
         returning id",
        repository,
        change.number,
        change.title,
        change.author,
        change.closed,
        change.updated_at,
        change.is_fork,
        change.head_repository,
        change.is_draft,
        &change.labels,
        i64::from(source == EventSource::Delivery),
    );
    Ok(id.fetch_one(tx).await?)
}

/// Records who pushed a head whose comparison exists already, since another event can arrive before the push's.
async fn name_pusher(tx: &mut PgConnection, pull_request: i64, head: &Sha, pusher: &str) -> Result<()> {
    let named = sqlx::query_scalar!(
        "update comparisons set pusher = $3
         where pull_request_id = $1 and head_sha = $2 and pusher is null and not from_upload
             and state in ('queued', 'awaiting_approval')
         returning id",
        pull_request,
        head.as_str(),
        pusher,
    );
    for id in named.fetch_all(&mut *tx).await? {
        tasks::enqueue(tx, Task::Plan(ComparisonId(id))).await?;
    }
    Ok(())
}

async fn add_comparison(
    tx: &mut PgConnection,
    repository: i64,
    pull_request: i64,
    change: &PullRequestChange,
) -> Result<()> {
    cancel_open_comparisons(tx, pull_request, &format!("Superseded by {}.", change.head.short())).await?;
    let new = NewComparison {
        head: change.head.as_str(),
        head_branch: change.head_branch.as_deref(),
        base_hint: change.base_hint.as_ref().map(Sha::as_str),
        base_branch: change.base_branch.as_deref(),
        previous_head: change.previous_head.as_ref(),
        pushed_at: change.updated_at,
        pusher: change.pusher.as_deref(),
    };
    let added = lifecycle::create(tx, repository, &Origin::PullRequest(change.number), new).await?;
    inherit_requests(tx, added).await
}

/// Requests again what was requested or measured in the previous comparison of the same head.
pub(crate) async fn inherit_requests(tx: &mut PgConnection, id: ComparisonId) -> Result<()> {
    let replaces_a_verdict = sqlx::query_scalar!(
        r#"with earlier as (
               select e.* from comparisons c join comparisons e using (repository_id, head_sha)
               where c.id = $1 and e.id < $1 and e.is_merge_group = c.is_merge_group
                   and e.pull_request_id is not distinct from c.pull_request_id order by e.id desc limit 1),
           copied as (insert into wishes (comparison_id, filter)
                      select $1, filter from wishes join earlier on earlier.id = comparison_id
                      union select $1, suite from jobs join earlier on earlier.id = comparison_id where filter is null and summary is not null)
           select exists (select from earlier where gate is not null or state = 'done'
               or idle is not null and (select installation_id from repositories where id = repository_id) is not null) as "replaces!""#,
        id.0,
    );
    // The earlier verdict must not stay on GitHub while this comparison is planned.
    if replaces_a_verdict.fetch_one(&mut *tx).await? {
        tasks::enqueue(tx, Task::Publish(id)).await?;
    }
    Ok(())
}

/// Cancels the open comparisons. Republishes the head if another pull request shares it, or it waits for uploads.
pub(crate) async fn cancel_open_comparisons(tx: &mut PgConnection, pull_request: i64, reason: &str) -> Result<()> {
    let waiting = sqlx::query_scalar!(
        "select id from comparisons where pull_request_id = $1 and state in ('queued', 'awaiting_approval') order by id",
        pull_request,
    );
    for id in waiting.fetch_all(&mut *tx).await? {
        lifecycle::cancel(tx, ComparisonId(id), reason).await?;
    }
    let other = sqlx::query_scalar!(
        "select other.id from comparisons ours join comparisons other using (repository_id, head_sha)
         where ours.id = (select max(id) from comparisons where pull_request_id = $1)
             and (other.pull_request_id <> $1 or other.id = ours.id and ours.idle = 'no_uploads' and ours.gate is null)
         limit 1",
        pull_request,
    );
    match other.fetch_optional(&mut *tx).await? {
        Some(other) => tasks::enqueue(tx, Task::Publish(ComparisonId(other))).await,
        None => Ok(()),
    }
}

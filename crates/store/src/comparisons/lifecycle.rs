//! Creates comparisons and changes their phases. No other file writes an origin, a state or a gate.

use chrono::{DateTime, Utc};
use photofinish_core::api::{Idle, State};
use photofinish_core::comparison::{Effect, Ending, Event, Gate, Lifecycle, Origin, Phase};
use photofinish_core::model::Sha;
use sqlx::PgConnection;

use crate::db::columns::{from_optional_text, from_text, to_text};
use crate::rows::lists::{self, ListSource};
use crate::{ComparisonId, RepositoryId, Result, Task, tasks};

/// What is known of a comparison when it is created, besides its origin.
#[derive(Default)]
pub(crate) struct NewComparison<'a> {
    pub head: &'a str,
    pub head_branch: Option<&'a str>,
    /// The base, or for a pull request a commit of its base branch.
    pub base_hint: Option<&'a str>,
    pub base_branch: Option<&'a str>,
    pub previous_head: Option<&'a Sha>,
    pub pushed_at: Option<DateTime<Utc>>,
    pub pusher: Option<&'a str>,
}

impl<'a> NewComparison<'a> {
    /// For a head that is compared with an earlier commit of its own branch.
    pub fn on_branch(head: &'a str, branch: Option<&'a str>) -> Self {
        Self { head, head_branch: branch, base_branch: branch, ..Self::default() }
    }
}

/// Inserts an open comparison and, unless an upload made it, queues its planning.
pub(crate) async fn create(
    tx: &mut PgConnection,
    repository: i64,
    origin: &Origin,
    new: NewComparison<'_>,
) -> Result<ComparisonId> {
    // A merge group is stored as a request, and a schedule's run as a backfill.
    let (requested, merged_number, suite) = match origin {
        Origin::PullRequest(_) | Origin::Push | Origin::Upload(_) => (None, None, None),
        Origin::MergeGroup(number) => (Some("request"), *number, None),
        Origin::Request | Origin::Bisection(_) | Origin::TieDown(_) => (Some("request"), None, None),
        Origin::Backfill => (Some("backfill"), None, None),
        Origin::Schedule(suite) => (Some("backfill"), None, Some(suite)),
    };
    let (bisection, tied_suite) = match origin {
        Origin::Bisection(id) => (Some(*id), None),
        Origin::TieDown(suite) => (None, Some(suite)),
        _ => (None, None),
    };
    let id = sqlx::query_scalar!(
        "insert into comparisons (repository_id, pull_request_id, requested, is_merge_group, merged_number, scheduled_suite,
             from_upload, head_sha, head_branch, base_hint_sha, base_branch, previous_sha, pushed_at, pusher, state,
             bisection_id, only_suite)
         values ($1, (select id from pull_requests where repository_id = $1 and number = $2),
             $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, 'queued',
             $15, coalesce($16, (select plan ->> 'name' from bisections where id = $15)))
         returning id",
        repository,
        origin.pull_request(),
        requested,
        matches!(origin, Origin::MergeGroup(_)),
        merged_number,
        suite,
        origin.is_upload(),
        new.head,
        new.head_branch,
        new.base_hint,
        new.base_branch,
        new.previous_head.map(Sha::as_str),
        new.pushed_at,
        new.pusher,
        bisection,
        tied_suite,
    );
    let id = ComparisonId(id.fetch_one(&mut *tx).await?);
    if !origin.is_upload() {
        tasks::enqueue(tx, Task::Plan(id)).await?;
    }
    Ok(id)
}

/// Inserts a new comparison with the same origin and commits, and queues its planning.
pub(crate) async fn repeat(tx: &mut PgConnection, id: ComparisonId) -> Result<ComparisonId> {
    let added = sqlx::query_scalar!(
        "insert into comparisons (repository_id, pull_request_id, head_sha, head_branch, base_branch, previous_sha,
             base_hint_sha, pushed_at, pusher, requested, is_merge_group, merged_number, github, state)
         select repository_id, pull_request_id, head_sha, head_branch, base_branch, previous_sha,
             base_hint_sha, pushed_at, pusher, requested, is_merge_group, merged_number, github, 'queued'
         from comparisons where id = $1 returning id",
        id.0,
    );
    let added = ComparisonId(added.fetch_one(&mut *tx).await?);
    tasks::enqueue(tx, Task::Plan(added)).await.map(|()| added)
}

/// Locks the comparison's row until the transaction ends, and reads its origin and phase.
pub(crate) async fn lock(tx: &mut PgConnection, id: ComparisonId) -> Result<Lifecycle> {
    // A statement that waits for a lock does not see the jobs that the lock's holder added, so the read comes after.
    sqlx::query!("select from comparisons where id = $1 for no key update", id.0).execute(&mut *tx).await?;
    read(tx, id).await
}

pub(crate) async fn read(connection: &mut PgConnection, id: ComparisonId) -> Result<Lifecycle> {
    let row = sqlx::query!(
        r#"select (select number from pull_requests where id = pull_request_id), requested, is_merge_group, merged_number,
               scheduled_suite, bisection_id, only_suite, from_upload, state, gate, headline, display, is_acknowledged, idle,
               base_sha is not null as "has_base!", exists (select from jobs where comparison_id = $1) as "has_jobs!",
               exists (select from comparisons where (repository_id, head_sha) = (c.repository_id, c.head_sha) and id < $1) as "is_repeat!"
           from comparisons c where id = $1"#,
        id.0,
    );
    let row = row.fetch_one(connection).await?;
    let origin = match (row.number, row.scheduled_suite, row.requested.as_deref()) {
        (number, ..) if row.from_upload => Origin::Upload(number),
        _ if row.is_merge_group => Origin::MergeGroup(row.merged_number),
        (Some(number), ..) => Origin::PullRequest(number),
        (_, Some(suite), _) => Origin::Schedule(suite),
        (.., Some("backfill")) => Origin::Backfill,
        (.., Some(_)) => {
            row.bisection_id.map(Origin::Bisection).or(row.only_suite.map(Origin::TieDown)).unwrap_or(Origin::Request)
        }
        (.., None) => Origin::Push,
    };
    let (state, gate, idle) = (from_text(row.state)?, from_optional_text(row.gate)?, from_optional_text(row.idle)?);
    let how = match (gate.zip(row.headline), idle) {
        (Some((gate, headline)), _) => {
            Ending::Judged { gate, headline, display: row.display, job_failed: state == State::Failed }
        }
        (None, Some(idle)) => Ending::NothingToRun(idle),
        (None, None) => Ending::PlanFailed(gate.unwrap_or(Gate::NotMeasured)),
    };
    let phase = match state {
        State::Queued | State::Running => Phase::Open,
        State::AwaitingApproval => Phase::AwaitingApproval,
        State::Done | State::Failed => Phase::Ended { how, is_acknowledged: row.is_acknowledged },
        State::Cancelled => Phase::Cancelled,
    };
    Ok(Lifecycle { origin, phase, has_base: row.has_base, has_jobs: row.has_jobs, idle, is_repeat: row.is_repeat })
}

/// False if the event does not apply in the comparison's present phase.
pub(crate) async fn apply(tx: &mut PgConnection, id: ComparisonId, event: Event) -> Result<bool> {
    let lifecycle = lock(tx, id).await?;
    let Some((phase, effects)) = lifecycle.transition(event) else { return Ok(false) };
    let is_awaited = matches!(lifecycle.origin, Origin::Bisection(_)) && !phase.is_unfinished();
    write(tx, id, phase).await?;
    for effect in effects {
        let statement = match effect {
            Effect::SetMessage(message) => {
                sqlx::query!("update comparisons set message = $2 where id = $1", id.0, message)
            }
            Effect::ForgetBase => {
                lists::make_present(tx, id, ListSource::Uploads, None).await?;
                sqlx::query!(
                    "with unjudged as (delete from upload_verdicts where comparison_id = $1)
                 update comparisons set base_sha = null where id = $1",
                    id.0,
                )
            }
            Effect::StopAwaitingUploads => {
                sqlx::query!("update comparisons set required_uploads = '[]', upload_due_at = null where id = $1", id.0)
            }
            Effect::CancelJobs => sqlx::query!(
                "update jobs set state = 'cancelled', finished_at = now()
                 where comparison_id = $1 and state in ('queued', 'running')",
                id.0,
            ),
            Effect::Plan | Effect::Publish => {
                tasks::enqueue(tx, if effect == Effect::Plan { Task::Plan(id) } else { Task::Publish(id) }).await?;
                continue;
            }
        };
        statement.execute(&mut *tx).await?;
    }
    if is_awaited {
        let repository = sqlx::query_scalar!("select repository_id from comparisons where id = $1", id.0);
        let repository = RepositoryId(repository.fetch_one(&mut *tx).await?);
        tasks::enqueue(tx, Task::Bisect(repository)).await?;
    }
    Ok(true)
}

/// False if the comparison had already ended.
pub(crate) async fn cancel(tx: &mut PgConnection, id: ComparisonId, reason: &str) -> Result<bool> {
    apply(tx, id, Event::Cancelled(reason.to_owned())).await
}

async fn write(tx: &mut PgConnection, id: ComparisonId, phase: Phase) -> Result<()> {
    let (state, how, is_acknowledged) = match phase {
        Phase::Open => (State::Queued, None, false),
        Phase::AwaitingApproval => (State::AwaitingApproval, None, false),
        Phase::Cancelled => (State::Cancelled, None, false),
        Phase::Ended { how, is_acknowledged } => {
            let is_done = matches!(how, Ending::Judged { job_failed: false, .. } | Ending::NothingToRun(Idle::NoSuite));
            (if is_done { State::Done } else { State::Failed }, Some(how), is_acknowledged)
        }
    };
    let (gate, headline, display, idle) = match how {
        Some(Ending::Judged { gate, headline, display, .. }) => (Some(gate), Some(headline), display, None),
        Some(Ending::PlanFailed(gate)) => (Some(gate), None, None, None),
        Some(Ending::NothingToRun(idle)) => (None, None, None, Some(idle)),
        None => (None, None, None, None),
    };
    // An acknowledgement must be later than `finished_at`, so that time moves only when the verdict changes.
    sqlx::query!(
        "update comparisons set state = $2, gate = $3, headline = $4, display = $5, is_acknowledged = $6,
             idle = case when $2 in ('done', 'failed') and $4::text is null then $7 else idle end,
             finished_at = case when $2 in ('queued', 'awaiting_approval') then null
                 when coalesce(headline = $4, $4 is null and $6) then coalesce(finished_at, now()) else now() end
         where id = $1",
        id.0,
        state.name(),
        if is_acknowledged { Some(Gate::Passed) } else { gate }.map(to_text).transpose()?,
        headline,
        display,
        is_acknowledged,
        idle.map(to_text).transpose()?,
    )
    .execute(tx)
    .await?;
    Ok(())
}

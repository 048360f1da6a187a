//! Claims tasks of one kind from the store, and runs them one at a time.

use std::time::Duration;

use photofinish_github::ApiError;
use photofinish_store::{ClaimedTask, StoreError, Task, TaskKind};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use super::error::{DATABASE_TIMEOUT, Next, TaskError};
use crate::bisections::advancing;
use crate::comparisons::planner;
use crate::github::{commands, commenter, publisher, reconciler};
use crate::history::indexer;
use crate::uploads::upload_judge;
use crate::{App, notices};

const POLL: Duration = Duration::from_secs(1);
const LONGEST_TASK: Duration = Duration::from_secs(3600);
/// The least time between two empty claims, since a busy server is woken hundreds of times a second.
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE_FOR_GIT: Duration = Duration::from_secs(3600);
const LONGEST_PAUSE_FOR_GITHUB: Duration = Duration::from_secs(120);
/// Refusals are retried for about three days, time enough to replace a token. An outage is retried for ever.
const MOST_REFUSALS: i32 = 2000;

pub(crate) async fn work_on(kind: TaskKind, app: App, stop: CancellationToken) {
    while !stop.is_cancelled() {
        let woken = app.new_tasks.notified();
        let Some(Ok(claimed)) = stop.run_until_cancelled(timeout(DATABASE_TIMEOUT, app.store.claim_task(kind))).await
        else {
            continue;
        };
        let result = match claimed {
            Ok(Some(task)) => timeout(LONGEST_TASK, perform(&app, &task, &stop)).await.unwrap_or(Ok(())),
            Ok(None) => {
                stop.run_until_cancelled(async { tokio::join!(timeout(POLL, woken), sleep(SHORTEST_PAUSE)) }).await;
                Ok(())
            }
            Err(error) => Err(error),
        };
        if let Err(error) = result {
            tracing::warn!(%error, ?kind, "background work is held up");
            stop.run_until_cancelled(sleep(POLL)).await;
        }
    }
}

async fn handle(app: &App, task: Task, attempts: i32) -> Result<Next, TaskError> {
    match task {
        Task::Plan(comparison) => return planner::plan(app, comparison, attempts).await,
        Task::Judge(comparison) => return upload_judge::judge(app, comparison, attempts).await,
        Task::Publish(comparison) => publisher::publish(app, comparison, attempts).await?,
        Task::Index(repository) => indexer::index(app, repository).await?,
        Task::Bisect(repository) => return advancing::advance_all(app, repository).await,
        Task::TellGitHub(repository) => notices::on_github::tell_all(app, repository, attempts).await?,
        Task::TellWebhook(repository) => return notices::webhook::send_all(app, repository, attempts).await,
        Task::FollowPullRequest(repository, number) => commenter::follow(app, repository, number).await?,
        Task::RunCommands(repository) => commands::run_commands(app, repository).await?,
        Task::Reconcile(repository) => reconciler::reconcile(app, repository).await?,
        Task::ListInstallations => reconciler::list_installations(app).await?,
    }
    Ok(Next::Done)
}

async fn perform(app: &App, task: &ClaimedTask, stop: &CancellationToken) -> Result<(), StoreError> {
    let next = tokio::select! {
        next = Box::pin(handle(app, task.task, task.attempts)) => next.unwrap_or_else(|error| after_error(app, task, error)),
        () = keep_lease(app, task) => retry_soon(app, "its lease could not be renewed".to_owned()),
        () = stop.cancelled() => return app.store.retry_task(task, Duration::ZERO, None).await,
    };
    match next {
        Next::Done => app.store.complete_task(task).await?,
        Next::Soon => app.store.retry_task(task, POLL / 2, None).await?,
        Next::After(delay) => app.store.retry_task(task, delay, None).await?,
        Next::Retry { delay, error } => {
            tracing::warn!(error, kind = ?TaskKind::from(task.task), ?delay, "a task failed, and will be tried again");
            app.store.retry_task(task, delay, Some(&error)).await?;
        }
    }
    app.new_tasks.notify_waiters();
    Ok(())
}

fn retry_soon(app: &App, error: String) -> Next {
    Next::Retry { delay: app.store.timings.renewal(), error }
}

/// Renews the task's lease. Returns when the task has passed to another server, or soon could.
async fn keep_lease(app: &App, task: &ClaimedTask) {
    // Give up well before the lease ends, since another server may then begin the same task.
    let longest = app.store.timings.lease * 2 / 3;
    let mut deadline = Instant::now() + longest;
    loop {
        let renewal = async {
            sleep(app.store.timings.renewal()).await;
            (Instant::now(), app.store.renew_task(task).await)
        };
        match timeout_at(deadline, renewal).await {
            Ok((asked, Ok(true))) => deadline = asked + longest,
            Ok((_, Err(_))) => {}
            Ok((_, Ok(false))) | Err(_) => return,
        }
    }
}

fn after_error(app: &App, task: &ClaimedTask, error: TaskError) -> Next {
    let error = match error {
        TaskError::TooEarly => return Next::Soon,
        TaskError::Store(error) => return retry_soon(app, format!("the database failed: {error}")),
        TaskError::Git(error) => return Next::back_off(app, task.attempts, LONGEST_PAUSE_FOR_GIT, error),
        TaskError::GitHub(error) => error,
    };
    if matches!(error, ApiError::Unauthorized(_) | ApiError::Forbidden(_)) {
        app.github.apps.forget_tokens();
    }
    match error {
        ApiError::RateLimited(delay) => Next::Retry { delay, error: error.to_string() },
        _ if matches!(error, ApiError::Refused(_)) || !error.is_temporary() && task.attempts >= MOST_REFUSALS => {
            tracing::error!(%error, ?task, "gave a call to GitHub up");
            Next::Done
        }
        _ => Next::back_off(app, task.attempts, LONGEST_PAUSE_FOR_GITHUB, error),
    }
}

//! Work that no request waits for. Any number of servers may do it at once.

use std::time::Duration;

use photofinish_github::ApiError;
use photofinish_store::{StoreError, Task, TaskKind};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;

use super::error::{DATABASE_PATIENCE, Next, TaskError, back_off};
use super::timers;
use crate::App;
use crate::comparisons::planner;
use crate::github::{commands, commenter, inbox, publisher, reconciler};
use crate::history::indexer;
use crate::uploads::upload_judge;

const POLL: Duration = Duration::from_secs(1);
const RENEWAL: Duration = Duration::from_secs(5);
/// Well before the lease ends, and another server may begin the same task.
const LONGEST_WITHOUT_RENEWAL: Duration = Duration::from_secs(20);
const LONGEST_TASK: Duration = Duration::from_secs(3600);
/// A busy server is woken hundreds of times a second.
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE_FOR_GITHUB: Duration = Duration::from_secs(120);
/// About three days, which leaves time to replace an expired token. An outage is waited out, however long.
const MOST_REFUSALS: i32 = 2000;

pub(crate) async fn run(app: &App, stop: &CancellationToken) {
    // A second planner keeps one slow clone from holding up every repository.
    tokio::join!(
        work_on(TaskKind::Plan, app, stop),
        work_on(TaskKind::Plan, app, stop),
        work_on(TaskKind::Judge, app, stop),
        work_on(TaskKind::Publish, app, stop),
        work_on(TaskKind::Index, app, stop),
        work_on(TaskKind::FollowPullRequest, app, stop),
        work_on(TaskKind::RunCommands, app, stop),
        work_on(TaskKind::Reconcile, app, stop),
        work_on(TaskKind::ListInstallations, app, stop),
        stop.run_until_cancelled(reconciler::keep_asking(app)),
        stop.run_until_cancelled(timers::keep_time(app)),
        stop.run_until_cancelled(timers::keep_tidy(app)),
        stop.run_until_cancelled(inbox::keep_up(app)),
    );
}

async fn work_on(kind: TaskKind, app: &App, stop: &CancellationToken) {
    while !stop.is_cancelled() {
        let woken = app.new_tasks.notified();
        let Some(Ok(claimed)) = stop.run_until_cancelled(timeout(DATABASE_PATIENCE, app.store.claim_task(kind))).await
        else {
            continue;
        };
        let result = match claimed {
            Ok(Some(task)) => timeout(LONGEST_TASK, Box::pin(perform(kind, &task, app, stop))).await.unwrap_or(Ok(())),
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

async fn perform(kind: TaskKind, task: &Task, app: &App, stop: &CancellationToken) -> Result<(), StoreError> {
    let handler = async {
        match kind {
            TaskKind::Plan => planner::plan(app, task).await,
            TaskKind::Judge => upload_judge::judge(app, task).await,
            TaskKind::Index => indexer::index(app, task).await,
            TaskKind::Publish => after_github(app, task, publisher::publish(app, task).await),
            TaskKind::FollowPullRequest => after_github(app, task, commenter::follow(app, task).await),
            TaskKind::RunCommands => after_github(app, task, commands::run_commands(app, task).await),
            TaskKind::Reconcile => after_github(app, task, reconciler::reconcile(app, task).await),
            TaskKind::ListInstallations => after_github(app, task, reconciler::list_installations(app).await),
        }
    };
    let next = tokio::select! {
        next = handler => next.unwrap_or_else(|error| Next::Retry { delay: RENEWAL, error: format!("the database failed: {error}") }),
        () = hold(app, task) => Next::Retry { delay: RENEWAL, error: "its lease could not be renewed".to_owned() },
        () = stop.cancelled() => return app.store.retry_task(task, Duration::ZERO, None).await,
    };
    match next {
        Next::Done => app.store.complete_task(task).await?,
        Next::Soon => app.store.retry_task(task, POLL / 2, None).await?,
        Next::Retry { delay, error } => {
            tracing::warn!(error, ?kind, ?delay, "a task failed, and will be tried again");
            app.store.retry_task(task, delay, Some(&error)).await?;
        }
    }
    app.new_tasks.notify_waiters();
    Ok(())
}

/// Returns when the task is another server's, or soon could be.
async fn hold(app: &App, task: &Task) {
    let mut deadline = Instant::now() + LONGEST_WITHOUT_RENEWAL;
    loop {
        let renewal = async {
            sleep(RENEWAL).await;
            (Instant::now(), app.store.renew_task(task).await)
        };
        match timeout_at(deadline, renewal).await {
            Ok((asked, Ok(true))) => deadline = asked + LONGEST_WITHOUT_RENEWAL,
            Ok((_, Err(_))) => {}
            Ok((_, Ok(false))) | Err(_) => return,
        }
    }
}

fn after_github(app: &App, task: &Task, outcome: Result<(), TaskError>) -> Result<Next, StoreError> {
    let error = match outcome {
        Ok(()) => return Ok(Next::Done),
        Err(TaskError::TooEarly) => return Ok(Next::Soon),
        Err(TaskError::Store(error)) => return Err(error),
        Err(TaskError::GitHub(error)) => error,
        Err(TaskError::Git(error)) => return Ok(Next::Retry { delay: RENEWAL, error: error.to_string() }),
    };
    if matches!(error, ApiError::Unauthorized(_) | ApiError::Forbidden(_)) {
        app.github.apps.forget_tokens();
    }
    let delay = match error {
        ApiError::RateLimited(wait) => wait,
        _ if matches!(error, ApiError::Refused(_)) || !error.is_temporary() && task.attempts >= MOST_REFUSALS => {
            tracing::error!(%error, ?task, "gave a call to GitHub up");
            return Ok(Next::Done);
        }
        _ => back_off(task, LONGEST_PAUSE_FOR_GITHUB),
    };
    Ok(Next::Retry { delay, error: error.to_string() })
}

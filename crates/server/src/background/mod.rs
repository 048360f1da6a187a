//! Work that no request waits for. Any number of servers may do it at once.

mod analyst;
mod commands;
mod commenter;
mod planner;
mod publisher;
mod reconciler;
mod surveyor;
mod trust;
mod upload_judge;

use std::time::Duration;

use photofinish_core::measurement::Problem;
use photofinish_core::{api, judge};
use photofinish_git::GitError;
use photofinish_github::ApiError;
use photofinish_store::{StoreError, Task, TaskKind};
use tokio_util::sync::CancellationToken;

use crate::App;
use crate::github::Trouble;

const POLL: Duration = Duration::from_secs(1);
const RENEWAL: Duration = Duration::from_secs(5);
/// After downtime every lease looks expired. Runners that are still at work get time to say so.
const RECOVERY_GRACE: Duration = Duration::from_secs(6);
const LONGEST_PAUSE_FOR_GITHUB: Duration = Duration::from_secs(120);
/// About three days, which leaves time to replace an expired token. An outage is waited out, however long.
const MOST_REFUSALS: i32 = 2000;

#[derive(Debug, thiserror::Error)]
enum Obstacle {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Git(#[from] GitError),
}

/// What a task's handler wants next.
enum Next {
    Done,
    Soon,
    Retry { delay: Duration, error: String },
}

pub(crate) async fn run(app: &App, stop: &CancellationToken) {
    // A second planner keeps one slow clone from holding up every repository.
    tokio::join!(
        work_on(TaskKind::Plan, app, stop),
        work_on(TaskKind::Plan, app, stop),
        work_on(TaskKind::Judge, app, stop),
        work_on(TaskKind::Publish, app, stop),
        work_on(TaskKind::Survey, app, stop),
        work_on(TaskKind::FollowPullRequest, app, stop),
        work_on(TaskKind::Obey, app, stop),
        work_on(TaskKind::Reconcile, app, stop),
        work_on(TaskKind::ListInstallations, app, stop),
        stop.run_until_cancelled(reconciler::keep_asking(app)),
        stop.run_until_cancelled(keep_time(app)),
    );
}

async fn work_on(kind: TaskKind, app: &App, stop: &CancellationToken) {
    while !stop.is_cancelled() {
        let woken = app.new_tasks.notified();
        let result = match app.store.claim_task(kind).await {
            Ok(Some(task)) => Box::pin(perform(kind, &task, app, stop)).await,
            Ok(None) => {
                stop.run_until_cancelled(tokio::time::timeout(POLL, woken)).await;
                Ok(())
            }
            Err(error) => Err(error),
        };
        if let Err(error) = result {
            tracing::warn!(%error, ?kind, "background work is held up");
            stop.run_until_cancelled(tokio::time::sleep(POLL)).await;
        }
    }
}

async fn perform(kind: TaskKind, task: &Task, app: &App, stop: &CancellationToken) -> Result<(), StoreError> {
    let handler = async {
        match kind {
            TaskKind::Plan => planner::plan(app, task).await,
            TaskKind::Judge => upload_judge::judge(app, task).await,
            TaskKind::Survey => surveyor::survey(app, task).await,
            TaskKind::Publish => after_github(app, task, publisher::publish(app, task).await),
            TaskKind::FollowPullRequest => after_github(app, task, commenter::follow(app, task).await),
            TaskKind::Obey => after_github(app, task, commands::obey(app, task).await),
            TaskKind::Reconcile => after_github(app, task, reconciler::reconcile(app, task).await),
            TaskKind::ListInstallations => after_github(app, task, reconciler::list_installations(app).await),
        }
    };
    let renewals = async {
        loop {
            tokio::time::sleep(RENEWAL).await;
            let _ = app.store.renew_task(task).await;
        }
    };
    let next = tokio::select! {
        next = handler => next.unwrap_or_else(|error| Next::Retry { delay: RENEWAL, error: format!("the database failed: {error}") }),
        never = renewals => never,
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

fn after_github(app: &App, task: &Task, outcome: Result<(), Trouble>) -> Result<Next, StoreError> {
    let error = match outcome {
        Ok(()) => return Ok(Next::Done),
        Err(Trouble::TooEarly) => return Ok(Next::Soon),
        Err(Trouble::Store(error)) => return Err(error),
        Err(Trouble::GitHub(error)) => error,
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

/// 2 s, 4 s, 8 s and so on, up to `longest`.
fn back_off(task: &Task, longest: Duration) -> Duration {
    Duration::from_secs(1 << task.attempts.clamp(0, 20)).min(longest)
}

/// Does what only the passing of time calls for.
async fn keep_time(app: &App) {
    tokio::time::sleep(RECOVERY_GRACE).await;
    loop {
        let pass = async {
            for job in app.store.recover_jobs().await? {
                let problem = Problem::new("its runner stopped answering three times; the job may be what kills it");
                app.store.finish_job(&job, &judge::not_measured(&job.plan, problem), None).await?;
            }
            for job in app.store.unwanted_jobs().await? {
                let problem = Problem::new(format!(
                    "no {} came within {}",
                    api::runner_with(&job.plan.needs),
                    job.plan.runner_wait
                ));
                app.store.finish_job(&job, &judge::not_measured(&job.plan, problem), None).await?;
            }
            app.store.start_due_schedules().await
        };
        let pause = match pass.await {
            Ok(()) => 2 * POLL,
            Err(error) => {
                tracing::warn!(%error, "cannot look for abandoned jobs and due schedules");
                RECOVERY_GRACE
            }
        };
        tokio::time::sleep(pause).await;
    }
}

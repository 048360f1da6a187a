//! Periodic work: expired leases, overdue uploads, schedules and retention.

use std::time::Duration;

use photofinish_core::api::jobs;
use photofinish_core::judge;
use photofinish_core::model::Problem;
use photofinish_store::{JobAttempt, StoreError};
use tokio::time::{sleep, timeout};

use super::error::DATABASE_TIMEOUT;
use crate::App;

const TIDYING_PERIOD: Duration = Duration::from_secs(600);

/// Recovers lost jobs, ends overdue waits and starts due schedules, for ever.
pub(crate) async fn expire_and_schedule(app: App) {
    let period = app.store.timings.heartbeat();
    loop {
        while !matches!(timeout(DATABASE_TIMEOUT, app.store.extend_runner_waits()).await, Ok(Ok(()))) {
            sleep(period).await;
        }
        // After downtime every lease looks expired. Runners that are still at work get time to say so.
        sleep(3 * period).await;
        let error = loop {
            match timeout(DATABASE_TIMEOUT, tick(&app)).await {
                Ok(Ok(())) => sleep(period).await,
                Ok(Err(error)) => break error.to_string(),
                Err(error) => break error.to_string(),
            }
        };
        tracing::warn!(error, "cannot look for abandoned jobs, overdue uploads and due schedules");
    }
}

async fn tick(app: &App) -> Result<(), StoreError> {
    for job in app.store.recover_jobs().await? {
        give_up(app, &job, "lost", "its runner stopped answering three times; the job may be what kills it").await?;
    }
    for job in app.store.jobs_without_runner().await? {
        let reason = format!("no {} came within {}", jobs::runner_with(&job.plan.needs), job.plan.runner_wait);
        give_up(app, &job, "no_runner", &reason).await?;
    }
    app.store.stop_waiting_for_overdue_uploads().await?;
    app.store.start_due_schedules().await
}

/// Removes data past its retention period, and forgets old runners and addresses, for ever.
pub(crate) async fn apply_retention(app: App) {
    loop {
        app.rates.iter().for_each(|rates| rates.forget_quiet_addresses());
        let pass = async {
            if let Some(age) = app.settings.retention {
                while app.store.prune_results(age).await? {}
                while app.store.prune_deliveries(age).await? {}
            }
            app.store.remove_expired_lists().await?;
            app.store.forget_old_runners().await
        };
        if let Ok(Err(error)) = timeout(TIDYING_PERIOD, pass).await {
            tracing::warn!(%error, "cannot remove what is past its time");
        }
        sleep(TIDYING_PERIOD).await;
    }
}

async fn give_up(app: &App, job: &JobAttempt, outcome: &str, reason: &str) -> Result<(), StoreError> {
    if app.store.finish_job(job, &judge::not_measured(&job.plan, Problem::new(reason)), None).await? {
        tracing::warn!(job = job.id.0, reason, "gave a job up");
        app.metrics.count_job(outcome);
    }
    Ok(())
}

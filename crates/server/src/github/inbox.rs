//! Applies stored deliveries: within the webhook request when the server is quiet, in the background during a burst.

use std::time::Duration;

use photofinish_github::payload::Event;
use photofinish_store::{Change, Identity, PendingDelivery, RepositoryId, StoreError};
use tokio::time::{sleep, timeout};

use super::changes;
use crate::App;
use crate::tasks::error::DATABASE_TIMEOUT;

/// How many deliveries are applied before it is another repository's turn.
const BATCH_SIZE: i64 = 50;
const PAUSE: Duration = Duration::from_secs(1);
/// How long the repository's lock is awaited.
const PATIENCE: Duration = Duration::from_secs(2);
/// The same while GitHub waits for our answer.
const PATIENCE_IN_A_DELIVERY: Duration = Duration::from_millis(300);

/// Applies the repository's deliveries now, unless there is a burst. [`drain_backlog`] applies whatever is left.
pub(crate) async fn act_if_quiet(app: &App, repository: RepositoryId) {
    let is_a_burst = app.inbox_load.busy_at.borrow().is_some_and(|time| time.elapsed() < PAUSE);
    match app.inbox_load.acting.try_lock() {
        Ok(_) if is_a_burst => {}
        Ok(_acting) => drop(timeout(DATABASE_TIMEOUT, act_on(app, repository, None, PATIENCE_IN_A_DELIVERY)).await),
        Err(_) => app.inbox_load.note_busy(),
    }
}

/// Applies the pull request's waiting deliveries, so that an old head's verdict is not shown once a new head is stored.
pub(crate) async fn catch_up(app: &App, repository: RepositoryId, pull_request: i32) -> Result<(), StoreError> {
    if app.store.has_waiting_delivery(repository, pull_request).await? {
        while act_on(app, repository, Some(pull_request), PATIENCE).await? {}
    }
    Ok(())
}

/// Applies the backlog of deliveries, for ever.
pub(crate) async fn drain_backlog(app: App) {
    loop {
        let mut has_acted = false;
        let backlog = timeout(DATABASE_TIMEOUT, app.store.repositories_with_backlog()).await;
        for repository in backlog.ok().and_then(Result::ok).unwrap_or_default() {
            app.inbox_load.note_busy();
            match timeout(DATABASE_TIMEOUT, act_on(&app, repository, None, PATIENCE)).await {
                Ok(Ok(_)) => has_acted = true,
                Ok(Err(error)) => tracing::warn!(%error, "stored deliveries are held up"),
                Err(error) => tracing::warn!(%error, "stored deliveries are held up"),
            }
        }
        if !has_acted {
            sleep(PAUSE).await;
        }
    }
}

/// Applies one batch. True if more may be waiting.
async fn act_on(
    app: &App,
    repository: RepositoryId,
    pull_request: Option<i32>,
    patience: Duration,
) -> Result<bool, StoreError> {
    let (mut batch, taken) = app.store.take_waiting(repository, pull_request, BATCH_SIZE, patience).await?;
    for waiting in &taken {
        let cause = match read(app, waiting) {
            Some((identity, change)) => match batch.apply(waiting, &identity, &change).await {
                Ok(()) => continue,
                Err(error) if error.is_lasting() => error.to_string(),
                Err(error) => return Err(error),
            },
            None => "it cannot be read".to_owned(),
        };
        drop(batch);
        tracing::error!(guid = waiting.guid, cause, "a delivery is set aside");
        return app.store.set_aside(&waiting.guid).await.map(|()| true);
    }
    batch.commit().await?;
    app.new_tasks.notify_waiters();
    Ok(taken.len() as i64 == BATCH_SIZE)
}

fn read(app: &App, waiting: &PendingDelivery) -> Option<(Identity, Change)> {
    let Event::OfRepository(envelope, body) = Event::parse(&waiting.event, &waiting.payload).ok()? else { return None };
    changes::identity(&app.settings.github.addresses, &envelope.repository)
        .zip(changes::of_delivery(&envelope, &body).ok()?)
}

//! Acts on stored deliveries: before the answer while the server is quiet, and in the background during a burst.

use std::time::Duration;

use photofinish_github::payload::Event;
use photofinish_store::{Change, Identity, RepositoryId, StoreError, Waiting};

use crate::App;
use crate::github::changes;

/// Then it is another repository's turn.
const DELIVERIES_A_TURN: usize = 20;
const PAUSE: Duration = Duration::from_secs(1);

/// What this leaves undone is done later.
pub(crate) async fn act_if_quiet(app: &App, repository: RepositoryId) {
    if let Ok(_turn) = app.inbox_turn.try_lock()
        && let Err(error) = act_on(app, repository, None, DELIVERIES_A_TURN).await
    {
        tracing::debug!(%error, "a delivery is left for later");
    }
}

/// So that an old head's verdict is never shown after a new head has been acknowledged.
pub(crate) async fn catch_up(app: &App, repository: RepositoryId, pull_request: Option<i32>) -> Result<(), StoreError> {
    if app.store.has_waiting_delivery(repository, pull_request).await? {
        act_on(app, repository, pull_request, usize::MAX).await?;
    }
    Ok(())
}

/// Runs for ever.
pub(crate) async fn keep_up(app: &App) {
    loop {
        let mut has_acted = false;
        for repository in app.store.repositories_with_backlog().await.unwrap_or_default() {
            let _turn = app.inbox_turn.lock().await;
            match act_on(app, repository, None, DELIVERIES_A_TURN).await {
                Ok(()) => has_acted = true,
                Err(error) => tracing::warn!(%error, "stored deliveries are held up"),
            }
        }
        if !has_acted {
            tokio::time::sleep(PAUSE).await;
        }
    }
}

async fn act_on(app: &App, repository: RepositoryId, pull_request: Option<i32>, most: usize) -> Result<(), StoreError> {
    for _ in 0..most {
        let Some(waiting) = app.store.next_waiting(repository, pull_request).await? else { break };
        let guid = waiting.guid.clone();
        let cause = match read(app, &waiting) {
            Some((identity, change)) => match waiting.act(&identity, &change).await {
                Ok(()) => continue,
                Err(error) if error.is_lasting() => error.to_string(),
                Err(error) => return Err(error),
            },
            None => {
                drop(waiting);
                "it cannot be read".to_owned()
            }
        };
        tracing::error!(guid, cause, "a delivery is set aside");
        app.store.set_aside(&guid).await?;
    }
    app.new_tasks.notify_waiters();
    Ok(())
}

fn read(app: &App, waiting: &Waiting) -> Option<(Identity, Change)> {
    let Event::OfRepository(envelope, body) = Event::parse(&waiting.event, &waiting.payload).ok()? else { return None };
    changes::identity(&app.settings.github.addresses, &envelope.repository)
        .zip(changes::of_delivery(&envelope, &body).ok()?)
}

//! What a server does about newer servers on its database.

use anyhow::Context;
use photofinish_store::{Schema, Store};
use tokio_util::sync::CancellationToken;

use crate::settings::environment::variable;

/// Tests add migrations, so that this program can stand for a later version.
pub async fn schema() -> anyhow::Result<Schema> {
    const MORE: &str = "PHOTOFINISH_TEST_MIGRATIONS";
    let Some(directory) = variable(MORE) else { return Ok(Schema::default()) };
    Schema::default().and_those_in(directory.as_ref()).await.context(MORE)
}

/// Stops the service as a signal would, and returns the cause. If something else stops it first, there is none.
pub async fn step_aside_when_superseded(store: &Store, stop: &CancellationToken) -> anyhow::Result<()> {
    let Some(cause) = stop.run_until_cancelled(store.until_superseded()).await else { return Ok(()) };
    tracing::warn!(%cause, "stepping aside");
    // For a moment it is not ready and still answers, so that a load balancer can turn away before the port closes.
    stop.run_until_cancelled(tokio::time::sleep(store.timings.heartbeat())).await;
    stop.cancel();
    Err(cause).context("this server has stepped aside")
}

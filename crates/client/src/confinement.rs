//! Keeps a runner from taking jobs while it has no sandbox.

use std::sync::Arc;
use std::time::Duration;

use photofinish_core::api::{Declined, LeaseRequest};
use photofinish_sandbox::{Sandbox, Settings};

use crate::{Client, ClientError};

const RETRY_PERIOD: Duration = Duration::from_secs(3);

/// Returns once there is one, so mending the machine needs no restart. Until then the waiting jobs' pages say why.
pub(crate) async fn await_sandbox(
    settings: &Settings,
    client: &Client,
    identity: &LeaseRequest,
    gives_up: bool,
) -> Result<Arc<Sandbox>, ClientError> {
    let mut has_warned = false;
    loop {
        let settings = settings.clone();
        let cause = match tokio::task::spawn_blocking(|| Sandbox::new(settings)).await {
            Ok(Ok(sandbox)) => return Ok(Arc::new(sandbox)),
            Ok(Err(cause)) => cause,
            Err(error) => format!("{error}."),
        };
        let reason =
            format!("it has no sandbox: {cause} If everyone who can push is trusted, start it with --no-sandbox.");
        let labels = identity.labels.iter().chain(&identity.other_labels).cloned().collect();
        let told = client.decline(&Declined { runner: identity.runner.clone(), labels, reason: reason.clone() }).await;
        if gives_up {
            return Err(ClientError::NoSandbox(reason));
        }
        if !std::mem::replace(&mut has_warned, true) {
            tracing::error!("the runner takes no job, since {reason}");
            told.err().into_iter().for_each(|error| tracing::warn!(%error, "cannot tell the server so"));
        }
        tokio::time::sleep(RETRY_PERIOD).await;
    }
}

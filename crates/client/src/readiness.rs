//! Keeps a runner from taking jobs while it has no sandbox, or no disk space.

use std::sync::Arc;
use std::time::Duration;

use photofinish_core::api::{Declined, LeaseRequest};
use photofinish_engine::cache::Cache;
use photofinish_sandbox::Sandbox;
use photofinish_sandbox::files::free_bytes;

use crate::{ClientError, Runner};

/// A runner whose disk is full would fail every job in the queue, one after another.
pub const LEAST_FREE_BYTES: u64 = 256 << 20;
const RETRY_PERIOD: Duration = Duration::from_secs(3);

impl Runner {
    /// Waits until the runner can work, so fixing the machine needs no restart. Meanwhile it tells the server why.
    pub(crate) async fn get_ready(
        &self,
        identity: &LeaseRequest,
        sandbox: &mut Option<Arc<Sandbox>>,
    ) -> Result<(), ClientError> {
        let mut has_warned = false;
        while let Err(reason) = self.try_to_get_ready(sandbox).await {
            let labels = identity.labels.iter().chain(&identity.other_labels).cloned().collect();
            let runner = LeaseRequest { labels, ..identity.clone() };
            let told = self.client.decline(&Declined { runner, reason: reason.clone() }).await;
            if self.once {
                return Err(ClientError::TakesNoJob(reason));
            }
            if !std::mem::replace(&mut has_warned, true) {
                tracing::error!("the runner takes no job, since {reason}");
                told.err().into_iter().for_each(|error| tracing::warn!(%error, "cannot tell the server so"));
            }
            tokio::time::sleep(RETRY_PERIOD).await;
        }
        Ok(())
    }

    async fn try_to_get_ready(&self, sandbox: &mut Option<Arc<Sandbox>>) -> Result<(), String> {
        if !self.make_room().await {
            return Err(format!("its disk has under {} MiB free, with its caches emptied.", LEAST_FREE_BYTES >> 20));
        }
        if let Some(settings) = self.sandbox.clone().filter(|_| sandbox.is_none()) {
            let made = tokio::task::spawn_blocking(|| Sandbox::new(settings))
                .await
                .unwrap_or_else(|error| Err(format!("{error}.")));
            let advice = "If everyone who can push is trusted, start it with --no-sandbox.";
            *sandbox = Some(Arc::new(made.map_err(|cause| format!("it has no sandbox: {cause} {advice}"))?));
        }
        Ok(())
    }

    /// Empties the cache if that may help. False if the disk is full even so.
    pub(crate) async fn make_room(&self) -> bool {
        let is_full = || free_bytes(&self.cache.directory).is_some_and(|free| free < LEAST_FREE_BYTES);
        if is_full() {
            let emptied = Cache { most_bytes: 0, ..self.cache.clone() };
            let _ = tokio::task::spawn_blocking(move || emptied.trim()).await;
        }
        !is_full()
    }
}

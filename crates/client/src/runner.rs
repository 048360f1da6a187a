//! Leases a job, performs it, and asks for the next.

use std::time::{Duration, Instant};

use photofinish_core::api::{Departure, LeaseRequest};
use photofinish_core::config::Harness;
use photofinish_core::timings::Timings;
use photofinish_engine::cache::Cache;
use photofinish_engine::gpu;
use photofinish_sandbox::Settings;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::calibrator::Calibrator;
use crate::{CalibrationSettings, Client, ClientError};

const POLL: Duration = Duration::from_secs(1);

pub struct Runner {
    pub client: Client,
    pub identity: LeaseRequest,
    /// The cache. Its directory also holds the jobs' checkouts, and can be deleted without loss.
    pub cache: Cache,
    /// `None` if the operator has opted out.
    pub sandbox: Option<Settings>,
    /// Take one job at most, and wait no longer for it than a lease lasts.
    pub once: bool,
    pub timings: Timings,
    /// `None` if it is never to calibrate itself.
    pub calibration: Option<CalibrationSettings>,
}

impl Runner {
    /// Runs until the server refuses us or `stop` is cancelled. A job under way is then handed back.
    pub async fn run(&self, stop: &CancellationToken) -> Result<(), ClientError> {
        let started = Instant::now();
        let mut has_warned = false;
        let mut calibrator = Calibrator::new(self.calibration.as_ref(), &self.cache.directory);
        let mut cards = tokio::task::spawn_blocking(gpu::find_cards).await.unwrap_or_default();
        let has_cards = !cards.is_empty();
        for card in &cards {
            tracing::info!(
                model = card.model,
                labels = card.labels().map(|label| label.to_string()).collect::<Vec<_>>().join(","),
                "found a GPU"
            );
        }
        let other_labels: Vec<_> = cards.iter().flat_map(gpu::Card::labels).collect();
        let testbed = Some(photofinish_engine::testbed(None).to_string());
        let harnesses = Harness::SINCE_FIRST_RELEASE.map(str::to_owned).into();
        let identity = LeaseRequest { other_labels, testbed, harnesses, takes_profiles: true, ..self.identity.clone() };
        let has = |label| identity.labels.contains(label) || identity.other_labels.contains(label);
        if let Some(label) = identity.only_for.iter().find(|label| !has(label)) {
            return Err(ClientError::TakesNoJob(format!("it is only for {label}, and has no such label or card")));
        }
        let mut sandbox = None;
        while stop.run_until_cancelled(self.get_ready(&identity, &mut sandbox)).await.transpose()?.is_some() {
            let is_last_try = self.once && started.elapsed() >= self.timings.lease;
            // A GPU is offered only while we hold its lock. The GPUs take turns, since their models may differ.
            let claim = cards.iter().find_map(gpu::Card::claim);
            cards.rotate_left(usize::from(has_cards));
            let labels = gpu::offered_labels(&self.identity.labels, &cards, claim.as_ref());
            let request = LeaseRequest { labels, ..identity.clone() };
            let leased = stop.run_until_cancelled(self.client.lease(&request)).await.unwrap_or(Ok(None));
            let claim =
                claim.filter(|claim| matches!(&leased, Ok(Some(lease)) if claim.card.is_wanted_by(&lease.suite.needs)));
            match leased {
                Ok(Some(lease)) => {
                    calibrator.cancel().await;
                    // `take` makes the next job set the sandbox up again, which also finds newly installed toolchains.
                    self.perform(lease, sandbox.take(), claim, has_cards, stop).await;
                    calibrator.note_end_of_job();
                    if self.once {
                        break;
                    }
                    continue;
                }
                Ok(None) if is_last_try => {
                    tracing::info!("no job came");
                    break;
                }
                Ok(None) => {
                    has_warned = false;
                    stop.run_until_cancelled(calibrator.on_idle(&self.client, &self.identity.runner)).await;
                }
                Err(error) if is_last_try || !error.is_temporary() => return Err(error),
                Err(error) if !std::mem::replace(&mut has_warned, true) => {
                    tracing::warn!(%error, "cannot ask for a job; trying on")
                }
                Err(_) => {}
            }
            stop.run_until_cancelled(sleep(POLL)).await;
        }
        calibrator.cancel().await;
        // If this fails, the server notices a lease later.
        let _ = self.client.leave(&Departure { runner: identity.runner }).await;
        Ok(())
    }
}

//! Leases a job, measures it while sending heartbeats, reports, and asks for the next.

use std::sync::Arc;
use std::time::{Duration, Instant};

use photofinish_core::api::{JobResult, Lease, LeaseRequest, Report};
use photofinish_core::config::Harness;
use photofinish_core::model::Problem;
use photofinish_core::timings::Timings;
use photofinish_engine::cache::Cache;
use photofinish_engine::gpu::{self, Access, Claim};
use photofinish_engine::{Cancel, EngineError, Observer};
use photofinish_sandbox::{Sandbox, Settings};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::calibrator::Calibrator;
use crate::job::LeasedJob;
use crate::job_log::JobLog;
use crate::{CalibrationSettings, Client, ClientError};

const POLL: Duration = Duration::from_secs(1);
/// How long a report is retried. A measurement is worth keeping through a restart of the server.
const REPORT_RETRY_LIMIT: Duration = Duration::from_secs(600);
/// How long a runner that must stop still tries to reach the server.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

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
        let identity = LeaseRequest { other_labels, testbed, harnesses, ..self.identity.clone() };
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
                    self.perform(Arc::new(lease), sandbox.take(), claim, has_cards, stop).await;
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
        Ok(())
    }

    async fn perform(
        &self,
        lease: Arc<Lease>,
        sandbox: Option<Arc<Sandbox>>,
        claim: Option<Claim>,
        has_cards: bool,
        stop: &CancellationToken,
    ) {
        tracing::info!(job = lease.job, repository = %lease.repository, suite = lease.suite.name, "starting a job");
        let (log, cancel) = (Arc::new(JobLog::default()), Cancel::default());
        let _stop_engine = cancel.raise_on_drop();
        let mut engine = tokio::task::spawn_blocking({
            let (cache, lease, log, cancel) = (self.cache.clone(), lease.clone(), log.clone(), cancel.clone());
            move || {
                let no_card = if has_cards { Access::Hidden } else { Access::Inherited };
                let (sandbox, gpu) = (sandbox.as_ref(), claim.as_ref().map_or(no_card, Access::Only));
                LeasedJob { lease: &lease, cache: &cache, sandbox, gpu, observer: &*log, cancel: &cancel }.measure()
            }
        });
        let ended = tokio::select! {
            ended = &mut engine => ended,
            _ = stop.run_until_cancelled(self.keep_lease(&lease, &log)) => {
                cancel.raise();
                engine.await
            }
        };
        let result = match ended {
            // The job's files are deleted by now, so something else has filled the disk, and the job is not at fault.
            Ok(Err(_)) if !self.make_room().await => JobResult::HandedBack,
            Ok(Ok(measurement)) => JobResult::Measured(Box::new(measurement)),
            Ok(Err(EngineError::Cancelled)) => JobResult::HandedBack,
            Ok(Err(error)) => trouble(&log, &error.to_string()),
            Err(error) => trouble(&log, &format!("the runner failed: {error}")),
        };
        let outcome = tokio::select! {
            outcome = self.report(&lease, &log, result) => outcome,
            () = async { stop.cancelled().await; sleep(SHUTDOWN_GRACE).await } => return,
        };
        match outcome {
            Ok(()) => tracing::info!(job = lease.job, "the job has ended"),
            Err(error) if error.is_lost_lease() => {
                tracing::info!(job = lease.job, "the job was cancelled, or is no longer this runner's")
            }
            Err(error) => tracing::error!(job = lease.job, %error, "cannot report the job"),
        }
    }

    /// Returns only when the job is no longer ours. A server that is down is no reason to stop.
    async fn keep_lease(&self, lease: &Lease, log: &JobLog) {
        loop {
            match self.send_log(lease, log).await {
                Err(error) if error.is_lost_lease() => return,
                Err(error) => tracing::warn!(job = lease.job, %error, "a heartbeat failed"),
                Ok(()) => {}
            }
            sleep(self.timings.heartbeat()).await;
        }
    }

    /// Sends one heartbeat, and more while there is log left.
    async fn send_log(&self, lease: &Lease, log: &JobLog) -> Result<(), ClientError> {
        loop {
            let heartbeat = log.heartbeat(lease.attempt);
            self.client.heartbeat(lease.job, &heartbeat).await?;
            if !log.acknowledge(&heartbeat) {
                return Ok(());
            }
        }
    }

    async fn report(&self, lease: &Lease, log: &JobLog, result: JobResult) -> Result<(), ClientError> {
        let mut report = Report { attempt: lease.attempt, result };
        let started = Instant::now();
        loop {
            let _ = timeout(SHUTDOWN_GRACE, self.send_log(lease, log)).await;
            // A large report can take longer to send than a lease lasts.
            let renewals = async {
                sleep(self.timings.heartbeat()).await;
                self.keep_lease(lease, log).await;
                std::future::pending().await
            };
            let sent = tokio::select! {
                sent = self.client.report(lease.job, &report) => sent,
                never = renewals => never,
            };
            match sent {
                Err(error) if error.is_temporary() && started.elapsed() < REPORT_RETRY_LIMIT => {
                    sleep(self.timings.heartbeat()).await
                }
                // Report a failure instead, or the lease would expire and the job be measured and refused again.
                Err(error) if !error.is_lost_lease() && matches!(report.result, JobResult::Measured(_)) => {
                    report.result = trouble(log, &format!("the results could not be stored: {error}"));
                }
                sent => return sent,
            }
        }
    }
}

fn trouble(log: &JobLog, message: &str) -> JobResult {
    log.log(&format!("{message}\n"));
    JobResult::Trouble(Problem::from_lines(message))
}

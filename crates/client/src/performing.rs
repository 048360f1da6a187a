//! Takes one job to its end: measures it while sending heartbeats, reports, and then sends its profiles.

use std::sync::Arc;
use std::time::{Duration, Instant};

use photofinish_core::api::{JobResult, Lease, ProfileReport, Report};
use photofinish_core::model::Problem;
use photofinish_engine::cache::Cache;
use photofinish_engine::gpu::{Access, Claim};
use photofinish_engine::{Cancel, EngineError, Observer};
use photofinish_sandbox::Sandbox;
use tokio::task::JoinError;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::job::{LeasedJob, Measured, Profiles};
use crate::job_log::JobLog;
use crate::{ClientError, Runner};

/// How long a report is retried. A measurement is worth keeping through a restart of the server.
const REPORT_RETRY_LIMIT: Duration = Duration::from_secs(600);
/// How long a runner that must stop still tries to reach the server.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

/// What a job holds until its end, shared with the threads on which the engine runs.
struct Held {
    lease: Lease,
    cache: Cache,
    sandbox: Option<Arc<Sandbox>>,
    claim: Option<Claim>,
    has_cards: bool,
    log: JobLog,
    cancel: Cancel,
}

impl Held {
    /// Runs `work` on a thread of its own, and cancels it when `interruption` comes.
    async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        interruption: impl Future,
        work: impl FnOnce(&LeasedJob<'_>) -> T + Send + 'static,
    ) -> Result<T, JoinError> {
        let held = Arc::clone(self);
        let mut engine = tokio::task::spawn_blocking(move || {
            let Self { lease, cache, sandbox, claim, has_cards, log, cancel } = &*held;
            let gpu = claim.as_ref().map_or(if *has_cards { Access::Hidden } else { Access::Inherited }, Access::Only);
            work(&LeasedJob { lease, cache, sandbox: sandbox.as_ref(), gpu, observer: log, cancel })
        });
        tokio::select! {
            ended = &mut engine => ended,
            _ = interruption => {
                self.cancel.raise();
                engine.await
            }
        }
    }
}

enum Done {
    Measured(Box<Measured>),
    Profiled(Profiles),
}

impl Runner {
    pub(crate) async fn perform(
        &self,
        lease: Lease,
        sandbox: Option<Arc<Sandbox>>,
        claim: Option<Claim>,
        has_cards: bool,
        stop: &CancellationToken,
    ) {
        tracing::info!(job = lease.job, repository = %lease.repository, suite = lease.suite.name, "starting a job");
        let (cache, log, cancel) = (self.cache.clone(), JobLog::default(), Cancel::default());
        let held = Arc::new(Held { lease, cache, sandbox, claim, has_cards, log, cancel });
        let Held { lease, log, cancel, .. } = &*held;
        let _stop_engine = cancel.raise_on_drop();
        let ended =
            held.run(stop.run_until_cancelled(self.keep_lease(lease, log)), |job| match &job.lease.profiled_row {
                Some(row) => job.profile_on_request(row).map(Done::Profiled),
                None => job.measure().map(|measured| Done::Measured(Box::new(measured))),
            });
        let (result, unprofiled) = match ended.await {
            // The job's files are deleted by now, so something else has filled the disk, and the job is not at fault.
            Ok(Err(_)) if !self.make_room().await => (JobResult::HandedBack, None),
            Ok(Ok(Done::Measured(measured))) => {
                (JobResult::Measured(Box::new(measured.measurement)), measured.unprofiled)
            }
            Ok(Ok(Done::Profiled(profiles))) => return self.send_profiles(lease, log, profiles, stop).await,
            Ok(Err(EngineError::Cancelled)) => (JobResult::HandedBack, None),
            Ok(Err(error)) => (trouble(log, &error.to_string()), None),
            Err(error) => (trouble(log, &format!("the runner failed: {error}")), None),
        };
        let Some(outcome) = within_grace(stop, self.report(lease, log, result, unprofiled.is_some())).await else {
            return;
        };
        match &outcome {
            Ok(()) => tracing::info!(job = lease.job, "the job has ended"),
            Err(error) if error.is_lost_lease() => {
                tracing::info!(job = lease.job, "the job was cancelled, or is no longer this runner's")
            }
            Err(error) => tracing::error!(job = lease.job, %error, "cannot report the job"),
        }
        let Some(unprofiled) = unprofiled else { return };
        // If the server does not await the profiles, the first heartbeat cancels them, and only the builds are saved.
        let profiles =
            held.run(stop.run_until_cancelled(self.keep_lease(lease, log)), |job| job.profile(unprofiled)).await;
        if outcome.is_ok() {
            self.send_profiles(lease, log, profiles.unwrap_or_default(), stop).await;
        }
    }

    async fn send_profiles(&self, lease: &Lease, log: &JobLog, profiles: Profiles, stop: &CancellationToken) {
        let _ = timeout(SHUTDOWN_GRACE, self.send_log(lease, log)).await;
        let report = ProfileReport { attempt: lease.attempt, profiles };
        if let Some(Err(error)) = within_grace(stop, self.client.add_profiles(lease.job, &report)).await {
            tracing::warn!(job = lease.job, %error, "cannot send the profiles");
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

    async fn report(
        &self,
        lease: &Lease,
        log: &JobLog,
        result: JobResult,
        profiles_follow: bool,
    ) -> Result<(), ClientError> {
        let mut report = Report { attempt: lease.attempt, result, profiles_follow };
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

/// `None` if the runner must stop, and `work` has outlasted the grace for that.
async fn within_grace<T>(stop: &CancellationToken, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        done = work => Some(done),
        () = async { stop.cancelled().await; sleep(SHUTDOWN_GRACE).await } => None,
    }
}

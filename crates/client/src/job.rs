//! Does one leased job on this machine: checkouts, what is kept from earlier jobs, and the measurement.

use std::sync::Arc;
use std::time::Duration;

use photofinish_core::api::Lease;
use photofinish_core::measurement::{Measurement, Progress};
use photofinish_engine::cache::{Cache, Loan};
use photofinish_engine::gpu::Access;
use photofinish_engine::{Cancel, EngineError, Job, Observer, Workspace};
use photofinish_git::Mirror;
use photofinish_sandbox::Sandbox;

/// Fetching is the part of a job that fails for reasons that pass.
const FETCH_PAUSES: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(8)];

pub(crate) struct LeasedJob<'a> {
    pub lease: &'a Lease,
    pub cache: &'a Cache,
    pub sandbox: Option<&'a Arc<Sandbox>>,
    pub gpu: Access<'a>,
    pub observer: &'a dyn Observer,
    pub cancel: &'a Cancel,
}

impl LeasedJob<'_> {
    pub fn measure(&self) -> Result<Measurement, EngineError> {
        let measured = match self.attempt(false) {
            Err(EngineError::DoubtfulCache(cause)) => {
                self.observer.log(&format!("== Beginning again with nothing kept, since {cause}\n"));
                self.attempt(true)
            }
            measured => measured,
        };
        if let Err(error) = self.cache.trim() {
            tracing::warn!(%error, "cannot trim the cache");
        }
        measured
    }

    fn attempt(&self, fresh: bool) -> Result<Measurement, EngineError> {
        let Self { lease, gpu, observer, cancel, .. } = *self;
        let message = format!("Checking out {} and {}", lease.base.short(), lease.head.short());
        observer.log(&format!("== {message}\n"));
        observer.progress(Progress { message, ..Progress::default() });
        let mut pauses = FETCH_PAUSES.into_iter();
        let (workspace, loan) = loop {
            match (self.check_out(fresh), pauses.next()) {
                (Err(EngineError::Git(error)), Some(pause)) => {
                    observer.log(&format!("{error}\nTrying again in {} s\n", pause.as_secs()));
                    cancel.sleep(pause);
                }
                (checked_out, _) => break checked_out?,
            }
        };
        let measured = Job { plan: &lease.suite, workspace: &workspace, gpu, observer, cancel }.measure();
        // A cancelled job counts too: the push that cancelled it is the next to need its builds.
        if !matches!(measured, Err(EngineError::DoubtfulCache(_))) {
            self.cache.take_back(loan, &workspace, observer);
        }
        measured
    }

    fn check_out(&self, fresh: bool) -> Result<(Workspace, Loan), EngineError> {
        let Self { lease, cache, .. } = *self;
        let mirror = Mirror::open(&cache.mirrors(), &lease.clone_url.parse()?, self.cancel)?;
        mirror.update()?;
        mirror.ensure(&lease.head, lease.pull_request)?;
        mirror.ensure(&lease.base, None)?;
        let jobs = cache.directory.join("jobs");
        let mut workspace = match self.sandbox {
            Some(sandbox) => Workspace::check_out_confined(
                &jobs,
                &mirror,
                [&lease.base, &lease.head],
                lease.is_default_branch,
                sandbox,
            )?,
            None => Workspace::check_out(&jobs, &mirror, &lease.base, &lease.head)?,
        };
        let loan = cache.lend(lease, &mirror, &mut workspace, fresh, self.observer)?;
        Ok((workspace, loan))
    }
}

//! Runs one leased job on this machine: the checkouts, the cache from earlier jobs, the measurement and its profiles.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use photofinish_core::api::Lease;
use photofinish_core::comparison::Row;
use photofinish_core::config::Filter;
use photofinish_core::model::{Measurement, Progress, Side};
use photofinish_core::planning::SuitePlan;
use photofinish_core::profile::{self, ProfileOutcome};
use photofinish_core::{judge, text};
use photofinish_engine::cache::{Cache, PendingEntries};
use photofinish_engine::gpu::Access;
use photofinish_engine::{Cancel, EngineError, Job, Observer, Workspace};
use photofinish_git::Mirror;
use photofinish_sandbox::Sandbox;

/// The pauses before a checkout is retried. Fetching is the part of a job whose failures are often temporary.
const FETCH_PAUSES: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(8)];

pub(crate) struct LeasedJob<'a> {
    pub lease: &'a Lease,
    pub cache: &'a Cache,
    pub sandbox: Option<&'a Arc<Sandbox>>,
    pub gpu: Access<'a>,
    pub observer: &'a dyn Observer,
    pub cancel: &'a Cancel,
}

/// Passes on the log and progress alone, for a trial run whose rows and warnings must not count as the job's.
struct LogOnly<'a>(&'a dyn Observer);

impl Observer for LogOnly<'_> {
    fn log(&self, lines: &str) {
        self.0.log(lines);
    }

    fn progress(&self, progress: Progress) {
        self.0.progress(progress);
    }

    fn warn(&self, _: &str) {}
}

pub(crate) type Profiles = BTreeMap<String, ProfileOutcome>;

pub(crate) struct Measured {
    pub measurement: Measurement,
    /// Set if it has rows to profile. Pass it to [`LeasedJob::profile`].
    pub unprofiled: Option<Unprofiled>,
}

/// Saving the cache takes the builds out of the checkouts, so it waits until these rows have been profiled there.
pub(crate) struct Unprofiled {
    rows: Vec<Row>,
    workspace: Workspace,
    pending: PendingEntries,
}

impl LeasedJob<'_> {
    pub fn measure(&self) -> Result<Measured, EngineError> {
        let afresh = || self.attempt(&self.lease.suite, true).map(|(measured, _)| measured);
        self.afresh_if_suspect(self.with_the_cache(), afresh)
    }

    pub fn profile(&self, Unprofiled { rows, workspace, pending }: Unprofiled) -> Profiles {
        let profiles = self.job(&self.lease.suite, &workspace).profile(&rows.iter().collect::<Vec<_>>(), false);
        self.cache.save(pending, &workspace, self.observer);
        self.trim_cache();
        profiles
    }

    /// Runs a job that is only for a profile.
    pub fn profile_on_request(&self, row: &Row) -> Result<Profiles, EngineError> {
        let attempt = |fresh| {
            let (workspace, pending) = self.check_out_with_retries(fresh)?;
            let profiles = self.job(&self.lease.suite, &workspace).set_up_and_profile(row);
            self.save_unless_suspect(pending, &workspace, profiles.as_ref().err());
            profiles
        };
        self.afresh_if_suspect(attempt(false), || attempt(true))
    }

    fn afresh_if_suspect<T>(
        &self,
        first: Result<T, EngineError>,
        afresh: impl FnOnce() -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        let done = match first {
            Err(EngineError::SuspectCache(cause)) => {
                self.observer.log(&format!("== Beginning again with nothing kept, since {cause}\n"));
                afresh()
            }
            done => done,
        };
        self.trim_cache();
        done
    }

    fn trim_cache(&self) {
        if let Err(error) = self.cache.trim() {
            tracing::warn!(%error, "cannot trim the cache");
        }
    }

    /// Measures with the cache, and retries failed benchmarks without it. If one then works, the cache is suspect.
    fn with_the_cache(&self) -> Result<Measured, EngineError> {
        let (measured, failures) = self.attempt(&self.lease.suite, false)?;
        let Some((side, name)) = failures.first() else { return Ok(measured) };
        let describe = |side: &Side, name: &str| format!("{} failed on {side}", text::one_line(name, 300));
        self.observer.log(&format!("== Trying what failed with nothing kept, since {}\n", describe(side, name)));
        let filter = Filter::exactly(failures.iter().map(|(_, name)| name.as_str()));
        let whole = self.lease.suite.clone();
        let plan = if filter.is_some() { SuitePlan { filter, shard: None, ..whole } } else { whole };
        let (Measured { measurement: fresh, .. }, _) =
            LeasedJob { observer: &LogOnly(self.observer), ..*self }.attempt(&plan, true)?;
        let works_now = |(side, name): &&(Side, String)| {
            let run = fresh.side(*side).filter(|_| *side == Side::Head || fresh.substitute_base.is_none());
            // A module that fails to load has a row only while it fails, so if the row is gone, it works if no row fails.
            run.is_some_and(|run| match run.benchmarks.iter().find(|one| one.name == *name) {
                Some(one) => one.outcome.failure().is_none(),
                None => run.problem.is_none() && run.benchmarks.iter().all(|one| one.outcome.failure().is_none()),
            })
        };
        match failures.iter().find(works_now) {
            Some((side, name)) => {
                Err(EngineError::SuspectCache(format!("{} with what was kept", describe(side, name))))
            }
            None => Ok(measured),
        }
    }

    /// Checks out and measures once. Also returns the failures that the cache may have caused.
    fn attempt(&self, plan: &SuitePlan, fresh: bool) -> Result<(Measured, Vec<(Side, String)>), EngineError> {
        let (workspace, pending) = self.check_out_with_retries(fresh)?;
        let measurement = match self.job(plan, &workspace).measure() {
            Ok(measurement) => measurement,
            Err(error) => {
                self.save_unless_suspect(pending, &workspace, Some(&error));
                return Err(error);
            }
        };
        let failures = workspace.suspect_failures(&measurement);
        let rows: Vec<Row> =
            profile::wanted(&judge::judge(plan, &measurement).rows, false).into_iter().cloned().collect();
        if rows.is_empty() {
            self.cache.save(pending, &workspace, self.observer);
            return Ok((Measured { measurement, unprofiled: None }, failures));
        }
        Ok((Measured { measurement, unprofiled: Some(Unprofiled { rows, workspace, pending }) }, failures))
    }

    /// A cancelled job's builds are saved too, since the push that cancelled it will need them next.
    fn save_unless_suspect(&self, pending: PendingEntries, workspace: &Workspace, error: Option<&EngineError>) {
        if !matches!(error, Some(EngineError::SuspectCache(_))) {
            self.cache.save(pending, workspace, self.observer);
        }
    }

    fn job<'j>(&'j self, plan: &'j SuitePlan, workspace: &'j Workspace) -> Job<'j> {
        Job { plan, workspace, gpu: self.gpu, observer: self.observer, cancel: self.cancel }
    }

    fn check_out_with_retries(&self, fresh: bool) -> Result<(Workspace, PendingEntries), EngineError> {
        let Self { lease, observer, cancel, .. } = *self;
        let message = format!("Checking out {} and {}", lease.base.short(), lease.head.short());
        observer.log(&format!("== {message}\n"));
        observer.progress(Progress { message, ..Progress::default() });
        let mut pauses = FETCH_PAUSES.into_iter();
        loop {
            match (self.check_out(fresh), pauses.next()) {
                (Err(EngineError::Git(error)), Some(pause)) => {
                    observer.log(&format!("{error}\nTrying again in {} s\n", pause.as_secs()));
                    cancel.sleep(pause);
                }
                (checked_out, _) => return checked_out,
            }
        }
    }

    fn check_out(&self, fresh: bool) -> Result<(Workspace, PendingEntries), EngineError> {
        let Self { lease, cache, .. } = *self;
        let mirror = Mirror::open(&cache.mirrors(), lease.cache_key(), &lease.clone_url.parse()?, self.cancel)?;
        mirror.update()?;
        let Lease { base, head, is_default_branch, .. } = lease;
        mirror.ensure(head, lease.pull_request)?;
        mirror.ensure(base, None)?;
        let jobs = cache.directory.join("jobs");
        let mut workspace = match self.sandbox {
            Some(sandbox) => Workspace::check_out_confined(&jobs, &mirror, [base, head], *is_default_branch, sandbox)?,
            None => Workspace::check_out(&jobs, &mirror, base, head)?,
        };
        let pending = cache.restore(lease, &mirror, &mut workspace, fresh, self.observer)?;
        Ok((workspace, pending))
    }
}

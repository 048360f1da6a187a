//! Enforces a sandboxed job's time and disk limits. The other limits are enforced by the sandbox itself.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use photofinish_core::model::Side;
use photofinish_sandbox::{Limit, Limits, files};

use super::limits::LimitExceeded;
use crate::{Cancel, Workspace};

const PERIOD: Duration = Duration::from_millis(200);
/// What a job must leave free, since the database may be on the same disk.
const RESERVED_BYTES: u64 = 128 << 20;

/// Runs `work` under the limits. `work` must obey the limit guard's `cancel`, to which `cancel` is forwarded.
pub(crate) fn watch<T>(workspace: &Workspace, limits: &Limits, cancel: &Cancel, work: impl FnOnce() -> T) -> T {
    let (working, ended) = mpsc::channel::<()>();
    let poll = move || {
        let started = Instant::now();
        let mut disk = DiskWatch::start(workspace, limits);
        while ended.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
            if cancel.is_raised() {
                workspace.limit_guard.cancel.raise();
            } else if started.elapsed() > limits.time.duration() {
                workspace.limit_guard.report(None, Limit::Time, limits);
            } else {
                disk.look();
            }
        }
    };
    let done = thread::scope(|scope| {
        let _working = working;
        scope.spawn(poll);
        work()
    });
    Side::BOTH.into_iter().for_each(|side| _ = check_disk(workspace, side));
    done
}

/// Returns the bytes that `side` uses on disk, and ends the job if they exceed the limit.
pub(crate) fn check_disk(workspace: &Workspace, side: Side) -> u64 {
    let Some(sandbox) = &workspace.sandbox else { return 0 };
    let bytes = files::size(&workspace.mounts(side).writable().map(|(path, _)| path));
    if bytes > sandbox.settings.limits.disk.0 {
        workspace.limit_guard.report(Some(side), Limit::Disk, &sandbox.settings.limits);
    }
    bytes
}

/// Watches free space, and counts a side's files only once it could be over the limit, since counting disturbs timing.
struct DiskWatch<'a> {
    workspace: &'a Workspace,
    most: u64,
    /// An upper bound on either side's present disk use.
    bound: u64,
    free: Option<u64>,
}

impl<'a> DiskWatch<'a> {
    fn start(workspace: &'a Workspace, limits: &Limits) -> Self {
        let mut watch =
            Self { workspace, most: limits.disk.0, bound: 0, free: files::free_bytes(&workspace.support()) };
        watch.count();
        watch
    }

    fn look(&mut self) {
        let free = files::free_bytes(&self.workspace.support());
        let growth = std::mem::replace(&mut self.free, free).zip(free).map(|(before, now)| before.saturating_sub(now));
        self.bound += growth.unwrap_or_default();
        if self.bound > self.most {
            self.count();
        }
        if growth > Some(0) && free < Some(RESERVED_BYTES) {
            let message = "the job reached the disk limit: under 128 MiB is free on the runner".to_owned();
            self.workspace.limit_guard.raise(LimitExceeded { side: None, limit: Limit::Disk, message });
        }
    }

    fn count(&mut self) {
        self.bound = Side::BOTH.into_iter().map(|side| check_disk(self.workspace, side)).max().unwrap_or_default();
    }
}

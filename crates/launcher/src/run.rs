//! Waiting for a child, with a time limit and a way to give up.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::signal::Signal;
use nix::sys::wait::{Id, WaitPidFlag, waitid};

use crate::ProcessTree;

/// A flag that another thread raises to end blocking work.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Sleeps, but not past a cancellation.
    pub fn sleep(&self, duration: Duration) {
        let started = Instant::now();
        while !self.is_raised() && started.elapsed() < duration {
            thread::sleep(Duration::from_millis(50));
        }
    }

    /// A guard that cancels when it is dropped, so that dropping a future stops its blocking work on another thread.
    pub fn raise_on_drop(&self) -> impl Drop + use<> {
        struct Guard(Cancel);
        impl Drop for Guard {
            fn drop(&mut self) {
                self.0.raise();
            }
        }
        Guard(self.clone())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    Cancelled,
}

/// Waits for the tree's first process, calling `meanwhile` now and then. The rest of the tree lives
/// until it is dropped.
pub fn wait(
    tree: &mut ProcessTree,
    limit: Duration,
    cancel: &Cancel,
    mut meanwhile: impl FnMut(),
) -> io::Result<Ending> {
    let started = Instant::now();
    loop {
        if let Some(status) = tree.exit_status()? {
            return Ok(Ending::Exited(status));
        }
        if cancel.is_raised() {
            return Ok(Ending::Cancelled);
        }
        if started.elapsed() >= limit {
            return Ok(Ending::TimedOut);
        }
        meanwhile();
        thread::sleep((started.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(50)));
    }
}

/// Like [`wait`], and also returns how long the first process lived. Polling would blur that.
pub fn time(tree: &mut ProcessTree, limit: Duration, cancel: &Cancel) -> io::Result<(Ending, Duration)> {
    let (leader, (sender, ended)) = (tree.leader(), mpsc::channel());
    thread::Builder::new().name("child timer".to_owned()).spawn(move || {
        // `WNOWAIT` leaves the process for the `ProcessTree` to reap.
        while waitid(Id::Pid(leader), WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT) == Err(Errno::EINTR) {}
        let _ = sender.send(Instant::now());
    })?;
    loop {
        let left = limit.saturating_sub(tree.started.elapsed());
        let end = ended.recv_timeout(left.min(Duration::from_millis(100))).ok();
        let time = end.unwrap_or_else(Instant::now) - tree.started;
        match end.map(|_| tree.exit_status()).transpose()?.flatten() {
            // A supervisor's measurement is preferred, since it leaves out the supervisor's own start and exit.
            Some(status) => return Ok((Ending::Exited(status), tree.final_status.map_or(time, |(_, time)| time))),
            None if cancel.is_raised() => return Ok((Ending::Cancelled, time)),
            None if left.is_zero() => return Ok((Ending::TimedOut, time)),
            None => {}
        }
    }
}

/// `exited with code 3`, or `was killed by SIGSEGV`.
pub fn describe_exit(status: ExitStatus) -> String {
    // A shell reports its child's fatal signal as 128 plus the signal's number.
    let signal = status.signal().or(status.code().map(|code| code - 128).filter(|number| *number > 0));
    match (signal.and_then(|number| Signal::try_from(number).ok()), status.code()) {
        (Some(signal), _) => format!("was killed by {signal}"),
        (None, Some(code)) => format!("exited with code {code}"),
        (None, None) => format!("ended with {status}"),
    }
}

//! Stops one of a process's threads at random moments, and reads its stack.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use nix::errno::Errno;
use nix::sys::ptrace;
use nix::sys::signal::Signal;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::time::{ClockId, clock_gettime};
use nix::unistd::Pid;

use super::process::StackReader;
use crate::machine::procfs;

pub(super) const MEAN_PAUSE_NS: f64 = 500_000.0;
/// A thread stops only once it leaves the kernel, which one that waits for a disk may never do.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_micros(10);
/// A turn's samples hold no more addresses than this.
const MOST_ADDRESSES: usize = 8 << 20;

pub(crate) struct Traced {
    /// When the thread stood still, by [`monotonic_ns`].
    pub at_ns: u64,
    /// The wall time that the sample stands for.
    pub ns: f64,
    /// Innermost first.
    pub addresses: Vec<u64>,
}

pub(crate) fn monotonic_ns() -> u64 {
    clock_gettime(ClockId::CLOCK_MONOTONIC).map_or(0, |time| Duration::from(time).as_nanos() as u64)
}

pub(super) fn run(stacks: &mut StackReader, is_over: &AtomicBool) -> io::Result<Vec<Traced>> {
    let (mut samples, mut addresses) = (Vec::new(), 0);
    loop {
        // Pauses with no memory cannot fall into step with the calls.
        thread::park_timeout(Duration::from_nanos((-MEAN_PAUSE_NS * (1.0 - fastrand::f64()).ln()) as u64));
        if is_over.load(Ordering::Relaxed) || addresses > MOST_ADDRESSES {
            return Ok(samples);
        }
        // Threads that run at once share the wall time. If none runs, the main thread shows what is waited for.
        let mut threads = procfs::threads(stacks.pid);
        threads.retain(|thread| is_running(stacks.pid, *thread));
        let thread = fastrand::choice(threads).unwrap_or(stacks.pid);
        match sample(stacks, Pid::from_raw(thread)) {
            Ok(Some(sample)) => {
                addresses += sample.addresses.len();
                samples.push(sample);
            }
            // A thread that is ending is refused too.
            Ok(None) | Err(Errno::ESRCH) => {}
            Err(Errno::EPERM) if thread != stacks.pid => {}
            Err(error) => return Err(error.into()),
        }
    }
}

fn is_running(process: i32, thread: i32) -> bool {
    let stat = fs::read(format!("/proc/{process}/task/{thread}/stat")).unwrap_or_default();
    // The state follows the thread's name, which may hold brackets itself.
    stat.rsplit(|byte| *byte == b')').next().is_some_and(|rest| rest.starts_with(b" R"))
}

/// The thread is traced only for this moment, so that its signals and its children need no care of ours.
fn sample(stacks: &mut StackReader, thread: Pid) -> nix::Result<Option<Traced>> {
    ptrace::seize(thread, ptrace::Options::empty())?;
    ptrace::interrupt(thread)?;
    let asked = Instant::now();
    let mut delay = Duration::ZERO;
    let held_back: Option<Signal> = loop {
        match waitpid(thread, Some(WaitPidFlag::__WALL | WaitPidFlag::WNOHANG))? {
            WaitStatus::StillAlive if delay > LONGEST_WAIT => return Err(Errno::ETIMEDOUT),
            WaitStatus::StillAlive => delay = asked.elapsed(),
            WaitStatus::Stopped(_, signal) => break Some(signal),
            WaitStatus::PtraceEvent(..) => break None,
            _ => return Ok(None),
        }
        thread::sleep(POLL);
    };
    let at_ns = monotonic_ns();
    let addresses = ptrace::getregs(thread).map(|registers| stacks.unwind(&registers));
    ptrace::detach(thread, held_back)?;
    // A long system call delays the stop, so the delay is its time.
    Ok(Some(Traced { at_ns, ns: MEAN_PAUSE_NS + delay.as_nanos() as f64, addresses: addresses? }))
}

//! Reads the clocks around a batch of calls.

use std::cell::Cell;
use std::time::{Duration, Instant};

use nix::time::{ClockId, clock_gettime};
use photofinish_protocol::Sample;

use crate::scheduling::Watch;

thread_local! {
    /// Whether other threads ran during the last sample. `None` until `watch_scheduling` is called.
    static USES_THREADS: Cell<Option<bool>> = const { Cell::new(None) };
    /// When the last timed batch ended.
    static ENDED: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Makes later samples include scheduler statistics. The worker calls it at the start of each benchmark.
pub(crate) fn watch_scheduling() {
    USES_THREADS.set(Some(true));
}

/// The clock that a benchmark's time is read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// Wall time on the host, until the work is complete.
    Host,
    /// CUDA events on a GPU, and the process's CPU time otherwise.
    Native,
}

/// The wall clock is read innermost, so that reading the CPU clocks is not timed.
pub(crate) fn time<T>(work: impl FnOnce() -> T) -> (T, Sample) {
    let watch = USES_THREADS.get().and_then(Watch::start);
    let process_before = cpu_time(ClockId::CLOCK_PROCESS_CPUTIME_ID);
    let thread_before = cpu_time(ClockId::CLOCK_THREAD_CPUTIME_ID);
    let started = Instant::now();
    let output = work();
    let wall = started.elapsed();
    ENDED.set(Some(started + wall));
    let since = |before: Option<Duration>, clock| Some(nanoseconds(cpu_time(clock)?.saturating_sub(before?)));
    let thread_cpu_ns = since(thread_before, ClockId::CLOCK_THREAD_CPUTIME_ID);
    let cpu_ns = since(process_before, ClockId::CLOCK_PROCESS_CPUTIME_ID);
    if watch.as_ref().is_some_and(Watch::saw_a_child_end) {
        return (output, Sample { wall_ns: nanoseconds(wall), cpu_ns, thread_cpu_ns: None, scheduling: None });
    }
    let scheduling = watch.and_then(Watch::end);
    USES_THREADS.set(USES_THREADS.get().map(|_| thread_cpu_ns < cpu_ns.map(|all| all - all / 20)));
    (output, Sample { wall_ns: nanoseconds(wall), cpu_ns, thread_cpu_ns, scheduling })
}

/// `CLOCK_MONOTONIC` at the end of the last timed batch. A profile leaves out the samples from outside that batch.
pub(crate) fn ended_at_ns() -> Option<u64> {
    let now = Duration::from(clock_gettime(ClockId::CLOCK_MONOTONIC).ok()?);
    Some(nanoseconds(now.saturating_sub(ENDED.take()?.elapsed())))
}

fn cpu_time(clock: ClockId) -> Option<Duration> {
    clock_gettime(clock).ok().map(Duration::from)
}

fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}

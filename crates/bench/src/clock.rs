//! Reads the clocks around a batch of calls.

use std::cell::Cell;
use std::time::{Duration, Instant};

use nix::time::{ClockId, clock_gettime};
use photofinish_protocol::Sample;

use crate::scheduling::Watch;

thread_local! {
    /// Whether other threads worked in the last sample. `None` where no engine wants to know.
    static USES_THREADS: Cell<Option<bool>> = const { Cell::new(None) };
}

/// From now on, samples say what the kernel did with the process. Each benchmark begins with this.
pub(crate) fn watch_scheduling() {
    USES_THREADS.set(Some(true));
}

/// Whose time is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The caller's: wall time, until the work is complete.
    Host,
    /// The device's own: CUDA events on a GPU, and the process's CPU time otherwise.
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

fn cpu_time(clock: ClockId) -> Option<Duration> {
    clock_gettime(clock).ok().map(Duration::from)
}

fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}

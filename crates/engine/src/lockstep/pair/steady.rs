//! Computes steady times: wall times without the delays that other processes caused, where that hides no change.

use photofinish_core::stats;
use photofinish_protocol::Sample;

/// How far CPU time may be from wall time, for work to count as keeping just one core busy.
const ONE_CORE_TOLERANCE: f64 = 0.1;

/// One sample's wall time and CPU usage, in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Usage {
    wall: f64,
    cpu: f64,
    /// How long its threads waited for a core. `None` if some threads ended, since their figures are then lost.
    wait: Option<f64>,
    slept: bool,
    is_threaded: bool,
    /// The most of `wait` that other processes can have caused.
    foreign_cpu: f64,
}

impl Usage {
    /// `machine_busy_ns` is the busy time of all cores during the sample, if that was long enough to measure it.
    pub fn of(sample: &Sample, machine_busy_ns: Option<f64>) -> Option<Self> {
        let (scheduling, cpu) = (sample.scheduling?, sample.cpu_ns? as f64);
        Some(Self {
            wall: sample.wall_ns.max(1) as f64,
            cpu: cpu.max(1.0),
            wait: (scheduling.run_ns as f64 >= 0.9 * cpu).then_some(scheduling.wait_ns as f64),
            slept: scheduling.sleeps > 0,
            is_threaded: sample.thread_cpu_ns.is_none_or(|main| (main as f64) < 0.95 * cpu),
            foreign_cpu: machine_busy_ns.map_or(f64::INFINITY, |busy| (busy - cpu).max(0.0)),
        })
    }

    /// The most cores that the call would keep busy on an idle machine. Under 1 means that it sleeps.
    pub fn cores(&self) -> f64 {
        match self.wait {
            Some(wait) => self.cpu / (self.wall - wait.min(self.foreign_cpu)).max(1.0),
            None => f64::INFINITY,
        }
    }

    /// The share of its wall time that other processes can have cost it.
    pub fn share_delayed(&self) -> f64 {
        (self.wait.unwrap_or(self.wall).min(self.foreign_cpu) / self.wall).min(1.0)
    }

    pub fn cpu(&self) -> f64 {
        self.cpu
    }

    fn without_waits(&self, others_slept: bool) -> f64 {
        // Work that never sleeps is judged by its CPU time, which also leaves out a hypervisor's pauses.
        if others_slept { self.wait.map_or(self.wall, |wait| (self.wall - wait).max(self.cpu)) } else { self.cpu }
    }
}

/// The times to judge for plain turns, each of which has a usage for each side. Threads that run at
/// once make each other wait, so both sides then keep their wall times.
pub(crate) fn of_plain_turns(turns: &[Vec<Usage>], side: usize) -> Vec<f64> {
    let sides = turns.first().map_or(0, Vec::len);
    let cores = |side: usize| {
        stats::median(turns.iter().map(|turn| if turn[side].is_threaded { turn[side].cores() } else { 1.0 }))
    };
    let is_parallel = (0..sides).any(|side| cores(side) > Some(1.0 + ONE_CORE_TOLERANCE));
    let time = |turn: &Vec<Usage>| {
        let is_unclear = turn.iter().any(|usage| usage.wait.is_none());
        let slept = turn.iter().any(|usage| usage.slept || usage.is_threaded);
        if is_parallel || is_unclear { turn[side].wall } else { turn[side].without_waits(slept).min(turn[side].wall) }
    };
    turns.iter().map(time).collect()
}

/// The time to judge for a single call, with no matching turn from the other side.
pub(crate) fn of_one_call(sample: &Sample) -> f64 {
    let alone = Usage::of(sample, None).and_then(|usage| of_plain_turns(&[vec![usage]], 0).pop());
    alone.unwrap_or(sample.wall_ns.max(1) as f64)
}

/// The time to judge for a call that shared its core with the other side's. A sleep still counts.
pub(crate) fn of_shared_turn(turn: &[Usage], side: usize) -> f64 {
    turn[side].without_waits(turn.iter().any(|usage| usage.slept) && turn.iter().all(|usage| usage.wait.is_some()))
}

/// Whether calls that are busy when alone mostly sleep in these shared turns, as they do on a lock.
pub(crate) fn block_each_other(turns: &[Vec<Usage>]) -> bool {
    let longest_share =
        |turn: &Vec<Usage>| (0..turn.len()).map(|side| of_shared_turn(turn, side) / turn[side].cpu).fold(0.0, f64::max);
    stats::median(turns.iter().map(longest_share)) > Some(1.0 + 2.0 * ONE_CORE_TOLERANCE)
}

/// Whether these plain turns show that each side keeps one thread busy, and no more.
pub(crate) fn keep_one_thread_busy(turns: &[Vec<Usage>]) -> bool {
    let cores = |side: usize| stats::median(turns.iter().filter_map(|turn| turn.get(side)).map(Usage::cores));
    !turns.iter().flatten().any(|usage| usage.is_threaded)
        && [0, 1].into_iter().all(|side| cores(side).is_some_and(|cores| (cores - 1.0).abs() <= ONE_CORE_TOLERANCE))
}

/// Whether the main thread did the work. Pinning anything else would hide a change in its
/// parallelism, or in that of its child processes.
pub(crate) fn is_single_threaded(sample: &Sample) -> bool {
    let (Some(all), Some(main)) = (sample.cpu_ns, sample.thread_cpu_ns) else { return false };
    main >= wall_without_waits(sample) / 3 && all.saturating_sub(main) <= all / 20
}

/// The nanoseconds in which it ran or slept, and did not wait for a core.
pub(crate) fn wall_without_waits(sample: &Sample) -> u64 {
    sample.wall_ns.saturating_sub(sample.scheduling.map_or(0, |scheduling| scheduling.wait_ns))
}

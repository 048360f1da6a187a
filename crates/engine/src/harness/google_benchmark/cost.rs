//! Checks the preloaded clock's runs against the program's own results, and plans a case's next process from both.

use std::time::Duration;

use photofinish_core::model::TIME;
use photofinish_core::model::results::Benchmark;
use photofinish_core::stats;
use photofinish_protocol::Sample;
use serde::Deserialize;

use super::case::{Case, Clock};
use crate::lockstep::pair::pace::SAMPLES_PER_PAIR;
use crate::lockstep::pair::steady;
use crate::lockstep::pair::warm_up::{self, LONGEST_BATCH_NS};

/// The usual samples of a pair, and two to warm up.
const MOST_REPETITIONS: f64 = (SAMPLES_PER_PAIR + 2) as f64;
const FEWEST_REPETITIONS: f64 = 2.0;
/// All repetitions must run before there are results, so a slow case gets only as many as fit in this.
const LONGEST_PROCESS: Duration = Duration::from_secs(1);
/// A case's share of the budget must hold about this many processes.
const PROCESSES_OF_A_CASE: u32 = 20;
/// A slower case is not run again to learn its cost.
const QUICK_NS: f64 = 20e6;
/// The library aims this far beyond its least time.
const OVERSHOOT: f64 = 1.4;
/// It also stops when the real time is this many times the least, whatever its CPU time is.
const REAL_TIME_LIMIT: f64 = 5.0;
/// Where the library chooses, a count below this would differ between the sides by too large a share.
const FEWEST_CHOSEN: u64 = 4;

/// One run of a case's loop: a repetition, or a trial by which the library chooses its number of iterations.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Run {
    #[serde(flatten)]
    pub sample: Sample,
    /// By the CPU clock that the library reads.
    own_cpu_ns: u64,
    /// With the pauses.
    loop_ns: u64,
    outside_ns: u64,
}

/// What a process has shown of a case. The times are nanoseconds a call.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    pub calls: f64,
    wall: f64,
    cpu: f64,
    with_pauses: f64,
    /// By the case's [`Clock`].
    deciding: f64,
    /// The set-up of each repetition, as a whole.
    outside: Duration,
}

/// The value of a metric in each repetition.
pub(super) fn repetitions<'b>(results: &'b Benchmark, metric: &str) -> &'b [f64] {
    results.metrics.iter().find(|reading| reading.name == metric).map_or(&[], |reading| &reading.samples)
}

impl Cost {
    /// `None` unless the last runs are the repetitions in `results`. `asked` is the number of calls that was asked for.
    pub fn of(case: &Case, runs: &[Run], results: &Benchmark, asked: u64) -> Option<Self> {
        let (times, cpu_times) = (repetitions(results, TIME), repetitions(results, "cpu_time"));
        let runs = &runs[runs.len().checked_sub(times.len())?..];
        // Our sums over the library's times a call. Manual time is not on our clocks.
        let mut readings: Vec<(f64, f64)> =
            runs.iter().map(|run| run.own_cpu_ns as f64).zip(cpu_times.to_vec()).collect();
        if case.clock != Clock::Manual {
            readings.extend(runs.iter().map(|run| run.sample.wall_ns as f64).zip(times.to_vec()));
        }
        let counts = readings.iter().filter(|(_, theirs)| *theirs > 0.0).map(|(ours, theirs)| ours / theirs);
        let calls = stats::median(counts).unwrap_or(asked as f64).round().max(1.0);
        if readings.iter().any(|(ours, theirs)| (ours - theirs * calls).abs() > 0.01 * ours + 10.0) {
            return None;
        }
        // The first may be cold, and any may have been delayed.
        let least = |time: fn(&Run) -> u64| Some(runs.iter().map(time).min()? as f64);
        // On a busy machine all may have been, and then no undisturbed repetition would seem long enough.
        let wall = least(|run| steady::wall_without_waits(&run.sample))? / calls;
        let cpu = least(|run| run.own_cpu_ns)? / calls;
        let deciding = match case.clock {
            Clock::Cpu => cpu.max(wall / REAL_TIME_LIMIT),
            Clock::Real => wall,
            Clock::Manual => stats::median(times.iter().copied())?,
        };
        let outside = Duration::from_nanos(runs.last()?.outside_ns);
        Some(Self { calls, wall, cpu, with_pauses: least(|run| run.loop_ns)? / calls, deciding, outside })
    }

    /// The calls for one sample. `least_ns` makes it longer than timing alone needs.
    pub fn batch(&self, uses_gpu: bool, least_ns: f64, can_fix_calls: bool) -> u64 {
        let wanted = (warm_up::target_ns(uses_gpu, self.outside).max(least_ns) / self.wall.max(0.01)).ceil();
        let batch = (wanted.min(LONGEST_BATCH_NS / self.with_pauses.max(0.01)) as u64).max(1);
        if can_fix_calls || batch >= FEWEST_CHOSEN { batch } else { 1 }
    }

    /// Whether one more process, to learn the cost better, is cheap.
    pub fn is_quick(&self) -> bool {
        self.with_pauses * self.calls < QUICK_NS
    }

    pub fn repetitions(&self, batch: u64, share_of_budget: Duration) -> u32 {
        let time = LONGEST_PROCESS.min(share_of_budget / PROCESSES_OF_A_CASE).as_nanos() as f64;
        let each = self.outside.as_nanos() as f64 + self.with_pauses * batch as f64;
        (time / each.max(1.0)).clamp(FEWEST_REPETITIONS, MOST_REPETITIONS) as u32
    }

    /// The least time, in seconds, for which the library chooses about `batch` iterations.
    pub fn min_time(&self, batch: u64) -> f64 {
        self.deciding * batch as f64 / OVERSHOOT / 1e9
    }

    /// Whether the library's trials have come near enough to `batch` iterations that the next run is a repetition.
    pub fn is_near(&self, run: &Run, batch: u64) -> bool {
        let enough = 0.4 * batch as f64;
        run.sample.wall_ns as f64 >= enough * self.wall && run.own_cpu_ns as f64 >= enough * self.cpu
    }
}

#[cfg(test)]
mod tests {
    use photofinish_formats::Options;
    use serde_json::json;

    use super::{Case, Cost, Run};

    /// A run of calls that each work for 2 µs.
    fn run(calls: u64, asleep_ns: u64, wait_ns: u64) -> Run {
        let (cpu, wall) = (2000 * calls, 2000 * calls + asleep_ns + wait_ns);
        let scheduling = json!({"run_ns": cpu, "wait_ns": wait_ns, "sleeps": u64::from(asleep_ns > 0)});
        let run =
            json!({"wall_ns": wall, "scheduling": scheduling, "own_cpu_ns": cpu, "loop_ns": wall, "outside_ns": 0});
        serde_json::from_value(run).unwrap()
    }

    fn cost_of_200_calls(run: Run) -> Cost {
        let case = json!({"name": "a", "run_name": "a", "run_type": "iteration", "iterations": 200, "time_unit": "ns",
            "real_time": run.sample.wall_ns / 200, "cpu_time": run.own_cpu_ns / 200});
        let file = json!({"context": {"num_cpus": 2}, "benchmarks": [case]}).to_string();
        let read = photofinish_formats::read_bytes("results", file.as_bytes(), Options::default()).unwrap();
        Cost::of(&Case::named("a"), &[run], &read.results.benchmarks[0], 200).unwrap()
    }

    #[test]
    fn a_wait_for_a_core_is_no_cost_of_a_call_but_a_sleep_is() {
        let [calm, delayed, sleeping] = [(0, 0), (0, 3_000_000), (3_000_000, 0)]
            .map(|(asleep_ns, wait_ns)| cost_of_200_calls(run(200, asleep_ns, wait_ns)));
        let batch = |cost: Cost| cost.batch(false, 0.0, false);
        assert!(delayed.is_near(&run(batch(delayed), 0, 0), batch(delayed)));
        assert_eq!(batch(delayed), batch(calm));
        assert!(batch(sleeping) < batch(calm) / 4);
    }
}

//! Times benchmarks in this process, with no engine.

use std::time::{Duration, Instant};

use photofinish_protocol::{Metric, Ready};

use crate::bencher::{Driver, Sampler};
use crate::{Benchmark, Stop};

/// A batch grows until it takes this long, far above the clock's resolution.
const SHORTEST_BATCH_NS: u64 = 200_000;
const LARGEST_BATCH: u64 = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// Samples that are taken first, and thrown away.
    pub warm_up: u32,
    pub runs: u32,
    /// Stop early once this has passed and there are three samples.
    pub time_limit: Option<Duration>,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { warm_up: 1, runs: 50, time_limit: Some(Duration::from_millis(500)) }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Measured {
    /// The time of one call, in each sample.
    pub samples_ns: Vec<f64>,
    pub bytes: Option<u64>,
    pub metrics: Vec<Metric>,
}

impl Measured {
    /// The time that `fraction` of the samples stay under, interpolated between the nearest two.
    pub fn quantile_ns(&self, fraction: f64) -> f64 {
        let mut sorted = self.samples_ns.clone();
        sorted.sort_by(f64::total_cmp);
        let rank = fraction.clamp(0.0, 1.0) * sorted.len().saturating_sub(1) as f64;
        let at = |rank: f64| sorted.get(rank as usize).copied().unwrap_or(f64::NAN);
        at(rank.floor()) + (at(rank.ceil()) - at(rank.floor())) * rank.fract()
    }

    pub fn median_ns(&self) -> f64 {
        self.quantile_ns(0.5)
    }
}

impl Benchmark {
    pub fn measure(&self, sampling: Sampling) -> Result<Measured, Stop> {
        Self::measure_together(std::slice::from_ref(self), sampling).remove(0)
    }

    /// Sets all the benchmarks up, then lets them take single samples in turns, so that they see the same noise.
    /// Returns a result for each, in their order.
    pub fn measure_together(benchmarks: &[Self], sampling: Sampling) -> Vec<Result<Measured, Stop>> {
        let mut results = set_up_next(benchmarks, sampling, &mut Vec::new());
        results.reverse();
        results
    }
}

/// A benchmark that has finished its set-up, and is paused inside its `iter` call to be sampled.
struct PausedBenchmark<'a> {
    sampler: &'a mut Sampler<'a>,
    largest_batch: u64,
    samples_ns: &'a mut Vec<f64>,
}

/// A benchmark can be sampled only while its function is running, so each is started from inside
/// the one before. Returns the results, last first.
fn set_up_next(
    benchmarks: &[Benchmark],
    sampling: Sampling,
    waiting: &mut [PausedBenchmark<'_>],
) -> Vec<Result<Measured, Stop>> {
    let Some((benchmark, rest)) = benchmarks.split_first() else {
        take_turns(waiting, sampling);
        return Vec::new();
    };
    let mut nested = Nested { rest, sampling, waiting, measured: Measured::default(), results: None };
    let outcome = benchmark.run(&mut nested);
    // A benchmark that ended before calling `iter` has not started the rest, so they are started here.
    let mut results = nested.results.unwrap_or_else(|| set_up_next(rest, sampling, nested.waiting));
    results.push(outcome.map(|metrics| Measured { metrics, ..nested.measured }));
    results
}

struct Nested<'a, 'lanes> {
    rest: &'a [Benchmark],
    sampling: Sampling,
    waiting: &'a mut [PausedBenchmark<'lanes>],
    measured: Measured,
    results: Option<Vec<Result<Measured, Stop>>>,
}

impl Driver for Nested<'_, '_> {
    fn drive(&mut self, ready: Ready, sampler: &mut Sampler<'_>) {
        self.measured.bytes = ready.bytes;
        let mut lanes: Vec<PausedBenchmark<'_>> = (self.waiting.iter_mut())
            .map(|lane| PausedBenchmark {
                sampler: lane.sampler,
                largest_batch: lane.largest_batch,
                samples_ns: lane.samples_ns,
            })
            .collect();
        lanes.push(PausedBenchmark {
            sampler,
            largest_batch: ready.max_batch.unwrap_or(LARGEST_BATCH),
            samples_ns: &mut self.measured.samples_ns,
        });
        self.results = Some(set_up_next(self.rest, self.sampling, &mut lanes));
    }
}

fn take_turns(lanes: &mut [PausedBenchmark<'_>], sampling: Sampling) {
    let mut running: Vec<(u64, &mut PausedBenchmark<'_>)> =
        lanes.iter_mut().filter_map(|lane| Some((batch_size(lane)?, lane))).collect();
    let started = Instant::now();
    for turn in 0..sampling.warm_up.saturating_add(sampling.runs.max(1)) {
        running.retain_mut(|(batch, lane)| {
            let sample = (lane.sampler)(*batch);
            lane.samples_ns.extend(
                sample.filter(|_| turn >= sampling.warm_up).map(|sample| sample.wall_ns.max(1) as f64 / *batch as f64),
            );
            sample.is_some()
        });
        // The order is reversed each turn, so that no benchmark always runs after the same one.
        running.reverse();
        if turn >= sampling.warm_up.saturating_add(2)
            && sampling.time_limit.is_some_and(|limit| started.elapsed() > limit)
        {
            break;
        }
    }
}

fn batch_size(lane: &mut PausedBenchmark<'_>) -> Option<u64> {
    let mut batch = 1;
    while batch < lane.largest_batch && (lane.sampler)(batch)?.wall_ns < SHORTEST_BATCH_NS {
        batch = (batch * 4).min(lane.largest_batch);
    }
    Some(batch)
}

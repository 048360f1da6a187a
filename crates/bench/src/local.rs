//! Times a benchmark in this process, with no engine and nothing to compare it with.

use std::time::{Duration, Instant};

use photofinish_protocol::{Metric, Ready, Sample};

use crate::bencher::Driver;
use crate::{Benchmark, Stop};

/// A batch grows until it takes this long, far above the clock's resolution.
const SHORTEST_BATCH_NS: u64 = 200_000;
const LARGEST_BATCH: u64 = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// Samples that are taken first, and thrown away.
    pub warm_up: u32,
    pub runs: u32,
    /// Stop early once this has passed and there is a sample.
    pub time_limit: Option<Duration>,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { warm_up: 2, runs: 50, time_limit: Some(Duration::from_secs(1)) }
    }
}

#[derive(Clone, Debug)]
pub struct Measured {
    /// The time of one call, in each sample.
    pub samples_ns: Vec<f64>,
    pub bytes: Option<u64>,
    pub metrics: Vec<Metric>,
}

impl Measured {
    pub(crate) fn median_ns(&self) -> f64 {
        let mut sorted = self.samples_ns.clone();
        sorted.sort_by(f64::total_cmp);
        sorted.get(sorted.len() / 2).copied().unwrap_or_default()
    }
}

impl Benchmark {
    pub fn measure(&self, sampling: Sampling) -> Result<Measured, Stop> {
        let mut local =
            Local { sampling, ready: Ready::default(), batch: 1, started: Instant::now(), samples_ns: Vec::new() };
        let metrics = self.run(&mut local)?;
        Ok(Measured { samples_ns: local.samples_ns, bytes: local.ready.bytes, metrics })
    }
}

struct Local {
    sampling: Sampling,
    ready: Ready,
    batch: u64,
    started: Instant,
    samples_ns: Vec<f64>,
}

impl Driver for Local {
    fn ready(&mut self, ready: Ready) {
        self.ready = ready;
        self.started = Instant::now();
    }

    fn next_batch(&mut self) -> Option<u64> {
        let is_late = self.sampling.time_limit.is_some_and(|limit| self.started.elapsed() > limit);
        let wanted = if is_late { 1 } else { self.sampling.runs.max(1) as usize };
        (self.samples_ns.len() < wanted).then_some(self.batch)
    }

    fn record(&mut self, sample: Sample) {
        let largest = self.ready.max_batch.unwrap_or(LARGEST_BATCH);
        if self.samples_ns.is_empty() && sample.wall_ns < SHORTEST_BATCH_NS && self.batch < largest {
            self.batch = (self.batch * 4).min(largest);
        } else if self.sampling.warm_up > 0 {
            self.sampling.warm_up -= 1;
        } else {
            self.samples_ns.push(sample.wall_ns as f64 / self.batch as f64);
        }
    }
}

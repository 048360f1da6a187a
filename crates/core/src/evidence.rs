//! What each pair of processes says about one benchmark.

use crate::measurement::{Method, Metric};
use crate::stats;

/// Memory is counted in pages and held by allocators, so a smaller difference means nothing.
pub const MEMORY_RESOLUTION: f64 = 1024.0 * 1024.0;

/// One pair's speedup, by each statistic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PairSpeedup {
    pub median: f64,
    pub mean: f64,
}

impl From<f64> for PairSpeedup {
    fn from(speedup: f64) -> Self {
        Self { median: speedup, mean: speedup }
    }
}

/// One for each pair that both sides completed.
pub fn of_times(base: &Metric, head: &Metric, method: Method) -> Vec<PairSpeedup> {
    let speedup = |base: &[f64], head: &[f64]| {
        let by = |statistic: fn(Vec<f64>) -> Option<f64>| Some(statistic(base.to_vec())? / statistic(head.to_vec())?);
        // The two samples of one turn met the same noise, so their ratio is the steadier.
        let median = if method == Method::Lockstep && base.len() == head.len() {
            stats::median(base.iter().zip(head).map(|(base, head)| (base / head).ln()))?.exp()
        } else {
            by(stats::median)?
        };
        Some(PairSpeedup { median, mean: by(stats::mean)? })
    };
    // Like is compared with like.
    let (base, head) = match base.steady.is_empty() || head.steady.is_empty() || method == Method::Rounds {
        true => (&base.samples, &head.samples),
        false => (&base.steady, &head.steady),
    };
    (head.iter())
        .filter_map(|(pair, head)| speedup(base.get(pair)?, head))
        .filter(|pair| [pair.median, pair.mean].iter().all(|speedup| speedup.is_finite() && *speedup > 0.0))
        .collect()
}

pub fn of_memory(base: &Metric, head: &Metric) -> Vec<f64> {
    let speedup = |base: f64, head: f64| {
        if (base - head).abs() < MEMORY_RESOLUTION {
            1.0
        } else {
            // Growth from nothing must still be a ratio.
            base.max(MEMORY_RESOLUTION / 2.0) / head.max(MEMORY_RESOLUTION / 2.0)
        }
    };
    (head.samples.iter())
        .filter_map(|(pair, head)| Some(speedup(*base.samples.get(pair)?.first()?, *head.first()?)))
        .collect()
}

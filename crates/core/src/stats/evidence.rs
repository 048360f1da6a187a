//! What each pair of processes says about one benchmark.

use crate::model::{Better, Method, Metric};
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

/// Returns a speedup for each pair that both sides completed.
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
    judged_times(base, head, method)
        // The ratio of two negative values would point the wrong way.
        .filter(|(before, after)| before.iter().chain(*after).all(|value| *value >= 0.0))
        .filter_map(|(before, after)| match base.better {
            Better::Lower => speedup(before, after),
            Better::Higher => speedup(after, before),
        })
        .filter(|pair| [pair.median, pair.mean].iter().all(|speedup| speedup.is_finite() && *speedup > 0.0))
        .collect()
}

/// Base's samples and head's, for each pair that both sides completed.
pub(super) fn judged_times<'a>(
    base: &'a Metric,
    head: &'a Metric,
    method: Method,
) -> impl Iterator<Item = (&'a [f64], &'a [f64])> {
    // Steady times are used only if both sides have them, and never in rounds.
    let (base, head) = match base.steady.is_empty() || head.steady.is_empty() || method == Method::Rounds {
        true => (&base.samples, &head.samples),
        false => (&base.steady, &head.steady),
    };
    head.iter().filter_map(|(pair, head)| Some((base.get(pair)?.as_slice(), head.as_slice())))
}

/// Raises a peak memory to a floor, so that growth from zero still has a ratio.
pub fn resolvable_memory(bytes: f64) -> f64 {
    bytes.max(MEMORY_RESOLUTION / 2.0)
}

pub fn of_memory(base: &Metric, head: &Metric) -> Vec<f64> {
    let speedup = |base: f64, head: f64| {
        if (base - head).abs() < MEMORY_RESOLUTION { 1.0 } else { resolvable_memory(base) / resolvable_memory(head) }
    };
    (head.samples.iter())
        .filter_map(|(pair, head)| Some(speedup(*base.samples.get(pair)?.first()?, *head.first()?)))
        .collect()
}

/// How much of the variance between pairs comes from their few samples. The rest is the processes' own, and only
/// more pairs lessen it.
pub fn share_of_samples(base: &Metric, head: &Metric) -> Option<f64> {
    let halves = judged_times(base, head, Method::Lockstep).filter_map(|(base, head)| {
        let ratios: Vec<f64> = base.iter().zip(head).map(|(base, head)| (base / head).ln()).collect();
        let half = |start| stats::median(ratios.iter().copied().skip(start).step_by(2));
        half(0).zip(half(1))
    });
    let (sums, differences): (Vec<f64>, Vec<f64>) = halves.map(|(one, other)| (one + other, one - other)).unzip();
    let error = |values: Vec<f64>| stats::TrimmedMean::of(values).map(|mean| mean.standard_error);
    Some((error(differences)? / error(sums)?).powi(2)).filter(|share| share.is_finite())
}

//! Whether a benchmark's times contradict the proof that it ran nothing that differs.

use crate::config::Threshold;
use crate::stats::verdict::{FEW_CALLS, Statistic, Status, Verdict};

/// On identical code, one call with threads or files differs from the other side's by up to this much.
const NOISE_OF_ONE_CALL: f64 = 0.3;

/// The speedup follows from the proof. A figure from so few calls would show only their noise.
pub(super) const VERDICT: Verdict =
    Verdict { status: Status::Untouched, speedup: Some(1.0), interval: None, statistic: Statistic::Median };

/// The largest change, as a logarithm, that `calls` timed calls a side may show without contradicting the proof.
pub fn tolerance(calls: u64, threshold: Threshold) -> f64 {
    let noise = if (1..FEW_CALLS as u64).contains(&calls) { NOISE_OF_ONE_CALL / (calls as f64).sqrt() } else { 0.0 };
    threshold.bounds().1.ln().max(noise)
}

//! Whether a benchmark's times contradict the proof that it ran nothing that differs.

use crate::config::Threshold;
use crate::stats::verdict::{FEW_CALLS, Statistic, Status, Verdict};

/// On identical code, one call with threads or files differs from the other side's by up to this much.
const NOISE_OF_ONE_CALL: f64 = 0.3;

/// The speedup follows from the proof. A figure from so few calls would show only their noise.
pub(super) const VERDICT: Verdict =
    Verdict { status: Status::Untouched, speedup: Some(1.0), interval: None, statistic: Statistic::Median };

/// The largest change, as a logarithm, that does not contradict the proof. `noisy_calls` is the number of calls a side,
/// where those of one pair are all the evidence and did not share a core.
pub fn tolerance(noisy_calls: Option<u64>, threshold: Threshold) -> f64 {
    let few = noisy_calls.filter(|calls| (1..FEW_CALLS as u64).contains(calls));
    threshold.bounds().1.ln().max(few.map_or(0.0, |calls| NOISE_OF_ONE_CALL / (calls as f64).sqrt()))
}

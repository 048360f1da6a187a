//! The rule that turns one benchmark's pairs into a verdict. `docs/measuring.md` explains it.

use serde::{Deserialize, Serialize};

use crate::config::Threshold;
use crate::stats::TrimmedMean;

/// The numbers of pairs after which the engine asks for a verdict.
pub const LOOKS: [u16; 6] = [5, 8, 12, 18, 27, 40];
/// Two pairs can agree by luck, and would then give a narrow interval.
pub const MIN_PAIRS: usize = 3;
/// The chance of any false change in a whole suite, before the threshold lowers it further.
const FAMILY_ALPHA: f64 = 0.05;
/// The interval that is shown, and that must lie inside the threshold for `untouched`.
const SHOWN_ALPHA: f64 = 0.10;

/// In the order in which rows are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Regression,
    Failed,
    Improvement,
    Inconclusive,
    New,
    Removed,
    Skipped,
    Untouched,
}

impl Status {
    pub const ALL: [Self; 8] = [
        Self::Regression,
        Self::Failed,
        Self::Improvement,
        Self::Inconclusive,
        Self::New,
        Self::Removed,
        Self::Skipped,
        Self::Untouched,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Regression => "regression",
            Self::Failed => "failed",
            Self::Improvement => "improvement",
            Self::Inconclusive => "inconclusive",
            Self::New => "new",
            Self::Removed => "removed",
            Self::Skipped => "skipped",
            Self::Untouched => "untouched",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    pub status: Status,
    pub speedup: Option<f64>,
    /// The 90% interval of the speedup.
    pub interval: Option<[f64; 2]>,
}

/// Judges one of `benchmarks` benchmarks by its speedup in each pair.
pub fn decide(pair_speedups: &[f64], threshold: Threshold, benchmarks: usize) -> Verdict {
    let mean = TrimmedMean::of(pair_speedups.iter().map(|speedup| speedup.ln()));
    let speedup = mean.map(|mean| mean.estimate.exp());
    let interval = |alpha| {
        let (low, high) = mean.filter(|_| pair_speedups.len() >= MIN_PAIRS)?.interval(alpha)?;
        Some([low.exp(), high.exp()])
    };
    let corrected = interval(FAMILY_ALPHA / (benchmarks.max(1) * LOOKS.len()) as f64);
    let shown = interval(SHOWN_ALPHA);
    let (worse, better) = threshold.bounds();
    let status = match (speedup, corrected, shown) {
        (Some(speedup), Some([_, high]), _) if speedup < worse && high < 1.0 => Status::Regression,
        (Some(speedup), Some([low, _]), _) if speedup > better && low > 1.0 => Status::Improvement,
        (_, _, Some([low, high])) if low >= worse && high <= better => Status::Untouched,
        _ => Status::Inconclusive,
    };
    Verdict { status, speedup, interval: shown }
}

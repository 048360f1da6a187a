//! The rule that turns one benchmark's pairs into a verdict. `docs/reference/measuring.md` explains it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TrimmedMean;
use super::evidence::PairSpeedup;
use crate::config::Threshold;

/// The numbers of pairs after which the engine tests for a verdict: the interim analyses of a sequential test.
pub const CHECKPOINTS: [u16; 19] = [5, 7, 9, 11, 14, 17, 21, 26, 32, 40, 50, 63, 80, 100, 125, 160, 200, 250, 300];
/// Two pairs can agree by luck, and would then give a narrow interval.
pub const MIN_PAIRS: usize = 3;
/// Enough timed calls in one process to meet a cost that comes on one call in ten.
pub const FEW_CALLS: usize = 10;
/// An inconclusive row that is at least this many times slower blocks the gate.
pub const FAR_SLOWER: f64 = 1.5;
/// The chance of any false change in a whole suite, before the threshold lowers it further.
const FAMILY_ALPHA: f64 = 0.05;
/// The interval that is shown, and that must lie inside the threshold for `untouched`.
const SHOWN_ALPHA: f64 = 0.10;
/// The tests at [`CHECKPOINTS`] share most of their pairs, so together they err about as often as this many
/// independent ones would. The tests check that on recorded noise.
const EFFECTIVE_TESTS: f64 = 8.0;
/// The share of alpha for the test on means. It is small, since the effects that medians miss are large.
const SHARE_FOR_MEANS: f64 = 0.1;
/// Means that are this far from the medians call for more pairs, however uncertain they are.
const STRIKING_EXCESS: f64 = 0.05;

/// In the order in which rows are listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Regression,
    Failed,
    Improvement,
    #[default]
    Inconclusive,
    New,
    Removed,
    Skipped,
    Untouched,
}

impl Status {
    pub fn is_decided(self) -> bool {
        matches!(self, Self::Regression | Self::Improvement | Self::Untouched)
    }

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

/// Which of a pair's summaries a verdict rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    #[default]
    Median,
    /// It sees a cost that comes on a few calls only.
    Mean,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    pub status: Status,
    pub speedup: Option<f64>,
    /// The 90% interval of the speedup.
    pub interval: Option<[f64; 2]>,
    pub statistic: Statistic,
}

/// Judges one of `benchmarks` benchmarks by its speedup in each pair.
pub fn decide(pair_speedups: &[f64], threshold: Threshold, benchmarks: usize) -> Verdict {
    let mean = centre(pair_speedups.iter().copied());
    test(mean, pair_speedups.len(), threshold, alpha(benchmarks, Statistic::Median))
}

/// Judges by the medians, unless the means show something that the medians hide.
pub fn decide_by_both(pairs: &[PairSpeedup], threshold: Threshold, benchmarks: usize) -> Verdict {
    let by_median = decide(&pairs.iter().map(|pair| pair.median).collect::<Vec<_>>(), threshold, benchmarks);
    // Not trimmed: a rare cost may be in a few pairs only.
    let means = TrimmedMean::without(0, pairs.iter().map(|pair| pair.mean.ln()));
    let by_mean = test(means, pairs.len(), threshold, alpha(benchmarks, Statistic::Mean));
    choose_statistic(pairs, by_median, Verdict { statistic: Statistic::Mean, ..by_mean }, threshold)
}

pub(super) fn choose_statistic(
    pairs: &[PairSpeedup],
    by_median: Verdict,
    by_mean: Verdict,
    threshold: Threshold,
) -> Verdict {
    // Dividing by the median cancels the process's overall speed, and leaves what only the mean sees.
    let Some(excess) = TrimmedMean::without(0, pairs.iter().map(|pair| (pair.mean / pair.median).ln())) else {
        return by_median;
    };
    let (worse, better) = threshold.bounds();
    let is_beyond = |speedup: f64| speedup < worse || speedup > better;
    let is_suspect = by_mean.speedup.is_some_and(is_beyond)
        && (excess.estimate.abs() > STRIKING_EXCESS || excess.differs_from_zero(SHOWN_ALPHA));
    let is_clearly_worse = is_suspect && excess.estimate.exp() < worse;
    match (by_median.status, by_mean.status) {
        (Status::Regression, Status::Regression) if is_clearly_worse => by_mean,
        (Status::Regression, _) => by_median,
        // Where the two agree, the means may merely have been decided first.
        (Status::Inconclusive, _) if !is_suspect => by_median,
        (_, Status::Regression) | (Status::Untouched | Status::Inconclusive, Status::Improvement) => by_mean,
        (Status::Untouched, _) if is_suspect => by_mean,
        (Status::Improvement | Status::Inconclusive, _) if is_clearly_worse && by_mean.speedup < Some(1.0) => by_mean,
        _ => by_median,
    }
}

/// For one value a side, with nothing known of its noise.
pub fn by_threshold(speedup: f64, threshold: Threshold) -> Verdict {
    let status = match threshold.bounds() {
        (worse, _) if speedup < worse => Status::Regression,
        (_, better) if speedup > better => Status::Improvement,
        _ => Status::Untouched,
    };
    Verdict { status, speedup: Some(speedup), interval: None, statistic: Statistic::Median }
}

/// For two runs' samples, by Yuen's test on their logarithms. `None` if either has too few.
pub fn by_samples(speedup: f64, base: &[f64], head: &[f64], threshold: Threshold) -> Option<Verdict> {
    let spread = |samples: &[f64]| {
        let logarithms: Vec<f64> = samples.iter().filter(|sample| **sample > 0.0).map(|sample| sample.ln()).collect();
        (logarithms.len() >= MIN_PAIRS).then(|| TrimmedMean::of(logarithms)).flatten()
    };
    let difference = TrimmedMean { estimate: speedup.ln(), ..spread(base)?.minus(spread(head)?) };
    let verdict = test(Some(difference), MIN_PAIRS, threshold, FAMILY_ALPHA);
    // One run against itself has not changed, however noisy it is.
    Some(if base == head && speedup == 1.0 { Verdict { status: Status::Untouched, ..verdict } } else { verdict })
}

/// About how many pairs a verdict will take in all, for sharing out a budget.
pub fn pairs_needed(pairs: &[PairSpeedup], threshold: Threshold) -> f64 {
    let first_look = f64::from(CHECKPOINTS[0]);
    let mean = centre(pairs.iter().map(|pair| pair.median)).filter(|_| pairs.len() >= MIN_PAIRS);
    let Some(mean) = mean else { return first_look };
    let (spread, size) = (mean.standard_error * (pairs.len() as f64).sqrt(), mean.estimate.abs());
    let limit = threshold.bounds().1.ln();
    // The estimate will still move, so it is taken to be at least half the threshold away from the threshold.
    let to_be_untouched = (2.0 * spread / (limit - size).max(limit / 2.0)).powi(2);
    let to_be_flagged = first_look + (4.5 * spread / size).powi(2);
    (if size > limit { to_be_flagged } else { to_be_untouched }).max(first_look)
}

/// Trims about 15% at each end. With under ten pairs it trims none, since the degrees of freedom
/// that this costs matter more than a wild pair.
fn centre(speedups: impl ExactSizeIterator<Item = f64>) -> Option<TrimmedMean> {
    let cut = speedups.len().saturating_sub(3) * 15 / 100;
    TrimmedMean::without(cut, speedups.map(f64::ln))
}

pub(super) fn alpha(benchmarks: usize, statistic: Statistic) -> f64 {
    let share = if statistic == Statistic::Mean { SHARE_FOR_MEANS } else { 1.0 - SHARE_FOR_MEANS };
    FAMILY_ALPHA / (benchmarks.max(1) as f64 * EFFECTIVE_TESTS) * share
}

fn test(mean: Option<TrimmedMean>, pairs: usize, threshold: Threshold, alpha: f64) -> Verdict {
    let verdict = by_interval(mean.filter(|_| pairs >= MIN_PAIRS), threshold, |mean| mean.differs_from_zero(alpha));
    Verdict { speedup: mean.map(|mean| mean.estimate.exp()), ..verdict }
}

/// `is_real` says whether an estimate that is beyond the threshold is more than noise.
pub(super) fn by_interval(
    mean: Option<TrimmedMean>,
    threshold: Threshold,
    is_real: impl Fn(TrimmedMean) -> bool,
) -> Verdict {
    let speedup = mean.map(|mean| mean.estimate.exp());
    let shown = mean.and_then(|mean| mean.interval(SHOWN_ALPHA)).map(|(low, high)| [low.exp(), high.exp()]);
    let (worse, better) = threshold.bounds();
    let status = match (speedup, shown) {
        (Some(speedup), _) if speedup < worse && mean.is_some_and(&is_real) => Status::Regression,
        (Some(speedup), _) if speedup > better && mean.is_some_and(&is_real) => Status::Improvement,
        (_, Some([low, high])) if low >= worse && high <= better => Status::Untouched,
        _ => Status::Inconclusive,
    };
    Verdict { status, speedup, interval: shown, statistic: Statistic::Median }
}

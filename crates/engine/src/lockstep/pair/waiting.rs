//! Tests plain calls for what CPU time cannot see: a change in how long a call waits, or in how many cores it uses.

use std::ops::RangeInclusive;

use photofinish_core::config::Threshold;
use photofinish_core::stats::{self, TrimmedMean};

use super::steady::Usage;

/// Outside this many busy cores, a change in CPU time says too little about the wall time.
const CORES: RangeInclusive<f64> = 0.6..=1.4;
/// CPU time is judged only once plain calls have ruled out a change this large.
const WIDEST_BOUND: f64 = 0.15;
/// One turn's noise on an idle machine, and what it gains if all of its wall time is spent waiting for a core.
const IDLE_NOISE: f64 = 0.03;
const LOADED_NOISE: f64 = 0.15;
/// That expected noise weighs as much as this many turns.
const PRIOR_WEIGHT: f64 = 2.0;
/// From this many turns on, an estimate may be as large as the threshold, if it is no more than noise.
const MANY_TURNS: usize = 2;
const ALPHA: f64 = 0.1;

/// The logarithm of head's wall time for each second of CPU time, over base's.
pub(crate) struct WaitingTest {
    change: TrimmedMean,
    turns: usize,
}

impl WaitingTest {
    /// `None` where CPU time cannot stand for these calls' wall time.
    pub fn of(plain_turns: &[Vec<Usage>]) -> Option<Self> {
        let sides = || plain_turns.iter().filter_map(|turn| turn.first().zip(turn.get(1)));
        let base_cores = stats::median(sides().map(|(base, _)| base.cores()))?;
        let changes: Vec<f64> = sides().map(|(base, head)| (base.cores() / head.cores()).ln()).collect();
        if !CORES.contains(&base_cores) || !changes.iter().all(|change| change.is_finite()) {
            return None;
        }
        let load = stats::mean(sides().map(|(base, head)| base.share_delayed().max(head.share_delayed())))?;
        let turns = changes.len();
        let change = TrimmedMean::of(changes)?.with_prior(turns, IDLE_NOISE + LOADED_NOISE * load, PRIOR_WEIGHT);
        Some(Self { change, turns })
    }

    /// The largest change that these turns leave possible, as a share of the time.
    pub fn bound(&self) -> f64 {
        self.change.interval(ALPHA).map_or(f64::INFINITY, |(low, high)| high.max(-low).exp_m1())
    }

    pub fn allows_cpu_time(&self, threshold: Threshold) -> bool {
        let limit = threshold.bounds().1.ln() * if self.turns < MANY_TURNS { 0.5 } else { 1.0 };
        self.change.estimate.abs() <= limit && self.bound() <= WIDEST_BOUND && !self.shows_a_change(threshold)
    }

    /// Whether each further pair should add a plain turn, whatever that costs.
    pub fn is_loose(&self, threshold: Threshold) -> bool {
        self.bound() > 2.0 * (threshold.bounds().1 - 1.0)
    }

    pub fn shows_a_change(&self, threshold: Threshold) -> bool {
        self.change.estimate.abs() > threshold.bounds().1.ln() / 2.0 && self.change.differs_from_zero(ALPHA)
    }
}

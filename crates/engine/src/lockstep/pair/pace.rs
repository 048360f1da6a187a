//! How long one benchmark goes on sampling in one pair.

use std::time::{Duration, Instant};

use photofinish_core::judge::unreached;
use photofinish_core::stats::verdict::FEW_CALLS;
use photofinish_core::stats::{self, TrimmedMean};

use super::rules::SamplingRules;

pub(crate) const SAMPLES_PER_PAIR: usize = 24;
const MOST_SAMPLES_PER_PAIR: usize = 96;
/// A costly suite samples for an early verdict in this many pairs, and then as any other does.
const EARLY_PAIRS: u16 = 4;
/// After sampling for this long, [`FEW_CALLS`] samples are enough.
const LONG_SAMPLING: Duration = Duration::from_millis(1500);
/// This much sampling gives an unreached benchmark its time, where no function has changed.
const GLANCE: Duration = Duration::from_millis(100);
/// Where one has, the benchmark gets this long for a rare call to run it.
const WATCHING: Duration = Duration::from_secs(1);
/// The figure must be this far inside what the proof tolerates, since the row's is worked out a little differently.
const PROOF_MARGIN: f64 = 0.8;
/// The longest that one benchmark goes on sampling in one pair.
const LONGEST_ALLOWANCE: Duration = Duration::from_secs(30);
/// A set-up and warm-up that take this long are worth more samples, which may spare the benchmark a fresh pair.
const SLOW_PREPARATION: Duration = Duration::from_secs(1);
/// More samples no longer help once the pair's standard error is this share of the threshold.
const PRECISE: f64 = 1.0 / 8.0;

pub(super) struct Pace<'r> {
    rules: &'r SamplingRules,
    /// What the set-up and warm-up took, and a fresh pair would take again.
    prepared: Duration,
    pub is_unreached: bool,
    /// Whether few calls may differ by their noise and still agree with the proof. Not once other calls have been timed.
    pub allows_for_noise: bool,
    /// The calls in each sample.
    pub batch: u64,
    pub allowance: Duration,
    pub has_own_limit: bool,
    pub most_turns: usize,
    pub started: Instant,
}

impl<'r> Pace<'r> {
    /// `limit` is the benchmark's own cap on turns.
    pub fn new(
        rules: &'r SamplingRules,
        prepared: Duration,
        batch: u64,
        limit: Option<u32>,
        is_unreached: bool,
    ) -> Self {
        Self {
            is_unreached,
            allows_for_noise: !rules.was_timed_before,
            batch,
            rules,
            prepared,
            allowance: (prepared / 2).clamp(rules.allowance, 3 * rules.allowance).min(LONGEST_ALLOWANCE),
            has_own_limit: limit.is_some(),
            most_turns: limit.map_or(usize::MAX, |limit| limit as usize).min(MOST_SAMPLES_PER_PAIR),
            started: Instant::now(),
        }
    }

    /// `judged` holds the logarithm of each turn's ratio, for those of the `turns` that will be judged.
    pub fn wants_more(&self, turns: usize, judged: &[f64], shares_a_core: bool) -> bool {
        let elapsed = self.started.elapsed();
        if self.agrees_with_proof(judged) {
            return false;
        }
        let is_out_of_time = turns > 0 && Instant::now() > self.rules.deadline;
        let has_the_usual = self.has_the_usual(elapsed, turns, judged.len(), shares_a_core);
        turns < self.most_turns
            && !is_out_of_time
            && (!has_the_usual || self.may_spare_a_pair(elapsed, turns, judged, shares_a_core))
    }

    /// Whether an unreached benchmark has been timed enough, with no sign of a change.
    pub fn agrees_with_proof(&self, judged: &[f64]) -> bool {
        if !self.is_unreached || !self.has_watched_enough(judged.len()) {
            return false;
        }
        let calls = self.allows_for_noise.then_some(judged.len() as u64 * self.batch);
        let tolerance = unreached::tolerance(calls, self.rules.threshold) * PROOF_MARGIN;
        stats::median(judged.iter().copied()).is_some_and(|change| change.abs() < tolerance)
    }

    pub fn has_watched_enough(&self, turns: usize) -> bool {
        turns >= SAMPLES_PER_PAIR || self.started.elapsed() > if self.rules.has_probes { WATCHING } else { GLANCE }
    }

    fn has_the_usual(&self, elapsed: Duration, turns: usize, judged: usize, shares_a_core: bool) -> bool {
        // Turns on a shared core vary about as little as processes do, so a fresh pair soon tells more than they do.
        let is_early = self.rules.has_costly_pairs && self.rules.pair < EARLY_PAIRS;
        let few_will_do = shares_a_core && is_early && elapsed > self.prepared;
        // Where a pair may be the only one, it must meet a rare cost by itself.
        (judged >= SAMPLES_PER_PAIR * if is_early && !shares_a_core { 2 } else { 1 }
            && elapsed >= self.rules.least_sampling)
            || (judged >= if few_will_do { 2 } else { FEW_CALLS } && elapsed > LONG_SAMPLING)
            || (turns > 0 && elapsed > self.allowance)
    }

    fn may_spare_a_pair(&self, elapsed: Duration, turns: usize, judged: &[f64], shares_a_core: bool) -> bool {
        // Plain turns have just shown that a core may be shared, and would be wasted without a turn on it.
        let is_first_shared = shares_a_core && judged.is_empty();
        let spare = self.rules.spare * if is_first_shared { 2 } else { 1 };
        if elapsed + elapsed / turns.max(1) as u32 > spare + self.prepared / 4 {
            return false;
        }
        let wanted = self.rules.threshold.bounds().1.ln() * PRECISE;
        let is_precise = || TrimmedMean::of(judged.iter().copied()).is_some_and(|mean| mean.standard_error < wanted);
        is_first_shared
            || (self.prepared > SLOW_PREPARATION
                && (elapsed < self.prepared / 16 || (elapsed < self.prepared / 3 && !is_precise())))
    }
}

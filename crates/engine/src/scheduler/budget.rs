//! Shares the measuring time out, so that as many benchmarks as possible are decided in it.

use std::ops::AddAssign;
use std::time::{Duration, Instant};

use photofinish_core::config::Threshold;
use photofinish_core::stats;
use photofinish_core::stats::evidence::PairSpeedup;
use photofinish_core::stats::verdict::{self, CHECKPOINTS};

pub(crate) const MAX_BENCHMARKS: usize = 20_000;
/// Only this share of the budget is planned, which leaves room for a step that takes longer than before.
const PLANNED_SHARE: f64 = 0.95;
/// Sampling beyond this is cut short when time is scarce, so it is no part of a pair's least cost.
const USUAL_SAMPLING: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// Nothing is planned beyond this.
    pub deadline: Instant,
    /// Nothing runs beyond this.
    pub cutoff: Instant,
}

impl Budget {
    pub fn from_now(length: Duration) -> Self {
        let now = Instant::now();
        Self { deadline: now + length.mul_f64(PLANNED_SHARE), cutoff: now + length }
    }

    pub fn left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// `time` must not exceed the time that is left.
    pub fn shorten(&mut self, time: Duration) {
        self.deadline -= time;
        self.cutoff -= time;
    }

    pub fn extend(&mut self, time: Duration) {
        self.deadline += time;
        self.cutoff += time;
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Spent {
    /// The time in the benchmark's set-up and tear-down.
    pub setting_up: Duration,
    pub warming: Duration,
    pub sampling: Duration,
    /// The number of timed turns in the latest measurement. Unlike the times, it is not summed.
    pub turns: u32,
}

impl Spent {
    pub fn total(&self) -> Duration {
        self.setting_up + self.warming + self.sampling
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, more: Self) {
        self.setting_up += more.setting_up;
        self.warming += more.warming;
        self.sampling += more.sampling;
        self.turns = more.turns;
    }
}

/// What it would take to decide one benchmark.
#[derive(Default)]
pub(crate) struct CostEstimate {
    /// The cost of one pair, in seconds.
    pub pair_cost: f64,
    pub pairs_to_go: f64,
    /// The priority: above 1 for a large change, since confirming it is worth more than clearing another benchmark.
    pub priority: f64,
}

impl CostEstimate {
    pub fn new(last_pair: Spent, pairs: &[PairSpeedup], threshold: Threshold) -> Self {
        let one_turn = last_pair.sampling / last_pair.turns.max(1);
        let cost = last_pair.setting_up + last_pair.warming + one_turn.max(last_pair.sampling.min(USUAL_SAMPLING));
        let next_checkpoint =
            CHECKPOINTS.into_iter().map(f64::from).find(|checkpoint| *checkpoint > pairs.len() as f64).unwrap_or(0.0);
        let needed = verdict::pairs_needed(pairs, threshold).max(next_checkpoint);
        let size = stats::median(pairs.iter().map(|pair| pair.median.ln())).unwrap_or(0.0).abs();
        Self {
            pair_cost: cost.as_secs_f64(),
            pairs_to_go: (needed - pairs.len() as f64).max(1.0),
            priority: (size / (4.0 * threshold.bounds().1.ln()).max(0.2)).powi(2).clamp(1.0, 100.0),
        }
    }

    fn cost(&self) -> f64 {
        self.pair_cost * self.pairs_to_go
    }
}

/// Which benchmarks get the next pair: all if the time allows, else those that are cheapest to decide.
pub(crate) fn choose(estimates: &[CostEstimate], left: Duration, process_start: Duration) -> Vec<bool> {
    let (left, process_start) = (left.as_secs_f64(), process_start.as_secs_f64());
    let mut order: Vec<(usize, &CostEstimate)> = estimates.iter().enumerate().collect();
    order.sort_by(|(_, a), (_, b)| (a.cost() / a.priority).total_cmp(&(b.cost() / b.priority)));
    let mut chosen = vec![false; estimates.len()];
    let (mut promised, mut this_pair) = (0.0, 0.0);
    for (index, estimate) in order {
        let fits_once = process_start + this_pair + estimate.pair_cost <= left;
        // Starting the processes is paid for anyway, so a pair is not left nearly empty.
        let is_wanted = promised + estimate.cost() <= left || this_pair <= 3.0 * process_start;
        if estimate.pair_cost == 0.0 || (fits_once && is_wanted) {
            chosen[index] = true;
            promised += estimate.cost();
            this_pair += estimate.pair_cost;
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(estimates: &[(f64, f64)], left: u64) -> Vec<bool> {
        let estimates: Vec<CostEstimate> = estimates
            .iter()
            .map(|&(pair_cost, priority)| CostEstimate { pair_cost, pairs_to_go: 4.0, priority })
            .collect();
        choose(&estimates, Duration::from_secs(left), Duration::from_millis(100))
    }

    #[test]
    fn scarce_time_goes_to_what_it_can_decide() {
        let estimates = [(20.0, 1.0), (1.0, 1.0), (10.0, 1.0)];
        assert_eq!(chosen(&estimates, 200), [true, true, true]);
        assert_eq!(chosen(&estimates, 100), [false, true, true]);
        assert_eq!(chosen(&estimates, 3), [false, true, false]);
        assert_eq!(chosen(&estimates, 1), [false, false, false]);
    }

    #[test]
    fn a_striking_change_comes_before_cheaper_rows() {
        assert_eq!(chosen(&[(20.0, 40.0), (1.0, 1.0), (10.0, 1.0)], 100), [true, true, false]);
    }
}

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

/// A cheaper pair is not worth the further process starts that postponing it takes.
const COSTLY_PAIR_SECONDS: f64 = 10.0;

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
    /// Its estimate is beyond the threshold, for the worse. Left undecided, it may be a regression that passes the gate.
    pub looks_slower: bool,
}

impl CostEstimate {
    /// `few_pairs` is how many pairs an early verdict would take, where one is in sight.
    pub fn new(last_pair: Spent, pairs: &[PairSpeedup], threshold: Threshold, few_pairs: Option<usize>) -> Self {
        let one_turn = last_pair.sampling / last_pair.turns.max(1);
        let cost = last_pair.setting_up + last_pair.warming + one_turn.max(last_pair.sampling.min(USUAL_SAMPLING));
        let next_checkpoint =
            CHECKPOINTS.into_iter().map(f64::from).find(|checkpoint| *checkpoint > pairs.len() as f64).unwrap_or(0.0);
        let needed =
            few_pairs.map_or_else(|| verdict::pairs_needed(pairs, threshold).max(next_checkpoint), |few| few as f64);
        let change = stats::median(pairs.iter().map(|pair| pair.median.ln())).unwrap_or(0.0);
        let by_size = (change.abs() / (4.0 * threshold.bounds().1.ln()).max(0.2)).powi(2).clamp(1.0, 100.0);
        Self {
            pair_cost: cost.as_secs_f64(),
            pairs_to_go: (needed - pairs.len() as f64).max(1.0),
            priority: by_size,
            looks_slower: change.exp() < threshold.bounds().0,
        }
    }

    fn cost(&self) -> f64 {
        self.pair_cost * self.pairs_to_go
    }
}

/// Which benchmarks get the next pair: all if the time allows, else those that look slower, and then those that are
/// cheapest to decide.
pub(crate) fn choose(estimates: &[CostEstimate], left: Duration, process_start: Duration) -> Vec<bool> {
    let (left, process_start) = (left.as_secs_f64(), process_start.as_secs_f64());
    let mut order: Vec<(usize, &CostEstimate)> = estimates.iter().enumerate().collect();
    // A row that the time cannot decide gains nothing by going first.
    let goes_first = |estimate: &CostEstimate| estimate.looks_slower && estimate.cost() <= left;
    order.sort_by(|(_, a), (_, b)| {
        goes_first(b).cmp(&goes_first(a)).then((a.cost() / a.priority).total_cmp(&(b.cost() / b.priority)))
    });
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

/// Where time is ample, a benchmark whose pairs cost far more than the others' waits for those. They show how much
/// processes differ, which may decide it with no further pair.
pub(crate) fn postpone_the_costliest(
    estimates: &[CostEstimate],
    left: Duration,
    process_start: Duration,
    chosen: &mut [bool],
) {
    let is_ample = time_to_decide(estimates, process_start, Duration::ZERO) < left;
    let usual = stats::median(estimates.iter().map(|estimate| estimate.pair_cost)).unwrap_or(0.0);
    let can_wait = |one: &CostEstimate| !one.looks_slower && one.pair_cost > (4.0 * usual).max(COSTLY_PAIR_SECONDS);
    if is_ample {
        chosen.iter_mut().zip(estimates).for_each(|(is_chosen, estimate)| *is_chosen &= !can_wait(estimate));
    }
}

/// The time that these benchmarks still need. One that has never run is taken to cost `usual_pair`.
pub(crate) fn time_to_decide(estimates: &[CostEstimate], process_start: Duration, usual_pair: Duration) -> Duration {
    let pair_cost = |one: &CostEstimate| if one.pair_cost > 0.0 { one.pair_cost } else { usual_pair.as_secs_f64() };
    let pairs = |one: &CostEstimate| one.pairs_to_go.min(CHECKPOINTS[CHECKPOINTS.len() - 1].into());
    let starts = estimates.iter().map(pairs).fold(0.0, f64::max) * process_start.as_secs_f64();
    let seconds = starts + estimates.iter().map(|one| pair_cost(one) * pairs(one)).sum::<f64>();
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

/// The budget whose planned share holds this much work.
pub(crate) fn for_work_of(time: Duration) -> Duration {
    time.div_f64(PLANNED_SHARE)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(estimates: &[(f64, f64)], left: u64) -> Vec<bool> {
        let estimates: Vec<CostEstimate> = estimates
            .iter()
            .map(|&(pair_cost, priority)| CostEstimate { pair_cost, pairs_to_go: 4.0, priority, looks_slower: false })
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

    fn estimate(pair_seconds: u64, speedup: f64) -> CostEstimate {
        let last_pair = Spent { setting_up: Duration::from_secs(pair_seconds), ..Spent::default() };
        CostEstimate::new(last_pair, &[speedup.into()], "5%".parse().unwrap(), None)
    }

    #[test]
    fn a_row_that_looks_slower_comes_first_if_the_time_can_decide_it() {
        let chosen = |left| {
            let estimates = [estimate(10, 1.0), estimate(20, 0.93), estimate(15, 1.07)];
            choose(&estimates, Duration::from_secs(left), Duration::ZERO)
        };
        assert_eq!(chosen(100), [false, true, false]);
        assert_eq!(chosen(70), [true, false, false]);
    }

    #[test]
    fn the_costliest_rows_wait_unless_they_look_slower_or_time_is_short() {
        let estimates =
            [1, 2, 2].map(|cost| estimate(cost, 1.0)).into_iter().chain([estimate(40, 1.0), estimate(40, 0.9)]);
        let estimates: Vec<CostEstimate> = estimates.collect();
        let chosen = |left, process_start| {
            let mut chosen = [true; 5];
            postpone_the_costliest(
                &estimates,
                Duration::from_secs(left),
                Duration::from_secs(process_start),
                &mut chosen,
            );
            chosen
        };
        assert_eq!(chosen(400, 0), [true, true, true, false, true]);
        assert_eq!([chosen(300, 0), chosen(400, 20)], [[true; 5]; 2]);
    }
}

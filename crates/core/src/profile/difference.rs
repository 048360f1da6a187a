//! Subtracts the sides' own times, and keeps the differences that sampling cannot explain.
//!
//! Samples give only each function's share of a side. The time per call is that share of the row's own figure, which
//! rests on many pairs and on calls that no sampler has slowed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::comparison::Row;

/// A difference counts from this many standard errors on. It is high, since hundreds of functions are tested, and often.
const STANDARD_ERRORS: f64 = 4.0;
/// Fewer will do in the direction of a verdict, since some function must then have changed.
const STANDARD_ERRORS_WITH_VERDICT: f64 = 3.0;
/// How much a function's time varies against the others' from one process to the next.
const PROCESS_NOISE: f64 = 0.03;
/// A 90% interval is this many standard errors wide.
const INTERVAL_WIDTH: f64 = 3.29;
/// A difference of less than this share of a call is left out, however certain it is.
const LEAST_SHARE: f64 = 0.005;
/// A profile may end early once the slower side has this many samples, and it explains enough of the change.
const USUAL_SAMPLES: f64 = 800.0;
/// Where other rows are short of time, this many will do. The flame graph is then coarser.
const SAMPLES_IN_HASTE: f64 = 250.0;
const EXPLAINED: f64 = 0.75;
/// A row that has not changed has nothing to explain, so it gets this many.
const SAMPLES_WITHOUT_CHANGE: f64 = 2000.0;

/// How one side's sampled time is divided among its functions, and how much that varies between turns.
#[derive(Default)]
pub(super) struct Shares {
    pub samples: f64,
    turns: f64,
    total: Sums,
    own: BTreeMap<usize, Sums>,
}

/// Sums over the turns: of a time, of its square, and of its product with the turn's whole time.
#[derive(Clone, Copy, Default)]
struct Sums {
    time: f64,
    squares: f64,
    products: f64,
}

pub(super) struct Change {
    pub frame: usize,
    pub base: f64,
    pub head: f64,
}

impl Sums {
    fn add(&mut self, time: f64, of_turn: f64) {
        self.time += time;
        self.squares += time * time;
        self.products += time * of_turn;
    }
}

impl Shares {
    pub fn add_turn(&mut self, own_times: &HashMap<usize, f64>, interval_ns: f64) {
        let of_turn: f64 = own_times.values().sum();
        if of_turn > 0.0 {
            (self.turns, self.samples) = (self.turns + 1.0, self.samples + of_turn / interval_ns.max(1.0));
            self.total.add(of_turn, of_turn);
            own_times.iter().for_each(|(frame, time)| self.own.entry(*frame).or_default().add(*time, of_turn));
        }
    }

    /// The factor that turns sampled time into time per call.
    pub fn per_call(&self, time_of_a_call: Option<f64>) -> f64 {
        time_of_a_call.filter(|_| self.total.time > 0.0).map_or(0.0, |time| time / self.total.time)
    }

    /// A function's share and its variance, which is that of counting samples unless the turns show more.
    fn of(&self, frame: usize) -> (f64, f64) {
        if self.turns == 0.0 {
            // Any share is possible.
            return (0.0, 1.0 / 12.0);
        }
        let own = self.own.get(&frame).copied().unwrap_or_default();
        let share = own.time / self.total.time;
        // One sample either way keeps a share of 0 or 1 from being certain.
        let smoothed = (share * self.samples + 1.0) / (self.samples + 2.0);
        let of_counting = smoothed * (1.0 - smoothed) / self.samples;
        let residuals = own.squares - 2.0 * share * own.products + share * share * self.total.squares;
        let of_turns = residuals / self.total.time.powi(2) * self.turns / (self.turns - 1.0).max(1.0);
        (share, of_counting.max(of_turns) + (PROCESS_NOISE * share * (1.0 - share)).powi(2))
    }
}

/// The largest change in the row's direction comes first.
pub(super) fn beyond_error(row: &Row, sides: &[Shares; 2]) -> Vec<Change> {
    let [base_time, head_time] = row.values().map(|time| time.unwrap_or(0.0));
    let frames: BTreeSet<usize> = sides.iter().flat_map(|side| side.own.keys().copied()).collect();
    let changes = frames.into_iter().filter_map(|frame| {
        let [(base, base_variance), (head, head_variance)] = sides.each_ref().map(|side| side.of(frame));
        let (base, head) = (base * base_time, head * head_time);
        let of_row = base.min(head) * relative_error(row);
        let variance = base_variance * base_time.powi(2) + head_variance * head_time.powi(2) + of_row.powi(2);
        let follows_verdict = row.has_changed() && (head < base) == row.is_faster();
        let errors = if follows_verdict { STANDARD_ERRORS_WITH_VERDICT } else { STANDARD_ERRORS };
        let least = (errors * variance.sqrt()).max(LEAST_SHARE * base_time.max(head_time));
        ((head - base).abs() > least).then_some(Change { frame, base, head })
    });
    let mut changes: Vec<Change> = changes.collect();
    let direction = if row.is_faster() { 1.0 } else { -1.0 };
    let rank = |change: &Change| direction * (change.head - change.base);
    changes.sort_by(|one, other| rank(one).total_cmp(&rank(other)));
    changes
}

/// The standard error of the row's own ratio. All of a change that has no verdict may be noise.
fn relative_error(row: &Row) -> f64 {
    let of_interval = row.interval.map_or(0.0, |[low, high]| (high / low).ln() / INTERVAL_WIDTH);
    if row.has_changed() {
        // The verdict has settled that there is a change, so a function that holds all of it must count.
        of_interval.min(row.size_of_change() / (2.0 * STANDARD_ERRORS))
    } else {
        of_interval.max(row.size_of_change())
    }
}

pub(super) fn is_enough(row: &Row, samples: f64, changes: &[Change], is_in_haste: bool) -> bool {
    if !row.has_changed() {
        return samples >= SAMPLES_WITHOUT_CHANGE;
    }
    let [base, head] = row.values().map(|time| time.unwrap_or(0.0));
    let explained: f64 = changes.iter().map(|change| change.head - change.base).sum();
    samples >= if is_in_haste { SAMPLES_IN_HASTE } else { USUAL_SAMPLES } && explained / (head - base) >= EXPLAINED
}

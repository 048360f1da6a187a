//! The cheapest way to cut a series into levels, for any cost of a residual.

use crate::stats;

/// A level lasts this many points or more.
pub const SHORTEST_LEVEL: usize = 5;
/// The finest spacing of the candidate levels, in units of the noise.
const FINEST_SPACING: f64 = 0.1;
/// Bounds the running time, which is proportional to points times levels.
const MOST_LEVELS: usize = 300;

#[derive(PartialEq)]
pub(super) struct Fit {
    /// The first point of each level after the first.
    pub changes: Vec<usize>,
    pub residuals: Vec<f64>,
}

impl Fit {
    /// The start of each level, and then the end of the last.
    pub fn bounds(&self) -> Vec<usize> {
        [&[0], &self.changes[..], &[self.residuals.len()]].concat()
    }
}

/// The running medians, rounded to a grid.
pub(super) fn candidate_levels(values: &[f64]) -> Vec<f64> {
    let mut levels: Vec<f64> =
        values.windows(SHORTEST_LEVEL).filter_map(|window| stats::median(window.iter().copied())).collect();
    levels.sort_by(f64::total_cmp);
    let mut spacing = FINEST_SPACING;
    loop {
        let mut rounded: Vec<f64> = levels.iter().map(|level| (level / spacing).round() * spacing).collect();
        rounded.dedup();
        if rounded.len() <= MOST_LEVELS {
            return rounded;
        }
        spacing *= 1.5;
    }
}

/// Optimal partitioning. `cost` takes a point's index and its residual. There are [`SHORTEST_LEVEL`] values or more.
pub(super) fn best(values: &[f64], levels: &[f64], penalty: f64, cost: impl Fn(usize, f64) -> f64) -> Fit {
    /// What is known of the fits that end on one level.
    #[derive(Clone)]
    struct Track {
        sum: f64,
        /// `sum` at the last few points, in a ring.
        earlier_sums: [f64; SHORTEST_LEVEL],
        /// The best start so far: the cost of all before it, less `sum` there.
        entry: f64,
        start: usize,
    }
    let start = Track { sum: 0.0, earlier_sums: [0.0; SHORTEST_LEVEL], entry: f64::INFINITY, start: 0 };
    let mut tracks = vec![start; levels.len()];
    // For each length: the least cost, and the start and the height of its last level.
    let mut cheapest = vec![(0.0, 0, 0.0)];
    for (index, value) in values.iter().enumerate() {
        let length = index + 1;
        let mut winner = (f64::INFINITY, 0, 0.0);
        for (track, level) in tracks.iter_mut().zip(levels) {
            track.sum += cost(index, value - level);
            let sum_at_start = std::mem::replace(&mut track.earlier_sums[length % SHORTEST_LEVEL], track.sum);
            if let Some(start) = length.checked_sub(SHORTEST_LEVEL)
                && cheapest[start].0 - sum_at_start < track.entry
            {
                (track.entry, track.start) = (cheapest[start].0 - sum_at_start, start);
            }
            if track.entry + track.sum + penalty < winner.0 {
                winner = (track.entry + track.sum + penalty, track.start, *level);
            }
        }
        cheapest.push(winner);
    }

    let mut fit = Fit { changes: Vec::new(), residuals: values.to_vec() };
    let mut end = values.len();
    while end > 0 {
        let (_, start, level) = cheapest[end];
        fit.residuals[start..end].iter_mut().for_each(|value| *value -= level);
        fit.changes.extend((start > 0).then_some(start));
        end = start;
    }
    fit.changes.reverse();
    fit
}

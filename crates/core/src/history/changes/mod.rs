//! Finds the steps in a series, estimating its noise from the series itself. See `docs/reference/trends.md`.

mod density;
pub mod partition;

use density::{Density, Smoothing};
use partition::Fit;
pub use partition::SHORTEST_LEVEL;

use crate::stats;

/// The penalty for a step in the first fit and in later ones, in units of the logarithm of the series' length.
const FIRST_PENALTY: f64 = 1.5;
const PENALTY: f64 = 3.75;
const REFITS: usize = 2;
const MOST_CORRELATION: f64 = 0.8;
/// The [`evidence`] that confirms a step, and a doubtful one.
const EVIDENCE: f64 = 4.0;
const EVIDENCE_IF_DOUBTFUL: f64 = 5.5;
/// A step is doubtful if it is under this share of the value, or one of its levels has fewer than this many points.
/// Even a quiet machine wanders a little, and has brief slow spells.
const SMALL_STEP: f64 = 0.012;
const BRIEF_LEVEL: usize = 10;
/// Levels with fewer points than this between them cannot give as much evidence, so less is asked of them.
const ENOUGH_WITNESSES: usize = 100;
/// The most points on each side that a confirmation reads, which bounds its running time.
const MOST_WITNESSES: usize = 1000;
/// The most that one point's error counts when a line is compared with two levels, in units of the noise.
const LARGEST_ERROR: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// The first point of the new level.
    pub index: usize,
    /// The medians of the two levels.
    pub before: f64,
    pub after: f64,
}

/// Finds the steps. `values` must be finite, and oldest first.
pub fn find(values: &[f64]) -> Vec<Change> {
    let Some((scaled, noise)) = in_units_of_noise(values) else { return Vec::new() };
    (confirmed_bounds(&scaled, noise, &fit(&scaled)).windows(3))
        .filter(|ends| !is_slope(&scaled[ends[0]..ends[1]], &scaled[ends[1]..ends[2]]))
        .filter_map(|ends| {
            let level = |start: usize, end: usize| stats::median(values[start..end].iter().copied());
            Some(Change { index: ends[1], before: level(ends[0], ends[1])?, after: level(ends[1], ends[2])? })
        })
        .filter(|change| change.before != change.after)
        .collect()
}

/// Scales the series so that its noise is 1, and also returns that noise as a share of the values. `None` if the
/// series is too short for a step, or never moves.
fn in_units_of_noise(values: &[f64]) -> Option<(Vec<f64>, f64)> {
    if values.len() < 2 * SHORTEST_LEVEL {
        return None;
    }
    let largest = values.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    let is_positive = values.iter().all(|value| *value > 0.0);
    let values: Vec<f64> = values.iter().map(|value| if is_positive { value.ln() } else { value / largest }).collect();
    let moves = || values.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let noise = match stats::median(moves())? {
        // An exact metric, such as a size, has no noise, so even its smallest move must stand out.
        0.0 => moves().filter(|size| *size > 0.0).min_by(f64::total_cmp)? / 8.0,
        // The median move of normal noise is 0.954 of its deviation.
        usual => usual / 0.954,
    };
    let scaled: Vec<f64> = values.iter().map(|value| (value - values[0]) / noise).collect();
    scaled.iter().all(|value| value.is_finite()).then_some((scaled, noise))
}

fn fit(values: &[f64]) -> Fit {
    let (levels, unit) = (partition::candidate_levels(values), (values.len() as f64).ln());
    let refit = |mut fit: Fit, penalty: f64| {
        for _ in 0..REFITS {
            let density = Density::of(&fit.residuals);
            let next = partition::best(values, &levels, penalty, |index, residual| density.cost(index, residual));
            if next == fit {
                break;
            }
            fit = next;
        }
        fit
    };
    let student = |_, residual: f64| 4.0 * (1.0 + residual * residual / 3.0).ln();
    let fit = refit(partition::best(values, &levels, FIRST_PENALTY * unit, student), PENALTY * unit);
    if fit.changes.is_empty() {
        return fit;
    }
    // Autocorrelated noise raises the penalty. It is taken around medians, since the fit's levels are rounded.
    let mut noise = Vec::new();
    for ends in fit.bounds().windows(2) {
        let level = &values[ends[0]..ends[1]];
        let middle = middle(level);
        noise.extend(level.iter().map(|value| value - middle));
    }
    match stats::rank_correlation(&noise[1..], &noise[..values.len() - 1]).min(MOST_CORRELATION) {
        correlation if correlation > 0.0 => refit(fit, PENALTY * unit * (1.0 + correlation) / (1.0 - correlation)),
        _ => fit,
    }
}

/// The fit's bounds, without the steps that their own two levels do not bear out.
fn confirmed_bounds(values: &[f64], noise: f64, fit: &Fit) -> Vec<usize> {
    let level = |index: usize| values[index] - fit.residuals[index];
    let mut bounds = vec![0];
    for ends in fit.bounds()[1..].windows(2) {
        let (start, step, end) = (bounds[bounds.len() - 1], ends[0], ends[1]);
        let before = &values[start.max(step.saturating_sub(MOST_WITNESSES))..step];
        let after = &values[step..end.min(step + MOST_WITNESSES)];
        let shift = level(step) - level(step - 1);
        let is_doubtful = shift.abs() * noise < SMALL_STEP || before.len().min(after.len()) < BRIEF_LEVEL;
        if evidence(before, after, shift) > if is_doubtful { EVIDENCE_IF_DOUBTFUL } else { EVIDENCE } {
            bounds.push(step);
        }
    }
    bounds.push(values.len());
    bounds
}

/// How much better the values predict each other once the step is taken out of them.
///
/// A fit judges a step by a density that was learnt with that step in place, which flatters it. Here each reading gets
/// a density of its own, so the one without a step can explain the same values as a second mode.
fn evidence(before: &[f64], after: &[f64], shift: f64) -> f64 {
    let cost = |shift: f64| Smoothing::best(before.iter().copied().chain(after.iter().map(|value| value - shift))).cost;
    // The fit's levels are rounded, and a median can jump between modes, so both give a shift to try.
    let with_step = cost(shift).min(cost(middle(after) - middle(before)));
    (cost(0.0) - with_step) / ((before.len() + after.len()).min(ENOUGH_WITNESSES) as f64).ln()
}

/// Whether a line through the middles of two levels fits better than the levels do.
fn is_slope(before: &[f64], after: &[f64]) -> bool {
    let (first, second) = (middle(before), middle(after));
    let slope = 2.0 * (second - first) / (before.len() + after.len()) as f64;
    let (mut off_levels, mut off_line) = (0.0, 0.0);
    for (index, value) in before.iter().chain(after).enumerate() {
        off_levels += (value - if index < before.len() { first } else { second }).abs().min(LARGEST_ERROR);
        off_line += (value - first - slope * (index as f64 - (before.len() - 1) as f64 / 2.0)).abs().min(LARGEST_ERROR);
    }
    off_line < off_levels
}

fn middle(values: &[f64]) -> f64 {
    stats::median(values.iter().copied()).unwrap_or_default()
}

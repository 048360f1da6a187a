//! Finds the steps in a series, estimating its noise from the series itself. See `docs/reference/trends.md`.

mod density;
pub mod partition;

use density::Density;
use partition::Fit;
pub use partition::SHORTEST_LEVEL;

use crate::stats;

/// The penalty for a step in the first fit and in later ones, in units of the logarithm of the series' length.
const FIRST_PENALTY: f64 = 1.5;
const PENALTY: f64 = 4.5;
const REFITS: usize = 3;
const MOST_CORRELATION: f64 = 0.8;
/// A step is rejected if a straight line has less than this share of the two levels' error.
const SLOPE_ADVANTAGE: f64 = 0.85;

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
    let Some(scaled) = in_units_of_noise(values) else { return Vec::new() };
    (fit(&scaled).bounds().windows(3))
        .filter(|ends| !is_slope(&scaled[ends[0]..ends[1]], &scaled[ends[1]..ends[2]]))
        .filter_map(|ends| {
            let level = |start: usize, end: usize| stats::median(values[start..end].iter().copied());
            Some(Change { index: ends[1], before: level(ends[0], ends[1])?, after: level(ends[1], ends[2])? })
        })
        .filter(|change| change.before != change.after)
        .collect()
}

/// Scales the series so that its noise is 1. `None` if it is too short for a step, or never moves.
fn in_units_of_noise(values: &[f64]) -> Option<Vec<f64>> {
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
    scaled.iter().all(|value| value.is_finite()).then_some(scaled)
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
        let middle = stats::median(level.iter().copied()).unwrap_or_default();
        noise.extend(level.iter().map(|value| value - middle));
    }
    match stats::rank_correlation(&noise[1..], &noise[..values.len() - 1]).min(MOST_CORRELATION) {
        correlation if correlation > 0.0 => refit(fit, PENALTY * unit * (1.0 + correlation) / (1.0 - correlation)),
        _ => fit,
    }
}

/// Whether a line through the middles of two levels fits clearly better than the levels do.
fn is_slope(before: &[f64], after: &[f64]) -> bool {
    let middle = |values: &[f64]| stats::median(values.iter().copied()).unwrap_or_default();
    let (first, second) = (middle(before), middle(after));
    let slope = 2.0 * (second - first) / (before.len() + after.len()) as f64;
    let (mut off_levels, mut off_line) = (0.0, 0.0);
    for (index, value) in before.iter().chain(after).enumerate() {
        off_levels += (value - if index < before.len() { first } else { second }).abs();
        off_line += (value - first - slope * (index as f64 - (before.len() - 1) as f64 / 2.0)).abs();
    }
    off_line < SLOPE_ADVANTAGE * off_levels
}

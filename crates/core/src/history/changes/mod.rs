//! Finds the steps in a series, estimating its noise from the series itself. See `docs/reference/trends.md`.

mod density;
pub mod partition;

use density::{Density, Smoothing};
use partition::Fit;
pub use partition::SHORTEST_LEVEL;

use crate::stats;

/// The penalty for a step in the first fit and in later ones, in units of the logarithm of the series' length.
const FIRST_PENALTY: f64 = 1.0;
const PENALTY: f64 = 3.5;
const REFITS: usize = 2;
const MOST_CORRELATION: f64 = 0.8;
/// The [`evidence`] that confirms a step, and one under [`SMALL_STEP`] of the value, as even a quiet machine wanders.
const EVIDENCE: f64 = 3.0;
const EVIDENCE_IF_SMALL: f64 = 5.5;
const SMALL_STEP: f64 = 0.012;
/// A clear step has this rank-sum score, and this height in units of the noise.
const CLEAR_RANK_SCORE: f64 = 4.0;
const CLEAR_HEIGHT: f64 = 0.6;
/// The further evidence that a step needs if it has half of either, or less.
const EVIDENCE_IF_FAINT: f64 = 10.0;
/// A level of fewer points than this is only a spell if one in this many points around it is at its height.
const BRIEF_LEVEL: usize = 10;
const RAREST_MODE: usize = 50;
/// Fewer points than this cannot give as much evidence, so less is asked of them.
const ENOUGH_WITNESSES: usize = 100;
/// The most points on each side that a confirmation reads, which bounds its running time.
const MOST_WITNESSES: usize = 1000;
/// Other levels within this many points of a step help to show the shape of its noise.
const NEARBY: usize = 100;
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
    let is_confirmed = |start: usize, step: usize, end: usize| {
        let before = &values[start.max(step.saturating_sub(MOST_WITNESSES))..step];
        let after = &values[step..end.min(step + MOST_WITNESSES)];
        let shift = level(step) - level(step - 1);
        let nearby = (step.saturating_sub(NEARBY)..start).chain(end..values.len().min(step + NEARBY));
        let nearby: Vec<f64> = nearby.map(|index| level(step - 1) + fit.residuals[index]).collect();
        // One narrow mode that wanders gives much evidence, though the values as a whole have hardly moved.
        let clarity = (shift.signum() * rank_support(before, after)).min(shift.abs() / CLEAR_HEIGHT);
        let doubt = (2.0 * (1.0 - clarity)).clamp(0.0, 1.0);
        let least = if shift.abs() * noise < SMALL_STEP { EVIDENCE_IF_SMALL } else { EVIDENCE };
        !is_spell(before, after, nearby.iter().map(|value| value + shift))
            && !is_spell(after, before, nearby.iter().copied())
            && evidence(before, after, &nearby, shift) > least + doubt * EVIDENCE_IF_FAINT
    };
    let mut bounds = Vec::new();
    for end in fit.bounds() {
        // Dropping a step lengthens the level before it, so the step that starts that level is judged again.
        while let [.., start, step] = bounds[..]
            && !is_confirmed(start, step, end)
        {
            bounds.pop();
        }
        bounds.push(end);
    }
    bounds
}

/// Whether a level is only a brief run of a mode that its neighbour has too. `nearby` is at the neighbour's height.
fn is_spell(level: &[f64], neighbour: &[f64], nearby: impl ExactSizeIterator<Item = f64>) -> bool {
    level.len() < BRIEF_LEVEL && {
        let (height, others) = (middle(level), neighbour.len() + nearby.len());
        let alike = neighbour.iter().copied().chain(nearby).filter(|value| (value - height).abs() < 1.0).count();
        alike > 1 && alike * RAREST_MODE >= others
    }
}

/// The rank-sum score of a rise, as a share of [`CLEAR_RANK_SCORE`]. Levels that are too short to reach that score are
/// held to the most that they can reach.
fn rank_support(before: &[f64], after: &[f64]) -> f64 {
    let mut sorted = before.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let rank = |value: &f64| sorted.partition_point(|x| x < value) + sorted.partition_point(|x| x <= value);
    let pairs = (before.len() * after.len()) as f64;
    // The share of pairs that rise, less the share that fall.
    let rising = after.iter().map(rank).sum::<usize>() as f64 / pairs - 1.0;
    let highest_score = (3.0 * pairs / (before.len() + after.len() + 1) as f64).sqrt();
    rising * (highest_score / CLEAR_RANK_SCORE).max(1.0)
}

/// How much better the values predict each other once the step is taken out of them. `nearby` is more of the same noise,
/// at the height of `before`.
///
/// A fit judges a step by a density that was learnt with that step in place, which flatters it. Here each reading gets
/// a density of its own, so the one without a step can explain the same values as a second mode.
fn evidence(before: &[f64], after: &[f64], nearby: &[f64], shift: f64) -> f64 {
    let unmoved = || before.iter().chain(nearby).copied();
    let cost = |shift: f64| Smoothing::best(unmoved().chain(after.iter().map(|value| value - shift))).cost;
    // The fit's levels are rounded, and a median can jump between modes, so both give a shift to try.
    let with_step = cost(shift).min(cost(middle(after) - middle(before)));
    (cost(0.0) - with_step) / ((before.len() + after.len() + nearby.len()).min(ENOUGH_WITNESSES) as f64).ln()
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

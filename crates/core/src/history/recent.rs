//! Where a series stands now: its change over the recent commits, and which of its steps have been undone.

use super::changes::Change;
use super::trend::{self, Level, RECENT};
use crate::config::Threshold;
use crate::model::Better;
use crate::stats::noise;
use crate::stats::verdict::FAR_SLOWER;

/// With this many unpaired values, each end is the median of three.
const LEAST_FOR_MEDIANS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RecentChange {
    pub before: f64,
    pub after: f64,
    /// It is more than noise.
    pub is_clear: bool,
}

/// The change over the [`RECENT`] commits. The `dismissed` steps are taken out of it, and are not among `steps`.
pub fn change(levels: &[Level], steps: &[Change], dismissed: &[Change], threshold: Threshold) -> Option<RecentChange> {
    let joint = trend::joint(levels);
    let start = levels.len().saturating_sub(RECENT).max(joint);
    let mut recent = levels[start..].to_vec();
    for step in dismissed.iter().filter(|step| step.index > start) {
        for level in &mut recent[..step.index - start] {
            let scaled = level.value * step.after / step.before;
            level.value = if scaled.is_normal() { scaled } else { level.value + step.after - step.before };
        }
    }
    let values: Vec<f64> = recent.iter().map(|level| level.value).collect();
    let (newest, earlier) = values.split_last().filter(|(_, earlier)| !earlier.is_empty())?;
    let is_paired = trend::is_judged_in_pairs(&levels[joint..]);
    let ends = if is_paired || recent.len() < LEAST_FOR_MEDIANS { 1 } else { 3 };
    let (before, usual) = (trend::middle(&recent[..ends]), trend::middle(&recent[recent.len() - ends..]));
    if [before, usual, *newest].iter().any(|value| *value <= 0.0) {
        return Some(change_of_a_count(&values, before, *newest, threshold));
    }

    let size = |from: f64, to: f64| (to / from).ln().abs();
    let is_large = |from: f64, to: f64| size(from, to) > threshold.bounds().1.ln();
    let noise = noise::factor(earlier);
    let stands_out = |from: f64, to: f64| is_large(from, to) && noise.is_some_and(|noise| size(from, to) > noise.ln());
    // A median would hide both of these, which are the news of the newest commit.
    let is_far_off = earlier.iter().all(|value| size(*value, *newest) >= FAR_SLOWER.ln());
    let is_back = !is_large(before, *newest) && 4.0 * size(before, *newest) < size(before, usual);
    let after = if is_far_off || is_back || stands_out(usual, *newest) { *newest } else { usual };

    // What is left of a step that has mostly been undone is noise.
    let remains = |step: &Change| is_large(before, after) || 2.0 * size(before, after) > size(step.before, step.after);
    let is_clear = !is_paired && (is_far_off || stands_out(before, after))
        || steps.iter().any(|step| step.index > start && remains(step));
    Some(RecentChange { before, after, is_clear })
}

/// Such values have no logarithm to take the noise from. The change is clear if they have moved across once, and stayed.
fn change_of_a_count(values: &[f64], before: f64, after: f64, threshold: Threshold) -> RecentChange {
    let half_way = before.midpoint(after);
    let crossings = values.windows(2).filter(|pair| (pair[0] > half_way) != (pair[1] > half_way)).count();
    let is_large = (after - before).abs() > before.abs() * (threshold.bounds().1 - 1.0);
    RecentChange { before, after, is_clear: is_large && crossings == 1 }
}

/// If the first of `steps` is a loss: the first later one after which it has been made good.
pub fn recovery(steps: &[Change], better: Better, threshold: Threshold) -> Option<&Change> {
    let (first, later) = steps.split_first().filter(|(first, _)| better.is_worse(first.before, first.after))?;
    let loss = |step: &Change| -better.speedup(step.before, step.after).ln();
    // The steps' own ratios are added up, since a chain's values between them drift.
    let (mut left, lost) = (loss(first), loss(first));
    let allowed = threshold.bounds().1.ln().max(lost / 10.0).min(lost / 2.0);
    later.iter().find(|step| {
        left += loss(step);
        if left.is_finite() { left <= allowed } else { !better.is_worse(first.before, step.after) }
    })
}

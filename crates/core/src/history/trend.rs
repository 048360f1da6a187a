//! Turns the runs of one series into a value for each commit, and finds its steps and its drift.

use super::changes::{self, Change, partition};
use crate::config::Threshold;
use crate::model::Better;
use crate::stats::{self, noise};

/// How many of the newest commits count as recent.
pub const RECENT: usize = 30;
/// How many of the newest commits are searched for drift.
pub const DRIFT_WINDOW: usize = 100;
const LEAST_FOR_UNPAIRED_DRIFT: usize = 20;
const LEAST_DRIFT_CORRELATION: f64 = 0.6;
/// Half the width of a 90% interval, in standard deviations.
const DEVIATIONS_SHOWN: f64 = 1.645;

/// What one run says of a series.
#[derive(Clone, Copy, Debug)]
pub struct Observation {
    /// Its commit's place in the history. Later commits have larger ones.
    pub position: i32,
    pub value: f64,
    pub link: Option<Link>,
    /// False for an imported or uploaded result. Those were measured by another method, so their level may differ.
    pub is_of_a_job: bool,
    /// The caller's own index of the run.
    pub source: usize,
}

/// A paired measurement against an earlier commit.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub from: i32,
    /// This commit's value divided by that of the commit at `from`.
    pub factor: f64,
    /// Half the width of the factor's interval, as a logarithm.
    pub error: f64,
    /// Whether the pair was judged a regression or an improvement. `None` for a metric that gets no verdict.
    pub is_change: Option<bool>,
}

/// A series' value at one commit.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub position: i32,
    /// The value from the chain of paired ratios if there is one, and otherwise `raw`.
    pub value: f64,
    pub raw: f64,
    /// The link from the nearest ancestor.
    pub link: Option<Link>,
    pub is_of_a_job: bool,
    pub source: usize,
    /// The nearest link that was judged a change, with its run's `source`.
    change: Option<(Link, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drift {
    pub speedup: f64,
    pub commits: usize,
}

/// Returns one level for each commit. `observations` must be sorted by position.
pub fn levels(observations: &[Observation]) -> Vec<Level> {
    struct Chained {
        root: usize,
        logarithm: f64,
        variance: f64,
    }
    let (mut levels, mut chain) = (Vec::<Level>::new(), Vec::<Chained>::new());
    for runs in observations.chunk_by(|one, other| one.position == other.position) {
        let is_of_a_job = runs.iter().any(|run| run.is_of_a_job);
        let alike = runs.iter().filter(|run| run.is_of_a_job == is_of_a_job);
        let raw = stats::median(alike.clone().map(|run| run.value)).unwrap_or_default();
        let nearest = alike.max_by_key(|run| run.link.map(|link| link.from)).unwrap_or(&runs[0]);
        let path = |chain: &[Chained], link: Link| {
            let from = &chain[index_of(&levels, link.from)?];
            let variance = from.variance + link.error.powi(2) + 1e-9;
            Some(Chained { root: from.root, logarithm: from.logarithm + link.factor.ln(), variance })
        };
        // Take the oldest chain's path of least variance, so that a pair against an old commit limits drifting error.
        let paths = runs.iter().filter_map(|run| path(&chain, run.link?));
        let surest = paths.min_by(|one, other| one.root.cmp(&other.root).then(one.variance.total_cmp(&other.variance)));
        let surest = surest.unwrap_or(Chained { root: levels.len(), logarithm: 0.0, variance: 0.0 });
        // Merge in the other chains that link to this commit.
        for link in runs.iter().filter_map(|run| run.link) {
            let Some(other) = path(&chain, link).filter(|other| other.root != surest.root) else { continue };
            for member in chain[other.root..].iter_mut().filter(|member| member.root == other.root) {
                member.root = surest.root;
                member.logarithm += surest.logarithm - other.logarithm;
                member.variance += surest.variance + other.variance;
            }
        }
        chain.push(surest);
        let changes =
            runs.iter().filter_map(|run| Some((run.link.filter(|link| link.is_change == Some(true))?, run.source)));
        let change = changes.max_by_key(|(link, _)| link.from);
        let Observation { position, link, source, .. } = *nearest;
        levels.push(Level { position, value: raw, raw, link, is_of_a_job, source, change });
    }

    // A chain holds only ratios, so it is scaled to match its newest raw values.
    let mut members: Vec<usize> = (0..levels.len()).filter(|index| levels[*index].raw > 0.0).collect();
    members.sort_by_key(|index| chain[*index].root);
    for linked in members.chunk_by(|one, other| chain[*one].root == chain[*other].root).filter(|all| all.len() > 1) {
        let offsets = linked.iter().rev().take(RECENT).map(|index| levels[*index].raw.ln() - chain[*index].logarithm);
        let offset = stats::median(offsets).unwrap_or_default();
        for index in linked {
            let value = (chain[*index].logarithm + offset).exp();
            levels[*index].value = if value.is_normal() { value } else { levels[*index].raw };
        }
    }
    levels
}

impl Level {
    /// The position of the commit that a paired step at this one was measured against.
    pub fn base_of_step(&self) -> Option<i32> {
        self.change.map(|(link, _)| link.from)
    }

    /// The `source` of the run that shows the step at this commit.
    pub fn source_of_step(&self) -> usize {
        self.change.map_or(self.source, |(_, source)| source)
    }
}

fn index_of(levels: &[Level], position: i32) -> Option<usize> {
    levels.binary_search_by_key(&position, |level| level.position).ok()
}

/// Whether at least half the commits have a paired verdict. Steps then come from verdicts, not raw values.
pub fn is_judged_in_pairs(levels: &[Level]) -> bool {
    let judged = levels.iter().filter(|level| level.link.is_some_and(|link| link.is_change.is_some())).count();
    judged > 0 && 2 * judged >= levels.len()
}

/// Finds the steps. A chain uses only its paired verdicts, since its accumulated errors would look like steps.
pub fn steps(levels: &[Level]) -> Vec<Change> {
    let judged = levels.iter().enumerate().filter_map(|(index, level)| {
        let (link, _) = level.change?;
        // What lies before the levels that were read could explain such a pair.
        if link.from < levels[0].position && level.link.is_some_and(|nearest| nearest.from > link.from) {
            return None;
        }
        // A pair across many commits may only repeat what the pairs between them have found.
        let (mut unexplained, mut reached) = (link.factor.ln(), level.position);
        for inner in levels[..=index].iter().rev().take_while(|inner| inner.position > link.from) {
            let is_shorter = |shorter: &Link| {
                shorter.from >= link.from && (shorter.from, inner.position) != (link.from, level.position)
            };
            let mut links = inner.change.map(|(link, _)| link).into_iter().chain(inner.link);
            if let Some(shorter) = links.find(|shorter| inner.position <= reached && is_shorter(shorter)) {
                (unexplained, reached) = (unexplained - shorter.factor.ln(), shorter.from);
            }
        }
        let is_new = 2.0 * unexplained.abs() > link.factor.ln().abs();
        is_new.then(|| Change { index, before: level.value / unexplained.exp(), after: level.value })
    });
    let mut steps: Vec<Change> = judged.collect();
    // A change of method is no step, so each method's values are searched apart.
    for is_of_a_job in [false, true] {
        let (places, alike): (Vec<usize>, Vec<Level>) =
            levels.iter().copied().enumerate().filter(|(_, level)| level.is_of_a_job == is_of_a_job).unzip();
        if !is_judged_in_pairs(&alike) {
            let found = changes::find(&alike.iter().map(|level| level.raw).collect::<Vec<_>>());
            steps.extend(found.into_iter().map(|step| Change { index: places[step.index], ..step }));
        }
    }
    steps.sort_by_key(|step| step.index);
    steps.dedup_by_key(|step| step.index);
    steps
}

/// The index from which all levels were measured by the newest one's method.
pub(super) fn joint(levels: &[Level]) -> usize {
    levels.windows(2).rposition(|pair| pair[0].is_of_a_job != pair[1].is_of_a_job).map_or(0, |before| before + 1)
}

/// For each commit, the range of its noise: its pair's interval, or what nine values in ten stay within.
pub fn bands(levels: &[Level]) -> Vec<Option<[f64; 2]>> {
    levels.chunk_by(|one, next| one.is_of_a_job == next.is_of_a_job).flat_map(bands_of_one_method).collect()
}

fn bands_of_one_method(levels: &[Level]) -> Vec<Option<[f64; 2]>> {
    if is_judged_in_pairs(levels) {
        let around = |level: &Level| level.link.map(|link| [-link.error, link.error].map(|by| level.value * by.exp()));
        return levels.iter().map(around).collect();
    }
    if levels.len() < 2 * partition::SHORTEST_LEVEL || levels.iter().any(|level| level.value <= 0.0) {
        return vec![None; levels.len()];
    }
    let centre = |index: usize| middle(&levels[index.saturating_sub(4)..levels.len().min(index + 5)]);
    let centres: Vec<f64> = (0..levels.len()).map(centre).collect();
    let mut distances: Vec<f64> =
        levels.iter().zip(&centres).map(|(level, centre)| (level.value / centre).ln().abs()).collect();
    let width = distances.select_nth_unstable_by(levels.len() * 9 / 10, f64::total_cmp).1.exp();
    centres.into_iter().map(|centre| Some([centre / width, centre * width])).collect()
}

/// The factor within which a change is noise: the usual half-width of its pairs' intervals, or else its usual moves.
pub fn noise(levels: &[Level]) -> Option<f64> {
    let recent = &levels[levels.len().saturating_sub(RECENT).max(joint(levels))..];
    if !is_judged_in_pairs(recent) {
        return noise::factor(&recent.iter().map(|level| level.raw).collect::<Vec<_>>());
    }
    // A benchmark that the commit did not reach has no interval.
    let errors = recent.iter().filter_map(|level| level.link).map(|link| link.error).filter(|error| *error > 0.0);
    stats::median(errors).map(f64::exp)
}

pub(super) fn middle(levels: &[Level]) -> f64 {
    stats::median(levels.iter().map(|level| level.value)).unwrap_or_default()
}

/// Finds a slowdown beyond the threshold that remains once the steps that the gate would catch are taken out.
pub fn drift(levels: &[Level], steps: &[Change], better: Better, threshold: Threshold) -> Option<Drift> {
    let joint = joint(levels);
    let start = levels.len().saturating_sub(DRIFT_WINDOW).max(joint);
    let (logarithm, commits) = match is_judged_in_pairs(&levels[joint..]) {
        true => drift_of_links(&levels[start..])?,
        false => drift_of_values(levels, start, steps, threshold)?,
    };
    let speedup = better.speedup(1.0, logarithm.exp());
    (speedup.is_normal() && speedup < threshold.bounds().0).then_some(Drift { speedup, commits })
}

fn drift_of_links(levels: &[Level]) -> Option<(f64, usize)> {
    let earlier = |link: &Link| levels[index_of(levels, link.from)?].link;
    let path = std::iter::successors(levels.last()?.link, earlier);
    let passed: Vec<Link> = path.filter(|link| link.is_change == Some(false)).collect();
    let sum: f64 = passed.iter().map(|link| link.factor.ln()).sum();
    let stated: f64 = passed.iter().map(|link| (link.error / DEVIATIONS_SHOWN).powi(2)).sum();
    let seen: f64 = passed.iter().map(|link| (link.factor.ln() - sum / passed.len() as f64).powi(2)).sum();
    (passed.len() >= 3 && sum.abs() > 3.0 * stated.max(seen).sqrt()).then_some((sum, passed.len()))
}

fn drift_of_values(levels: &[Level], start: usize, steps: &[Change], threshold: Threshold) -> Option<(f64, usize)> {
    let window = &levels[start..];
    if window.len() < LEAST_FOR_UNPAIRED_DRIFT || window.iter().any(|level| level.value <= 0.0) {
        return None;
    }
    let mut rest: Vec<f64> = window.iter().map(|level| level.value.ln()).collect();
    for step in steps.iter().filter(|step| step.index > start) {
        let jump = (step.after / step.before).ln();
        if jump.abs() > threshold.bounds().1.ln() {
            rest[step.index - start..].iter_mut().for_each(|value| *value -= jump);
        }
    }
    let order: Vec<f64> = (0..rest.len()).map(|index| index as f64).collect();
    let tenth = (rest.len() / 10).max(partition::SHORTEST_LEVEL);
    let (first, last) = (rest[..tenth].iter().copied(), rest[rest.len() - tenth..].iter().copied());
    let change = stats::median(last)? - stats::median(first)?;
    (stats::rank_correlation(&order, &rest) * change.signum() >= LEAST_DRIFT_CORRELATION)
        .then_some((change, rest.len()))
}

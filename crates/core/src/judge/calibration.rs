//! The smallest threshold that a machine can hold, from a commit that was measured against itself.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::matching::match_sides;
use crate::config::{Policy, Threshold};
use crate::model::{Measurement, Outcome, TIME};
use crate::stats::evidence::{self, PairSpeedup};
use crate::stats::verdict::{self, CHECKPOINTS, Status};

/// A calibration measures this many pairs, if the budget allows.
pub const PAIRS: u16 = 40;
const CANDIDATES: [&str; 9] = ["0.5%", "1%", "2%", "3%", "5%", "10%", "15%", "20%", "30%"];
/// About how many verdicts each candidate is tried on.
const TRIALS: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub testbed: String,
    /// The smallest threshold that holds, along with every larger one. `None` if even the largest does not.
    pub threshold: Option<Threshold>,
    pub candidates: Vec<Candidate>,
    pub benchmarks: Vec<BenchmarkNoise>,
}

/// How the verdict rule fared at one threshold, as shares of the verdicts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub threshold: Threshold,
    pub flagged: f64,
    pub inconclusive: f64,
    /// The share of trials that found a simulated slowdown of twice the threshold.
    pub found: f64,
    pub holds: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BenchmarkNoise {
    pub name: String,
    pub time_ns: Option<f64>,
    pub pairs: usize,
    /// The smallest threshold that holds for this benchmark.
    pub threshold: Option<Threshold>,
}

/// One trial's verdict on the unchanged pairs, and whether it found the simulated slowdown.
struct Trial {
    unchanged: Status,
    is_found: bool,
}

impl Calibration {
    /// `None` if no benchmark ran on both sides. One that the budget did not reach counts against
    /// every threshold.
    pub fn of(measurement: &Measurement, policy: &Policy) -> Option<Self> {
        let base = &measurement.base.as_ref()?.benchmarks;
        let measured: Vec<_> = (match_sides(policy, base, &measurement.head.benchmarks).into_iter())
            .filter_map(|(base, head)| base.zip(head))
            .filter(|(base, head)| {
                base.outcome == Outcome::Ok && head.outcome == Outcome::Ok && !policy.ignores(&head.name)
            })
            .map(|(base, head)| {
                let times = base.metric(TIME).zip(head.metric(TIME));
                (head, times.map(|times| evidence::of_times(times.0, times.1, head.method)).unwrap_or_default())
            })
            .collect();
        let runs = TRIALS.checked_div(measured.len())?.clamp(1, 50);
        let thresholds: Vec<Threshold> = CANDIDATES.iter().filter_map(|text| text.parse().ok()).collect();
        let mut all_trials = BTreeMap::<usize, Vec<Trial>>::new();
        let mut benchmarks = Vec::new();
        for (run, pairs) in &measured {
            let mut own = Vec::new();
            for (index, &threshold) in thresholds.iter().enumerate() {
                let trials = replay(pairs, threshold, measured.len(), runs);
                own.push(Candidate::of(threshold, &trials));
                all_trials.entry(index).or_default().extend(trials);
            }
            let time_ns = run.metric(TIME).and_then(|time| time.value());
            let (name, pairs) = (run.name.clone(), pairs.len());
            benchmarks.push(BenchmarkNoise { name, time_ns, pairs, threshold: smallest(&own) });
        }
        let candidates: Vec<Candidate> =
            thresholds.iter().zip(all_trials.values()).map(|(&at, trials)| Candidate::of(at, trials)).collect();
        let testbed = measurement.testbed.to_string();
        Some(Self { testbed, threshold: smallest(&candidates), candidates, benchmarks })
    }
}

impl Candidate {
    fn of(threshold: Threshold, trials: &[Trial]) -> Self {
        let share = |counts: fn(&&Trial) -> bool| trials.iter().filter(counts).count() as f64 / trials.len() as f64;
        let flagged = share(|trial| matches!(trial.unchanged, Status::Regression | Status::Improvement));
        let inconclusive = share(|trial| trial.unchanged == Status::Inconclusive);
        let found = share(|trial| trial.is_found);
        Self { threshold, flagged, inconclusive, found, holds: flagged == 0.0 && inconclusive <= 0.05 && found >= 0.9 }
    }
}

fn smallest(candidates: &[Candidate]) -> Option<Threshold> {
    candidates.iter().rev().take_while(|candidate| candidate.holds).last().map(|candidate| candidate.threshold)
}

/// Runs the engine's stopping rule on runs drawn from the pairs, as they are and with a slowdown.
fn replay(pairs: &[PairSpeedup], threshold: Threshold, benchmarks: usize, runs: usize) -> Vec<Trial> {
    let slowdown = 2.0 * threshold.bounds().0 - 1.0;
    let stop = |pairs: &[PairSpeedup]| {
        let checkpoints = CHECKPOINTS
            .into_iter()
            .map(usize::from)
            .take_while(|checkpoint| *checkpoint < pairs.len())
            .chain([pairs.len()]);
        (checkpoints.map(|checkpoint| verdict::decide_by_both(&pairs[..checkpoint], threshold, benchmarks).status))
            .find(|status| *status != Status::Inconclusive)
            .unwrap_or(Status::Inconclusive)
    };
    let mut random = fastrand::Rng::with_seed(0);
    let trial = |_| {
        let drawn: Vec<PairSpeedup> = pairs.iter().map(|_| pairs[random.usize(..pairs.len())]).collect();
        let slowed =
            drawn.iter().map(|pair| PairSpeedup { median: pair.median * slowdown, mean: pair.mean * slowdown });
        Trial { is_found: stop(&slowed.collect::<Vec<_>>()) == Status::Regression, unchanged: stop(&drawn) }
    };
    (0..runs).map(trial).collect()
}

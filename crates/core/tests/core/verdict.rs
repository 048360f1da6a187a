use std::collections::BTreeMap;

use photofinish_core::model::Metric;
use photofinish_core::stats::TrimmedMean;
use photofinish_core::stats::evidence::{PairSpeedup, share_of_samples};
use photofinish_core::stats::verdict::{CHECKPOINTS, Statistic, Status, Verdict, decide, decide_by_both};

fn status(speedups: &[f64], threshold: &str, benchmarks: usize) -> Status {
    decide(speedups, threshold.parse().unwrap(), benchmarks).status
}

#[test]
fn the_trimmed_mean_matches_a_case_worked_by_hand() {
    // Kept: 2, 3, 4. Winsorised: 2, 2, 3, 4, 4, whose squares sum to 4. t(0.95, 2) = 2.919986.
    let mean = TrimmedMean::of([100.0, 2.0, 3.0, -50.0, 4.0]).unwrap();
    let (low, high) = mean.interval(0.1).unwrap();
    let margin = 2.919_986 * (4.0_f64 / 6.0).sqrt();
    assert_eq!(mean.estimate, 3.0);
    assert!((low - (3.0 - margin)).abs() < 1e-4 && (high - (3.0 + margin)).abs() < 1e-4, "{low} {high}");
}

#[test]
fn the_threshold_applies_to_the_figure_shown() {
    assert_eq!(status(&[0.951; 5], "5%", 1), Status::Untouched);
    assert_eq!(status(&[0.949; 5], "5%", 1), Status::Regression);
    assert_eq!(status(&[1.049; 5], "5%", 1), Status::Untouched);
    assert_eq!(status(&[1.051; 5], "5%", 1), Status::Improvement);
}

#[test]
fn two_pairs_decide_nothing_however_well_they_agree() {
    assert_eq!(status(&[0.1, 0.1], "5%", 1), Status::Inconclusive);
    assert_eq!(status(&[1.0, 1.0], "5%", 1), Status::Inconclusive);
    assert_eq!(status(&[], "5%", 1), Status::Inconclusive);
}

#[test]
fn a_change_needs_more_evidence_among_many_benchmarks() {
    let speedups = [0.78, 0.79, 0.8, 0.81, 0.82];
    assert_eq!(status(&speedups, "5%", 1), Status::Regression);
    assert_eq!(status(&speedups, "5%", 1000), Status::Inconclusive);
}

#[test]
fn the_noise_of_samples_is_told_from_that_of_processes() {
    let share = |of_processes: f64, of_samples: f64| {
        let mut random = fastrand::Rng::with_seed(1);
        let mut side = || {
            let mut metric = Metric::time();
            for pair in 0..60 {
                let speed = 1.0 + of_processes * random.f64();
                metric.samples.insert(pair, (0..24).map(|_| speed + of_samples * random.f64()).collect());
            }
            metric
        };
        share_of_samples(&side(), &side()).unwrap()
    };
    assert!(share(0.1, 0.01) < 0.05);
    assert!(share(0.001, 0.1) > 0.5);
}

fn by_both(median: f64, means: &[f64]) -> Verdict {
    let pairs: Vec<PairSpeedup> = means.iter().map(|&mean| PairSpeedup { median, mean }).collect();
    decide_by_both(&pairs, "5%".parse().unwrap(), 30)
}

#[test]
fn the_mean_decides_what_the_median_hides() {
    let decided = |median, mean| {
        let verdict = by_both(median, &[mean; 5]);
        (verdict.status, verdict.statistic)
    };
    assert_eq!(decided(1.0, 0.83), (Status::Regression, Statistic::Mean));
    assert_eq!(decided(1.0, 1.2), (Status::Improvement, Statistic::Mean));
    assert_eq!(decided(1.3, 0.83), (Status::Regression, Statistic::Mean), "a gain does not excuse it");
    assert_eq!(decided(0.9, 0.5), (Status::Regression, Statistic::Mean), "the larger loss is shown");
    assert_eq!(decided(0.9, 0.89), (Status::Regression, Statistic::Median));
    assert_eq!(decided(1.0, 0.99), (Status::Untouched, Statistic::Median));
}

#[test]
fn means_that_are_far_off_keep_a_row_from_being_untouched() {
    let verdict = by_both(1.0, &[1.0, 0.6, 1.0, 1.0, 0.7]);
    assert_eq!((verdict.status, verdict.statistic), (Status::Inconclusive, Statistic::Mean));
}

/// Runs the engine's stopping rule on pairs drawn from recorded noise, as one of 30 benchmarks.
/// The file holds ln(head ÷ base) of identical code, in lockstep on a busy machine, by workload.
fn replay(slowdown: f64, threshold: &str, trials: usize) -> Vec<Verdict> {
    let noise: BTreeMap<String, Vec<f64>> = serde_json::from_str(include_str!("identical-code.json")).unwrap();
    let mut random = fastrand::Rng::with_seed(7);
    let trial = |workload: &Vec<f64>| {
        let mut pairs = Vec::new();
        for look in CHECKPOINTS {
            pairs.resize_with(look.into(), || ((-workload[random.usize(..workload.len())]).exp() / slowdown).into());
            let verdict = decide_by_both(&pairs, threshold.parse().unwrap(), 30);
            if verdict.status != Status::Inconclusive || Some(&look) == CHECKPOINTS.last() {
                return Some(verdict);
            }
        }
        None
    };
    noise.values().cycle().take(trials).filter_map(trial).collect()
}

fn count(verdicts: &[Verdict], wanted: &[Status]) -> usize {
    verdicts.iter().filter(|verdict| wanted.contains(&verdict.status)).count()
}

const FLAGS: [Status; 2] = [Status::Regression, Status::Improvement];

#[test]
fn recorded_noise_raises_no_false_alarm_and_hides_no_real_slowdown() {
    let identical = replay(1.0, "5%", 1500);
    assert_eq!(count(&identical, &FLAGS), 0);
    assert!(count(&identical, &[Status::Untouched]) >= 1485);
    assert!(count(&replay(1.1, "5%", 500), &[Status::Regression]) >= 495);
}

#[test]
fn recorded_noise_can_be_gated_at_two_percent() {
    let identical = replay(1.0, "2%", 3000);
    let runs_with_a_flag = identical.chunks(30).filter(|run| count(run, &FLAGS) > 0).count();
    assert!(runs_with_a_flag <= 5, "{runs_with_a_flag} of 100");
    assert!(count(&identical, &[Status::Inconclusive]) <= 150);
    let found = count(&replay(1.03, "2%", 600), &[Status::Regression]);
    assert!(found >= 540, "{found} of 600");
}

#[test]
fn all_the_looks_together_keep_to_the_allowed_error() {
    // So narrow a threshold that it stops nothing early, and excuses nothing: the test alone is at work.
    let identical = replay(1.0, "0.001%", 3000);
    assert!(count(&identical, &FLAGS) <= 10, "{} in 100 runs", count(&identical, &FLAGS));
}

#[test]
fn the_interval_holds_the_true_change_though_measuring_stops_when_it_is_narrow() {
    for slowdown in [1.0, 1.03] {
        let holds =
            |verdict: &&Verdict| verdict.interval.is_some_and(|[low, high]| (low..=high).contains(&(1.0 / slowdown)));
        let held = replay(slowdown, "2%", 1000).iter().filter(holds).count();
        assert!(held >= 850, "{held} of 1000 at {slowdown}");
    }
}

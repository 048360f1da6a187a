use std::collections::BTreeMap;

use photofinish_core::stats::TrimmedMean;
use photofinish_core::verdict::{LOOKS, Status, decide};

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
    let speedups = [0.79, 0.795, 0.8, 0.805, 0.81];
    assert_eq!(status(&speedups, "5%", 1), Status::Regression);
    assert_eq!(status(&speedups, "5%", 1000), Status::Inconclusive);
}

/// Runs the engine's stopping rule on pairs drawn from recorded noise, as one of 60 benchmarks.
/// The file holds ln(head ÷ base) of identical code, in lockstep on a busy machine, by workload.
fn replay(slowdown: f64, threshold: &str, trials: usize) -> BTreeMap<Status, usize> {
    let noise: BTreeMap<String, Vec<f64>> = serde_json::from_str(include_str!("identical-code.json")).unwrap();
    let mut random = fastrand::Rng::with_seed(7);
    let mut counts: BTreeMap<Status, usize> = Status::ALL.into_iter().map(|status| (status, 0)).collect();
    for workload in noise.values().cycle().take(trials) {
        let speedups: Vec<f64> =
            (0..40).map(|_| (-workload[random.usize(..workload.len())]).exp() / slowdown).collect();
        let mut looks = LOOKS.into_iter().map(|pairs| status(&speedups[..pairs.into()], threshold, 60));
        *counts
            .get_mut(&looks.find(|status| *status != Status::Inconclusive).unwrap_or(Status::Inconclusive))
            .unwrap() += 1;
    }
    counts
}

#[test]
fn recorded_noise_raises_no_false_alarm_and_hides_no_real_slowdown() {
    let identical = replay(1.0, "5%", 1500);
    assert_eq!((identical[&Status::Regression], identical[&Status::Improvement]), (0, 0), "{identical:?}");
    assert!(identical[&Status::Untouched] >= 1485, "{identical:?}");
    let slowed = replay(1.1, "5%", 500);
    assert!(slowed[&Status::Regression] >= 495, "{slowed:?}");
}

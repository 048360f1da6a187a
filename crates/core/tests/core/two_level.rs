//! Verdicts from few pairs, on simulated suites whose noise is known.

use photofinish_core::config::Threshold;
use photofinish_core::model::{BenchmarkRun, Metric, SuiteNoise};
use photofinish_core::stats::two_level::Pairs;
use photofinish_core::stats::verdict::{Status, Verdict};

use crate::runs::{by_pair, compare, timed};

fn five_percent() -> Threshold {
    "5%".parse().unwrap()
}

/// Base's times and head's. Head takes `factors` times as long, by pair, and its turns alternate about that by `noise`.
fn times(factors: &[f64], turns: i32, noise: f64) -> [Metric; 2] {
    let [mut base, mut head] = [Metric::time(), Metric::time()];
    for (pair, factor) in (0..).zip(factors) {
        base.samples.insert(pair, vec![1e6; turns as usize]);
        head.samples.insert(pair, (0..turns).map(|turn| 1e6 * factor * (noise * (-1_f64).powi(turn)).exp()).collect());
    }
    [base, head]
}

fn status(factors: &[f64], turn_noise: f64, of_processes: f64) -> Status {
    let [base, head] = times(factors, 24, turn_noise);
    Pairs::of(&base, &head, false)
        .unwrap()
        .decide(SuiteNoise { process: of_processes, shared_turn: 0.03 }, five_percent(), 8)
        .status
}

#[test]
fn one_pair_decides_a_large_change_or_none_and_two_decide_a_moderate_one() {
    assert_eq!(status(&[2.0], 0.01, 0.02), Status::Regression);
    assert_eq!(status(&[0.5], 0.01, 0.02), Status::Improvement);
    assert_eq!(status(&[1.005], 0.01, 0.015), Status::Untouched);
    assert_eq!(status(&[1.4], 0.01, 0.005), Status::Inconclusive);
    assert_eq!(status(&[1.15, 1.16], 0.01, 0.02), Status::Regression);
}

#[test]
fn noise_at_either_level_keeps_few_pairs_from_deciding() {
    assert_eq!(status(&[1.0], 0.2, 0.005), Status::Inconclusive, "noisy turns");
    assert_eq!(status(&[1.0], 0.01, 0.03), Status::Inconclusive, "noisy processes elsewhere in the suite");
    assert_eq!(status(&[0.9, 1.1], 0.01, 0.005), Status::Inconclusive, "its own pairs disagree");
    assert_eq!(status(&[1.08; 4], 0.0, 0.005), Status::Inconclusive, "processes may have agreed by luck");
}

#[test]
fn single_turns_show_their_noise_only_on_a_shared_core() {
    let [base, head] = times(&[1.0, 1.0], 1, 0.0);
    assert!(Pairs::of(&base, &head, false).is_none());
    assert!(Pairs::of(&base, &head, true).is_some());
}

#[test]
fn only_the_engine_can_allow_a_verdict_from_few_pairs() {
    let status = |noise: Option<f64>| {
        let [base, mut head] =
            times(&[2.0], 24, 0.01).map(|time| BenchmarkRun { metrics: vec![time], ..by_pair("a", &[]) });
        head.details.suite_noise = noise.map(|process| SuiteNoise { process, shared_turn: 0.03 });
        compare(vec![base], vec![head]).benchmarks[0].status
    };
    assert_eq!([status(None), status(Some(0.02))], [Status::Inconclusive, Status::Regression]);
}

#[test]
fn an_unreached_row_is_untouched_unless_its_figure_contradicts_that() {
    let judged = |times: &[f64]| {
        let mut head = by_pair("a", times);
        head.details.unreached = true;
        let row = compare(vec![timed("a", 100.0)], vec![head]).benchmarks.remove(0);
        (row.status, row.unreached)
    };
    assert_eq!(judged(&[103.0]), (Status::Untouched, true));
    assert_eq!(judged(&[110.0]), (Status::Inconclusive, false));
    assert_eq!(judged(&[110.0; 5]), (Status::Regression, false));
}

#[test]
fn few_calls_contradict_a_proof_only_beyond_their_noise_and_give_the_row_no_figure_of_their_own() {
    let judged = |time: f64, calls: u64| {
        let mut head = by_pair("a", &[time]);
        (head.details.unreached, head.details.most_calls) = (true, Some(calls));
        let row = compare(vec![timed("a", 100.0)], vec![head]).benchmarks.remove(0);
        row.unreached.then_some((row.speedup, row.head, row.head_median))
    };
    assert_eq!(judged(120.0, 1), Some((Some(1.0), Some(100.0), Some(120.0))));
    assert_eq!([judged(140.0, 1), judged(70.0, 1), judged(120.0, 4), judged(108.0, 10)], [None; 4]);

    let is_unreached = |times: &[f64], shared_core: bool| {
        let mut head = by_pair("a", times);
        (head.details.unreached, head.details.most_calls, head.details.shared_core) = (true, Some(1), shared_core);
        compare(vec![timed("a", 100.0)], vec![head]).benchmarks[0].unreached
    };
    assert!(!is_unreached(&[120.0; 3], false) && !is_unreached(&[120.0], true));
}

/// Runs up to four pairs of a suite as the engine does. Each benchmark has its true factor, and its processes' noise.
fn simulate(suite: &[(f64, f64)], random: &mut fastrand::Rng) -> Vec<Option<Verdict>> {
    let mut normal = || (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
    let mut metrics = vec![[Metric::time(), Metric::time()]; suite.len()];
    let mut verdicts = vec![None; suite.len()];
    for pair in 0..4 {
        for (([base, head], (factor, noise)), _) in
            metrics.iter_mut().zip(suite).zip(&verdicts).filter(|(_, done)| done.is_none())
        {
            let time = factor * (noise * normal()).exp();
            base.samples.insert(pair, vec![1.0; 16]);
            head.samples.insert(pair, (0..16).map(|_| time * (0.03 * normal()).exp()).collect());
        }
        let pairs: Vec<Pairs> = metrics.iter().map(|[base, head]| Pairs::of(base, head, false).unwrap()).collect();
        let noise = SuiteNoise::of(&pairs);
        for (verdict, pairs) in verdicts.iter_mut().zip(&pairs).filter(|(verdict, _)| verdict.is_none()) {
            *verdict =
                Some(pairs.decide(noise, five_percent(), suite.len())).filter(|one| one.status != Status::Inconclusive);
        }
    }
    verdicts
}

#[test]
fn a_few_benchmarks_whose_processes_differ_raise_no_flag_and_the_intervals_hold() {
    let suite: Vec<(f64, f64)> = (0..20).map(|number| (1.0, if number < 3 { 0.05 } else { 0.01 })).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let verdicts: Vec<Verdict> = (0..60).flat_map(|_| simulate(&suite, &mut random)).flatten().collect();
    assert!(verdicts.iter().all(|verdict| verdict.status == Status::Untouched));
    let held = verdicts.iter().filter(|verdict| verdict.interval.is_some_and(|[low, high]| low <= 1.0 && 1.0 <= high));
    assert!(verdicts.len() > 60 * 17 && held.count() * 100 >= verdicts.len() * 88, "{}", verdicts.len());
}

#[test]
fn a_slowdown_is_hardly_ever_called_untouched() {
    let suite: Vec<(f64, f64)> = (0..20).map(|number| (if number < 4 { 1.08 } else { 1.0 }, 0.02)).collect();
    let mut random = fastrand::Rng::with_seed(2);
    let slowed = (0..60).flat_map(|_| simulate(&suite, &mut random).into_iter().take(4));
    assert!(slowed.flatten().filter(|verdict| verdict.status == Status::Untouched).count() <= 2);
}

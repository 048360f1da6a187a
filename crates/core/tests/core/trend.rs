//! Chains of paired ratios, and slow drift.

use photofinish_core::config::Threshold;
use photofinish_core::history::changes::Change;
use photofinish_core::history::recent;
use photofinish_core::history::trend::{self, Drift, Level, Link, Observation};
use photofinish_core::model::Better;

use crate::changes::noisy;

fn alone(position: i32, value: f64) -> Observation {
    Observation { position, value, link: None, is_of_a_job: true, source: 0 }
}

fn paired(from: i32, position: i32, value: f64, factor: f64) -> Observation {
    let is_change = Some((factor - 1.0).abs() > 0.05);
    Observation { link: Some(Link { from, factor, error: 0.005, is_change }), ..alone(position, value) }
}

fn chain(factors: &[f64]) -> Vec<Level> {
    let links = (1..).zip(factors).map(|(position, factor)| paired(position - 1, position, 100.0, *factor));
    trend::levels(&[alone(0, 100.0)].into_iter().chain(links).collect::<Vec<_>>())
}

fn drift(levels: &[Level], better: Better) -> Option<Drift> {
    trend::drift(levels, &trend::steps(levels), better, Threshold::default())
}

#[test]
fn a_chain_follows_the_ratios_and_not_the_machines_load() {
    let levels = trend::levels(&[alone(0, 100.0), paired(0, 1, 170.0, 1.0), paired(1, 4, 50.0, 0.5)]);
    assert_eq!(
        levels.iter().map(|level| (level.value.round(), level.raw)).collect::<Vec<_>>(),
        [(100.0, 100.0), (100.0, 170.0), (50.0, 50.0)]
    );
    assert_eq!(trend::steps(&levels).iter().map(|step| step.index).collect::<Vec<_>>(), [2]);
}

#[test]
fn a_pair_against_an_old_commit_ties_the_chain_down() {
    let mut runs = vec![alone(0, 100.0)];
    runs.extend((1..=9).map(|position| paired(position - 1, position, 100.0, 1.01)));
    runs.push(paired(0, 9, 100.0, 1.0));
    let levels = trend::levels(&runs);
    assert!((levels[9].value / levels[0].value - 1.0).abs() < 1e-9);
}

#[test]
fn small_losses_add_up_to_a_drift_and_a_step_or_a_wobble_does_not() {
    let found = drift(&chain(&[1.01; 20]), Better::Lower).unwrap();
    assert_eq!((found.commits, (found.speedup * 100.0).round()), (20, 82.0));
    assert_eq!(drift(&chain(&[1.01; 20]), Better::Higher), None);
    assert_eq!(drift(&chain(&[1.0, 1.0, 1.5, 1.0, 1.0]), Better::Lower), None);
    assert_eq!(drift(&chain(&[1.04, 0.97].repeat(10)), Better::Lower), None);
}

#[test]
fn uploaded_values_drift_too() {
    let of = |values: Vec<f64>| {
        trend::levels(&(0..).zip(values).map(|(place, value)| alone(place, value)).collect::<Vec<_>>())
    };
    let found = drift(&of(noisy(1, 100, |index| 100.0 + 0.2 * index as f64)), Better::Lower).unwrap();
    assert!((0.8..0.9).contains(&found.speedup), "{found:?}");
    assert_eq!(drift(&of(noisy(1, 100, |index| if index < 50 { 100.0 } else { 120.0 })), Better::Lower), None);
    assert_eq!(drift(&of(noisy(1, 100, |_| 100.0)), Better::Lower), None);
}

#[test]
fn a_step_stands_until_shorter_pairs_have_explained_it() {
    let steps = |runs: &[Observation]| {
        let levels = trend::levels(runs);
        trend::steps(&levels).iter().map(|step| levels[step.index].position).collect::<Vec<_>>()
    };
    let (start, across) = (alone(0, 100.0), paired(0, 5, 200.0, 2.0));
    assert_eq!(steps(&[start, alone(4, 200.0), across, paired(4, 5, 200.0, 1.0)]), [5]);
    assert_eq!(steps(&[start, paired(0, 2, 90.0, 0.9), across]), [2, 5]);
    assert_eq!(steps(&[start, paired(0, 2, 200.0, 2.0), across]), [2]);
}

#[test]
fn a_commit_that_was_only_ever_a_base_joins_the_chain() {
    let runs = [alone(0, 100.0), alone(3, 170.0), paired(0, 5, 100.0, 1.0), paired(3, 5, 100.0, 1.0)];
    assert!(trend::levels(&runs).iter().all(|level| level.value.round() == 100.0));
}

#[test]
fn the_joint_with_imported_history_is_no_step_and_hides_none() {
    let value = |position: i32| if position < 20 { 300.0 } else { 400.0 } + f64::from(position * 7 % 5);
    let imported = (0..40).map(|position| Observation { is_of_a_job: false, ..alone(position, value(position)) });
    for measured in [8, 60] {
        let chain = (40..40 + measured).map(|position| paired(position - 1, position, 500.0, 1.0));
        let levels = trend::levels(&imported.clone().chain([alone(39, 500.0)]).chain(chain).collect::<Vec<_>>());
        let steps = trend::steps(&levels);
        assert_eq!(steps.iter().map(|step| step.index).collect::<Vec<_>>(), [20]);
        assert_eq!((levels[38].value, levels[39].raw), (value(38), 500.0));
        let change = recent::change(&levels, &steps, &[], Threshold::default()).unwrap();
        assert_eq!((change.after / change.before, change.is_clear), (1.0, false));
        assert_eq!(drift(&levels, Better::Lower), None);
    }
}

#[test]
fn what_is_left_of_an_undone_step_is_no_clear_change() {
    let is_clear = |runs: &[Observation]| {
        let levels = trend::levels(runs);
        recent::change(&levels, &trend::steps(&levels), &[], Threshold::default()).unwrap().is_clear
    };
    let runs = [alone(0, 100.0), paired(0, 1, 120.0, 1.2), paired(1, 2, 100.6, 1.006 / 1.2)];
    assert_eq!([is_clear(&runs[..2]), is_clear(&runs)], [true, false]);
}

#[test]
fn a_second_pair_across_the_same_drift_is_no_second_step() {
    let mut runs = vec![alone(0, 100.0)];
    for position in 1..=40 {
        runs.push(paired(position - 1, position, 100.0, if position <= 20 { 1.01 } else { 1.0 }));
        runs.extend((position % 20 == 0).then(|| paired(0, position, 100.0, 1.5)));
    }
    assert_eq!(trend::steps(&trend::levels(&runs)).iter().map(|step| step.index).collect::<Vec<_>>(), [20]);
}

#[test]
fn a_loss_is_recovered_from_once_later_steps_have_given_it_back() {
    let recovered = |values: &[f64], better| {
        let step = |(index, ends): (usize, &[f64])| Change { index, before: ends[0], after: ends[1] };
        let steps: Vec<Change> = values.windows(2).enumerate().map(step).collect();
        recent::recovery(&steps, better, Threshold::default()).map(|step| step.index)
    };
    assert_eq!(recovered(&[100.0, 300.0, 150.0, 104.0, 400.0], Better::Lower), Some(2));
    assert_eq!(recovered(&[100.0, 300.0, 150.0], Better::Lower), None);
    assert_eq!(recovered(&[100.0, 300.0, 100.0], Better::Higher), None);
    assert_eq!(recovered(&[0.0, 5.0, 2.0, 0.0], Better::Lower), Some(2));
}

#[test]
fn a_pair_from_before_the_levels_that_were_read_is_no_step() {
    let runs = [paired(9, 10, 100.0, 1.0), paired(10, 11, 100.0, 1.0), paired(0, 11, 100.0, 1.5)];
    assert_eq!(trend::steps(&trend::levels(&runs)), []);
}

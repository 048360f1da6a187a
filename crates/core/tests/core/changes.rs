//! Steps are found in noise with heavy tails or two modes, and none is made up.

use photofinish_core::history::changes::{self, partition};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn indices(values: &[f64]) -> Vec<usize> {
    changes::find(values).iter().map(|change| change.index).collect()
}

/// Noise of about 1%, in which one value in 20 is wild.
pub fn noisy(seed: u64, length: usize, level: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut noise = || {
        let usual: f64 = (0..12).map(|_| random.f64() - 0.5).sum();
        0.01 * usual + if random.u8(..20) == 0 { random.f64() } else { 0.0 }
    };
    (0..length).map(|index| level(index) * (1.0 + noise())).collect()
}

#[test]
fn steps_are_found_at_their_points_and_with_their_sizes() {
    let found = changes::find(&noisy(1, 120, |index| if (40..85).contains(&index) { 90.0 } else { 100.0 }));
    assert_eq!(found.iter().map(|change| change.index).collect::<Vec<_>>(), [40, 85]);
    assert!((found[0].after / found[0].before - 0.9).abs() < 0.01, "{found:?}");
}

#[test]
fn wild_values_and_a_second_mode_are_no_steps() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed + 100);
        let modes: Vec<f64> = (0..150).map(|_| if random.u8(..4) == 0 { 130.0 } else { 100.0 }).collect();
        assert_eq!(indices(&noisy(seed, 150, |_| 100.0)), [0; 0], "seed {seed}");
        assert_eq!(indices(&noisy(seed, 150, |index| modes[index])), [0; 0], "two modes, seed {seed}");
    }
}

#[test]
fn a_spell_in_a_known_second_mode_is_seldom_a_step() {
    let level = |index: usize| if index.is_multiple_of(8) || index >= 95 { 130.0 } else { 100.0 };
    let alarms = (0..20).filter(|seed| !indices(&noisy(*seed, 100, level)).is_empty()).count();
    assert!(alarms <= 1, "{alarms} of 20");
}

#[test]
fn a_run_of_a_rare_second_mode_is_seldom_a_step() {
    let level = |index: usize| if index % 20 == 3 || (50..56).contains(&index) { 130.0 } else { 100.0 };
    let alarms = (0..20).filter(|seed| !indices(&noisy(*seed, 100, level)).is_empty()).count();
    assert!(alarms <= 3, "{alarms} of 20");
}

#[test]
fn one_narrow_mode_that_moves_a_little_in_wide_noise_is_seldom_a_step() {
    let is_alarm = |seed: &u64| {
        let mut random = fastrand::Rng::with_seed(*seed);
        let mut value = |index: usize| match (random.u8(..5), random.f64()) {
            (0 | 1, share) => share + if index < 50 { 100.0 } else { 102.0 },
            (_, share) => 90.0 + 40.0 * share,
        };
        !indices(&(0..100).map(&mut value).collect::<Vec<_>>()).is_empty()
    };
    let alarms = (0..40).filter(is_alarm).count();
    assert!(alarms <= 2, "{alarms} of 40");
}

#[test]
fn a_clear_excursion_in_a_short_series_is_two_steps() {
    for (length, end) in [(15, 10), (16, 10), (16, 11)] {
        let value = |index: usize| (index * 7 % 5) as f64 + if (5..end).contains(&index) { 150.0 } else { 100.0 };
        assert_eq!(indices(&(0..length).map(value).collect::<Vec<_>>()), [5, end]);
    }
}

#[test]
fn five_points_at_a_new_level_are_a_step() {
    for length in [10, 100, 450] {
        let level = |index: usize| if index < length - 5 { 100.0 } else { 130.0 };
        let wobbly: Vec<f64> = (0..length).map(|index| level(index) + (index * 7 % 5) as f64).collect();
        let exact: Vec<f64> = (0..length).map(|index| 1e6 + level(index)).collect();
        assert_eq!([indices(&wobbly), indices(&exact)], [[length - 5]; 2]);
    }
}

#[test]
fn a_step_is_mostly_found_among_modes_that_are_further_apart_than_it_is_high() {
    let is_found = |seed: &u64| {
        let mut random = fastrand::Rng::with_seed(seed + 100);
        let modes: Vec<f64> = (0..100).map(|_| [100.0, 115.0, 132.0][usize::from(random.u8(..3))]).collect();
        let found = indices(&noisy(*seed, 100, |index| modes[index] * if index < 50 { 1.0 } else { 1.03 }));
        matches!(found[..], [45..=55])
    };
    let found = (0..20).filter(is_found).count();
    assert!(found > 10, "{found} of 20");
}

#[test]
fn an_exact_series_shows_its_smallest_step_and_may_pass_zero() {
    assert_eq!(indices(&[[4096.0; 8], [4097.0; 8], [9000.0; 8]].concat()), [8, 16]);
    assert_eq!(indices(&[[0.0; 8], [-3.0; 8]].concat()), [8]);
    assert_eq!(indices(&[0.0; 30]), [0; 0]);
}

#[test]
fn a_slope_is_no_step() {
    assert_eq!(indices(&noisy(3, 100, |index| 100.0 * 1.005_f64.powi(index as i32))), [0; 0]);
}

proptest! {
    #![proptest_config(Config { cases: 100, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_finite_values_give_levels_of_five_or_more(
        values in prop::collection::vec(prop_oneof![prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL, Just(0.0), Just(1.0)], 0..40),
    ) {
        let bounds = [vec![0], indices(&values), vec![values.len()]].concat();
        prop_assert!(bounds.len() == 2 || bounds.windows(2).all(|ends| ends[1] - ends[0] >= partition::SHORTEST_LEVEL));
    }
}

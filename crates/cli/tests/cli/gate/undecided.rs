//! Rows with no verdict.

use serde_json::{Value, json};

use super::{GAP, PASSED, assert_ends, cut_short};
use crate::{Change, Compared, compare, row};

/// Beside an untouched row. Base takes 1000.
fn undecided(settings: &str, head: Value, flags: &[&str]) -> Compared {
    let change = Change::new(settings, json!({"same": 1000, "unsure": 1000}), json!({"same": 1000, "unsure": head}));
    let compared = compare(&change.repo, flags);
    assert_eq!(row(&compared.json, "unsure")["status"], "inconclusive");
    compared
}

#[test]
fn a_head_that_is_twice_as_slow_when_the_budget_ends_after_three_pairs_is_a_gap() {
    assert_ends(&undecided("", cut_short(2100.0), &["--budget", "4s"]), GAP);
}

#[test]
fn an_undecided_row_that_looks_under_half_as_slow_again_is_no_gap() {
    // Given up for its noise, since a short budget would be a gap on a slow machine.
    assert_ends(&undecided("", json!({"ns": [1400 / 200, 1400 * 200]}), &[]), PASSED);
}

#[test]
fn compare_obeys_fail_on_inconclusive() {
    assert_ends(&undecided("[github]\nfail_on_inconclusive = true", cut_short(1000.0), &["--budget", "4s"]), GAP);
}

#[test]
fn a_row_that_is_broken_on_base_decides_nothing_about_nine_undecided_ones() {
    let suite = |broken: Value, other: Value| -> Value {
        (1..=9).map(|number| (format!("other {number}"), other.clone())).chain([("broken".into(), broken)]).collect()
    };
    let change = Change::new(
        "",
        suite(json!({"does": "raise"}), json!(1000)),
        suite(json!(1000), json!({"ns": 1000, "hangs_after": 2})),
    );
    let compared = compare(&change.repo, &["--budget", "4s"]);
    assert_eq!(row(&compared.json, "other 9")["status"], "inconclusive");
    assert_ends(&compared, GAP);
}

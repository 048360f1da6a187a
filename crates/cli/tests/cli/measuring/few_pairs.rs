//! Slow set-ups are paid for as seldom as the verdicts allow, and a budget that is too short says what would do.

use serde_json::json;

use crate::{Change, assert_has, compare, row, text};

#[test]
fn a_suite_with_slow_set_ups_gets_fresh_pairs_only_where_they_can_change_a_verdict() {
    let slow = |ns: f64| json!({"ns": ns, "set_up": 1.8});
    let change = Change::new(
        "",
        json!({"same": slow(1e8), "doubled": slow(1e8), "slower": slow(1e8)}),
        json!({"same": slow(1e8), "doubled": slow(2e8), "slower": slow(1.15e8)}),
    );
    let found = compare(&change.repo, &[]).json;
    let of = |name| (text(&row(&found, name)["status"]), row(&found, name)["pairs"].as_u64().unwrap());
    assert_eq!(["same", "doubled", "slower"].map(of), [("untouched", 1), ("regression", 1), ("regression", 2)]);
}

#[test]
fn a_budget_that_leaves_rows_undecided_says_what_was_used_and_what_would_do() {
    let slow = json!({"a": {"ns": 100, "set_up": 1.0}});
    let compared = compare(&Change::new("", slow.clone(), slow).repo, &["--budget", "4s"]);
    assert_has(&compared.stderr, "No further pair of 1 benchmark fits the budget of 4s: ");
    assert_has(text(&compared.json["suites"][0]["remarks"][0]), "would probably decide the inconclusive rows");
}

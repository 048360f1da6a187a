//! The schedule, seen from inside the workers.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::{Change, assert_has, compare, row, text};

/// Every request that either side got for one benchmark, in order.
fn trace(base: Value, head: Value) -> Vec<Value> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let traced = |mut benchmark: Value| {
        benchmark["trace"] = file.path().to_str().into();
        json!({"a": benchmark})
    };
    compare(&Change::new("", traced(base), traced(head)).repo, &["--no-profile"]);
    std::fs::read_to_string(&file).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn sides_take_single_turns_in_random_order_on_one_core() {
    let trace = trace(json!({"ns": 100, "watches_others": true}), json!({"ns": 400, "watches_others": true}));
    assert_eq!(trace.iter().map(|request| &request["pid"]).collect::<HashSet<_>>().len(), 10, "five fresh pairs");
    let mut base_went_first = 0;
    for turn in trace.chunks(2) {
        let [first, second] = turn else { panic!("a turn is not shared") };
        assert_ne!(first["cwd"], second["cwd"]);
        assert_eq!(text(&first["cwd"]).len(), text(&second["cwd"]).len());
        assert_eq!(
            (&first["type"], &first["batch"], &first["cores"]),
            (&second["type"], &second["batch"], &second["cores"])
        );
        base_went_first += usize::from(text(&first["cwd"]).ends_with("base"));
    }
    // Of about 150 fair coins; the bounds are seven standard deviations away.
    assert!((30..120).contains(&base_went_first), "{base_went_first} of {}", trace.len() / 2);
    let others: HashSet<&str> =
        trace.iter().flat_map(|request| request["others"].as_array().unwrap()).map(text).collect();
    assert!(
        others.contains("T") && !others.contains("S") && !others.contains("R"),
        "the idle side is stopped: {others:?}"
    );

    let last_sample = trace.iter().rfind(|request| request["type"] == "sample").unwrap();
    assert_eq!(last_sample["cores"].as_array().unwrap().len(), 1);
}

#[test]
fn short_calls_are_batched_up_to_half_a_millisecond_of_the_faster_side() {
    let trace = trace(json!({"ns": 100}), json!({"ns": 400}));
    // A late reply rightly makes one pair's batch smaller, but nothing makes it larger.
    assert_eq!(trace.iter().filter_map(|request| request["batch"].as_u64()).max(), Some(5000));
}

#[test]
fn neither_side_is_pinned_when_one_uses_threads() {
    let trace = trace(json!({"threads": 2}), json!({}));
    assert!(trace.iter().all(|request| request["cores"] == trace[0]["cores"]));
}

#[test]
fn a_benchmark_that_goes_wrong_is_failed_and_the_others_are_measured() {
    let names = ["a-first", "babble", "crash", "d-between", "fail-late", "hang", "raise", "z-last"];
    let base: Value = names.iter().map(|name| (*name, json!(100))).collect();
    let head: Value = names
        .iter()
        .map(|name| (*name, if name.as_bytes()[1] == b'-' { json!(50) } else { json!({"does": name}) }))
        .collect();
    let change = Change::new("timeout = \"4s\"", base, head);
    let compared = compare(&change.repo, &[]);
    assert_eq!(
        (compared.code, &compared.json["counts"]["improvement"], &compared.json["counts"]["failed"]),
        (2, &json!(3), &json!(5))
    );
    for (name, cause) in [
        ("babble", "not in the worker protocol"),
        ("crash", "killed by SIGSEGV"),
        ("fail-late", "wrong sum"),
        ("hang", "no answer within the suite's timeout of 4s"),
        ("raise", "it raised"),
    ] {
        assert_has(text(&row(&compared.json, name)["note"]), cause);
    }
    assert_has(text(&row(&compared.json, "crash")["log"]), "last words");
}

#[test]
fn only_undecided_benchmarks_get_more_pairs() {
    let change =
        Change::new("", json!({"quiet": 100, "noisy": 100}), json!({"quiet": 100, "noisy": {"ns": [50, 200]}}));
    let compared = compare(&change.repo, &[]);
    let (quiet, noisy) = (row(&compared.json, "quiet"), row(&compared.json, "noisy"));
    assert_eq!((&quiet["pairs"], &noisy["pairs"], &noisy["status"]), (&json!(5), &json!(40), &json!("inconclusive")));
    assert!(text(&noisy["note"]).starts_with('±'));
}

#[test]
fn a_budget_that_ends_before_any_verdict_is_not_green() {
    let compared = compare(&Change::new("", json!({"a": 1}), json!({"a": 1})).repo, &["--budget", "1ms"]);
    assert_eq!((compared.code, &row(&compared.json, "a")["status"]), (2, &json!("inconclusive")));
}

#[test]
fn a_run_command_that_starts_two_workers_is_refused() {
    let change = Change::new("", json!({"a": 1}), json!({"a": 1}));
    let config = std::fs::read_to_string(change.repo.path().join("photofinish.toml")).unwrap();
    change
        .repo
        .write(
            "photofinish.toml",
            config.replace("run = \"", "run = \"for i in 1 2; do ").replace("worker.py", "worker.py; done"),
        )
        .commit("Twice");
    let compared = compare(&change.repo, &[]);
    assert_eq!(compared.code, 2);
    assert_has(text(&compared.json["headline"]), "starts more than one benchmark process");
}

//! Benchmarks that head has moved, renamed or lost.

use std::ops::Range;

use photofinish_testkit::Repo;
use serde_json::{Value, json};

use super::{GAP, PASSED, REGRESSION, assert_ends};
use crate::{Change, Compared, compare, row, text};

/// Each part is a stem of names, their numbers, and their time.
fn suite(parts: &[(&str, Range<u32>, u32)]) -> Value {
    let named = parts.iter().cloned().flat_map(|(stem, numbers, ns)| numbers.map(move |n| (format!("{stem}_{n}"), ns)));
    named.collect()
}

fn compared(base: Value, head: Value) -> Compared {
    compare(&Change::new("", base, head).repo, &[])
}

fn origin<'a>(compared: &'a Compared, name: &str) -> (&'a str, Option<&'a str>) {
    let row = row(&compared.json, name);
    (text(&row["status"]), row["renamed_from"].as_str())
}

#[test]
fn a_benchmark_that_moves_to_another_file_or_class_is_still_compared() {
    let compared = compared(
        json!({"a.py::test_x[1]": 100, "a.py::test_x[2]": 200, "a.py::Old::test_y": 100, "a.py::test_z": 100}),
        json!({"b.py::K::test_x[1]": 300, "b.py::K::test_x[2]": 200, "a.py::New::test_y": 300, "c/a.py::test_z": 300}),
    );
    assert_ends(&compared, REGRESSION);
    assert_eq!(
        ["test_x[1]", "test_x[2]", "test_y", "test_z"].map(|name| origin(&compared, name)),
        [
            ("regression", Some("a.py::test_x[1]")),
            ("untouched", Some("a.py::test_x[2]")),
            ("regression", Some("a.py::Old::test_y")),
            ("regression", Some("a.py::test_z")),
        ]
    );
}

#[test]
fn namesakes_that_move_together_cannot_hide_a_slowdown() {
    let compared =
        compared(json!({"a.py::test_x": 100, "b.py::test_x": 100}), json!({"c.py::test_x": 300, "d.py::test_x": 300}));
    assert_ne!(compared.code, 0, "{}", compared.json["headline"]);
}

#[test]
fn a_pytest_function_that_is_moved_or_only_renamed_is_still_compared() {
    let library = |delay| format!("import time\ndef work(size): time.sleep({delay} * size)\n");
    let test = |name, size| format!("def test_{name}(benchmark): benchmark(library.work, {size})\n");
    let repo = Repo::default();
    repo.pytest_config("--disable-plugin-autoload", "").write("library.py", library(0.001));
    repo.write("test_a.py", format!("import library\n{}{}", test("moved", 1.0), test("old", 1.1))).commit("Base");
    repo.branch("topic").write("library.py", library(0.012));
    repo.write("test_a.py", format!("import library\n{}", test("new", 1.1)));
    repo.write("test_b.py", format!("import library\n{}", test("moved", 1.0))).commit("Head");
    let compared = compare(&repo, &[]);
    assert_ends(&compared, REGRESSION);
    assert_eq!(
        ["test_b.py::test_moved", "test_new"].map(|name| origin(&compared, name)),
        [("regression", Some("test_a.py::test_moved")), ("regression", Some("test_a.py::test_old"))]
    );
}

#[test]
fn renaming_every_benchmark_is_a_gap() {
    assert_ends(&compared(suite(&[("old", 0..3, 100)]), suite(&[("new", 0..3, 300)])), GAP);
}

#[test]
fn losing_99_of_100_benchmarks_is_a_gap() {
    assert_ends(&compared(suite(&[("read", 0..100, 100)]), suite(&[("read", 0..1, 100)])), GAP);
}

#[test]
fn a_fifth_of_the_benchmarks_may_go_and_no_more() {
    let keeping = |count| compared(suite(&[("read", 0..5, 100)]), suite(&[("read", 0..count, 100)]));
    assert_ends(&keeping(4), PASSED);
    assert_ends(&keeping(3), GAP);
}

#[test]
fn renaming_a_tenth_of_the_benchmarks_is_green() {
    let head = suite(&[("read", 0..9, 100), ("load", 9..10, 100)]);
    assert_ends(&compared(suite(&[("read", 0..10, 100)]), head), PASSED);
}

//! Rules by name, renames, changed functions, new benchmarks and peak memory.

use photofinish_testkit::Repo;
use serde_json::{Value, json};

use crate::{Change, assert_has, compare, row, run_compare, text};

#[test]
fn rules_set_thresholds_and_ignore_by_name_and_head_cannot_add_one() {
    let rules = "[[suite.rule]]\nmatch = '^io/'\nthreshold = '20%'\n\
                 [[suite.rule]]\nmatch = 'strict'\nthreshold = '1%'\n\
                 [[suite.rule]]\nmatch = 'flaky'\nignore = true\n\
                 [[suite.rule]]\nmatch = 'misspelt'\nignore = true\n";
    let change = Change::new(
        rules,
        json!({"io/read": 100, "io/strict": 100, "flaky": 100, "plain": 100}),
        json!({"io/read": 110, "io/strict": 102, "flaky": {"does": "crash"}, "plain": 110}),
    );
    change.repo.scripted_config(&format!("{rules}[[suite.rule]]\nmatch = 'plain'\nignore = true")).commit("Loosen");
    let compared = compare(&change.repo, &[]);
    let found = |name| (text(&row(&compared.json, name)["status"]), row(&compared.json, name)["threshold"].as_str());
    assert_eq!(
        ["io/read", "io/strict", "flaky", "plain"].map(found),
        [("untouched", Some("20%")), ("regression", Some("1%")), ("skipped", None), ("regression", None)]
    );
    assert_eq!(compared.code, 1);
    assert_has(compared.stderr, "no benchmark on head matches the rule for \"misspelt\"");
}

#[test]
fn ignoring_everything_is_not_green() {
    let change = Change::new("[[suite.rule]]\nmatch = ''\nignore = true", json!({"a": 1}), json!({"a": 1}));
    assert_eq!(compare(&change.repo, &[]).json["gate"], "not_measured");
}

#[test]
fn a_map_on_head_joins_renamed_benchmarks_and_can_hide_none() {
    let change = Change::new(
        "",
        json!({"old[8]": 100, "older": 100, "kept": 100, "slow": 900}),
        json!({"new[8]": 200, "newer": 100, "kept": 200}),
    );
    change.repo.scripted_config("[suite.renamed]\nold = 'new'\nslow = 'kept'").commit("Say so");
    let compared = compare(&change.repo, &[]);
    let status = |name| text(&row(&compared.json, name)["status"]);
    assert_eq!(
        ["new[8]", "older", "newer", "kept", "slow"].map(status),
        ["regression", "removed", "new", "regression", "removed"]
    );
    assert_eq!(row(&compared.json, "new[8]")["renamed_from"], "old[8]");
    assert_eq!(row(&compare(&change.repo, &["--filter", r"new\["]).json, "new[8]")["status"], "regression");
}

const BASE_TESTS: &str = "
import library
def test_same(benchmark): benchmark(library.work, 1)
def test_edited(benchmark): benchmark(library.work, 1.0)
def test_old_name(benchmark): benchmark(library.work, 2)
";

const HEAD_TESTS: &str = "
import library

def test_same(benchmark):
    'A docstring, a comment and another layout.'
    benchmark(library.work, 1)  # as before
def test_edited(benchmark): benchmark(library.work, 1.01)
def test_new_name(benchmark): benchmark(library.work, 2)
def test_gain(benchmark, size): benchmark(library.work, size)
def test_new_function(benchmark): benchmark(library.added)
";

#[test]
fn a_new_pytest_benchmark_is_tried_against_bases_library() {
    let library = |delay| format!("import time\ndef work(size): time.sleep({delay} * size)\n");
    let repo = Repo::default();
    repo.pytest_config("--disable-plugin-autoload", "").write("library.py", library(0.008));
    repo.write("tests/test_a.py", BASE_TESTS).commit("Base");
    repo.branch("topic").write("library.py", format!("{}added = int", library(0.001))).write("extra.py", "");
    repo.write("tests/test_a.py", HEAD_TESTS).write("tests/sizes.py", "SIZE = 1");
    repo.write("tests/conftest.py", "import pytest, sizes\n@pytest.fixture\ndef size(): return sizes.SIZE");
    repo.write("tests/more/test_b.py", "import extra\ndef test_new_module(benchmark): benchmark(int)").commit("Head");

    let compared = compare(&repo, &[]);
    assert_eq!(compared.code, 0, "{}", compared.stderr);
    let found = |name| {
        let row = row(&compared.json, name);
        (text(&row["status"]), row["borrowed"] == true, row["function_changed"] == true, row["base_is_broken"] == true)
    };
    assert_eq!(found("test_gain"), ("improvement", true, false, false));
    assert_eq!(found("test_same"), ("improvement", false, false, false));
    assert_eq!(found("test_edited"), ("improvement", false, true, false));
    let diff = text(&row(&compared.json, "test_edited")["function_diff"]);
    assert!(diff.contains("\n-def test_edited(") && diff.contains("\n+def test_edited("), "{diff}");
    assert_eq!(row(&compared.json, "test_same")["function_diff"], json!(null));
    assert_eq!(found("test_new_name"), ("improvement", false, false, false));
    assert_eq!(row(&compared.json, "test_new_name")["renamed_from"], "tests/test_a.py::test_old_name");
    for (name, cause) in
        [("test_new_function", "has no attribute 'added'"), ("test_new_module", "No module named 'extra'")]
    {
        assert_eq!(found(name), ("new", false, false, false), "{name}");
        assert_has(text(&row(&compared.json, name)["note"]), cause);
    }
}

#[test]
fn a_conftest_that_base_cannot_load_does_not_break_base() {
    let test = |name| format!("def test_{name}(benchmark): benchmark(time.sleep, library.DELAY)\n");
    let repo = Repo::default();
    repo.pytest_config("--disable-plugin-autoload", "").write("library.py", "DELAY = 0.001");
    repo.write("test_a.py", format!("import time, library\n{}", test("old"))).commit("Base");
    repo.branch("topic").write("library.py", "DELAY = ADDED = 0.012").write("conftest.py", "from library import ADDED");
    repo.write("test_a.py", format!("import time, library\n{}{}", test("old"), test("new"))).commit("Head");
    let compared = compare(&repo, &[]);
    let status = |name| text(&row(&compared.json, name)["status"]);
    assert_eq!(
        (compared.code, status("test_old"), status("test_new")),
        (1, "regression", "new"),
        "{}",
        compared.stderr
    );
}

#[test]
fn a_new_benchmark_that_base_cannot_finish_leaves_the_others_their_time() {
    let old = "import time, library\ndef test_old(benchmark): benchmark(time.sleep, 0.001)\n";
    let repo = Repo::default();
    repo.pytest_config("--disable-plugin-autoload", "timeout = '1h'").write("library.py", "DELAY = 3000");
    repo.write("test_a.py", old).commit("Base");
    repo.branch("topic").write("library.py", "DELAY = 0");
    repo.write("test_a.py", format!("{old}def test_new(benchmark): benchmark(time.sleep, library.DELAY)"))
        .commit("Head");
    let compared = compare(&repo, &["--budget", "50s"]);
    assert_has(text(&row(&compared.json, "test_new")["note"]), "its share of the budget ended first");
    assert_eq!(row(&compared.json, "test_new")["status"], "new");
    assert!(row(&compared.json, "test_old")["pairs"].as_u64() > Some(0), "{}", compared.stderr);
}

#[test]
fn peak_memory_is_shown_and_gated_where_the_config_asks() {
    // Small enough for the allocator to keep between calls.
    let tests = |mebibytes| {
        format!(
            "import functools, time\ndef use(size): time.sleep(0.03); return len(b'x' * (size << 20))\n\
             def test_gated(benchmark): benchmark(use, {mebibytes})\n\
             def test_gated_cache(benchmark): benchmark(functools.cache(lambda: b'x' * ({mebibytes} << 20)))\n\
             def test_gated_alike(benchmark): benchmark(use, 8)\n\
             def test_gated_once(benchmark): benchmark.pedantic(use, ({mebibytes},), rounds=1)\n\
             def test_shown(benchmark): benchmark(use, {mebibytes})\n"
        )
    };
    let repo = Repo::default();
    let rules =
        "[[suite.rule]]\nmatch = ''\nthreshold = '90%'\n[[suite.rule]]\nmatch = 'gated'\nmemory_threshold = '20%'";
    repo.pytest_config("--disable-plugin-autoload", rules).write("test_a.py", tests(8)).commit("Base");
    repo.branch("topic").write("test_a.py", tests(16)).commit("Head");
    let compared = compare(&repo, &[]);
    let rows = compared.json["benchmarks"].as_array().unwrap();
    let mut of_memory: Vec<_> = rows
        .iter()
        .filter(|row| row["metric"] == "peak_memory")
        .map(|row| (text(&row["name"]), text(&row["status"])))
        .collect();
    of_memory.sort_unstable();
    let names = ["test_a.py::test_gated", "test_a.py::test_gated_cache", "test_a.py::test_gated_once"];
    assert_eq!(of_memory, names.map(|name| (name, "regression")));
    let shown = &row(&compared.json, "test_shown")["other_metrics"][0];
    let mebibytes = |value: &Value| (value.as_f64().unwrap() / f64::from(1 << 20)).round();
    assert_eq!(
        (text(&shown["name"]), mebibytes(&shown["base"]), mebibytes(&shown["head"])),
        ("peak_memory", 8.0, 16.0)
    );
    assert_eq!(compared.code, 1);
}

#[test]
fn the_table_names_what_decided_a_row() {
    let change = Change::new("", json!({"a": 1e6}), json!({"a": {"ns": 1e6, "every_tenth": 3e6}}));
    let row = row(&compare(&change.repo, &[]).json, "a").clone();
    assert_eq!((text(&row["status"]), text(&row["statistic"]), &row["base"]), ("regression", "mean", &json!(1e6)));
    assert!((1.15e6..1.26e6).contains(&row["head"].as_f64().unwrap()), "{row}");
    assert_has(String::from_utf8(run_compare(&change.repo, &["main", "topic"]).stdout).unwrap(), "a (mean)");
}

//! `parse` and `diff`.

use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::{PROGRAM, assert_has, parse, row, text};

fn run(args: &[&str], files: &[(&str, String)]) -> Output {
    let directory = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, content)| std::fs::write(directory.path().join(name), content).unwrap());
    Command::new(PROGRAM).args(args).current_dir(directory.path()).output().unwrap()
}

fn diff(base: Value, head: Value) -> crate::Compared {
    parse(run(&["diff", "a", "b", "--format", "json"], &[("a", base.to_string()), ("b", head.to_string())]))
}

fn timed(benchmarks: &[(&str, &[f64])]) -> Value {
    let one = |(name, samples): &(&str, &[f64])| json!({"name": name, "metrics": [{"name": "time", "unit": "ns", "samples": samples}]});
    json!({"benchmarks": benchmarks.iter().map(one).collect::<Vec<_>>()})
}

#[test]
fn parse_prints_the_results_form_or_refuses_with_the_place() {
    let go = "BenchmarkSort/n=8-4 10 810 ns/op\nBenchmarkSort/n=8-4 10 815 ns/op\n";
    let parsed = parse(run(&["parse", "go.txt", "--format", "json"], &[("go.txt", go.to_owned())]));
    let time = json!({"name": "time", "unit": "ns", "better": "lower", "value": 812.5, "samples": [810.0, 815.0], "gated": true});
    assert_eq!(
        parsed.json,
        json!({"benchmarks": [{"name": "BenchmarkSort/n=8", "status": "ok", "parameters": {"n": "8"}, "metrics": [time]}]})
    );

    let refused = run(&["parse", "go.txt"], &[("go.txt", go[..go.len() - 7].to_owned())]);
    assert_eq!((refused.status.code(), refused.stdout.len()), (Some(2), 0));
    assert_has(String::from_utf8_lossy(&refused.stderr), "go.txt, line 2");
}

#[test]
fn single_values_are_judged_by_the_threshold_alone_and_the_output_says_so() {
    let file = |served: f64, unit: &str, time: f64| json!([{"name": "served", "unit": unit, "value": served}, {"name": "load", "unit": "ms", "value": time}]);
    let compared = diff(file(2000.0, "MB/s", 100.0), file(1.0, "GB/s", 104.0));
    assert_eq!(compared.code, 1);
    let served = row(&compared.json, "served");
    assert_eq!(
        (text(&served["status"]), text(&served["method"]), &served["speedup"]),
        ("regression", "threshold", &json!(0.5))
    );
    assert_eq!(row(&compared.json, "load")["status"], "untouched");
    assert_has(text(&compared.json["suites"][0]["remarks"][0]), "2 rows judged by the threshold alone");
}

#[test]
fn samples_must_bear_a_change_out() {
    let base = timed(&[("slower", &[100.0, 101.0, 99.0, 100.5]), ("noisy", &[100.0, 160.0, 60.0, 110.0])]);
    let head = timed(&[("slower", &[120.0, 121.0, 119.0, 120.5]), ("noisy", &[120.0, 170.0, 70.0, 130.0])]);
    let compared = diff(base.clone(), head);
    assert_eq!(
        ["slower", "noisy"].map(|name| text(&row(&compared.json, name)["status"])),
        ["regression", "inconclusive"]
    );
    assert_eq!(diff(base.clone(), base).json["counts"]["untouched"], 2);
}

#[test]
fn a_diff_that_compares_nothing_or_loses_a_benchmark_does_not_pass() {
    let base = timed(&[("a", &[1.0]), ("b", &[1.0])]);
    assert_eq!(diff(base.clone(), timed(&[("c", &[1.0])])).json["gate"], "not_measured");
    for (status, gate) in [("skipped", "not_measured"), ("failed", "failed")] {
        let mut head = base.clone();
        head["benchmarks"][1]["status"] = status.into();
        let compared = diff(base.clone(), head);
        assert_eq!((compared.code, text(&compared.json["gate"])), (2, gate));
    }
}

#[test]
fn gos_output_without_its_closing_lines_is_read_with_a_warning() {
    let directory = tempfile::TempDir::new().unwrap();
    for (name, time) in [("base", 1000), ("head", 3000)] {
        let output = format!("goos: linux\ngoarch: amd64\npkg: a\nBenchmarkMix-4 \t 100\t {time} ns/op\n");
        std::fs::write(directory.path().join(name), output).unwrap();
    }
    let mut diff = std::process::Command::new(PROGRAM);
    let compared =
        crate::parse(diff.args(["diff", "base", "head", "--format", "json"]).current_dir(&directory).output().unwrap());
    assert_eq!(compared.code, 1);
    assert_has(compared.stderr, "may be cut short");
}

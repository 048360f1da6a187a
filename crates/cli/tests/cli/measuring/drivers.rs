//! The examples of the drivers, each with the real thing, and `init`.

use std::process::Command;

use photofinish_testkit::Repo;
use serde_json::json;

use crate::{Compared, assert_has, compare, init, parse, row, run_compare, source, text};

pub fn example(name: &str) -> Repo {
    let repo = Repo::default();
    std::fs::remove_dir_all(repo.path().join(".git")).unwrap();
    assert!(Command::new(source("examples/make-repo")).arg(name).arg(repo.path()).status().unwrap().success());
    repo
}

/// The threshold is wide, since the machine is running other tests.
fn assert_finds_the_slowdown(repo: &Repo, method: &str, flags: &[&str]) -> Compared {
    let compared =
        parse(run_compare(repo, &[&["main", "slower", "--format", "json", "--threshold", "25%"], flags].concat()));
    let rows = compared.json["benchmarks"].as_array().unwrap();
    let mut found: Vec<_> = (rows.iter())
        .map(|row| (text(&row["name"]).to_lowercase().contains("control"), text(&row["status"]), text(&row["method"])))
        .collect();
    found.sort_unstable();
    assert_eq!(found, [(false, "regression", method), (true, "untouched", method)], "{:#}", compared.json);
    let remark = compared.json["suites"][0]["remarks"][0].as_str();
    assert_eq!(remark.is_some_and(|remark| remark.contains("Measured in rounds")), method == "rounds", "{remark:?}");
    compared
}

/// Measures with the config that `init` writes.
fn assert_init_works(repo: &Repo, method: &str) -> Compared {
    let output = init(repo, &["--force"]);
    assert!(output.status.success());
    assert_has(String::from_utf8_lossy(&output.stderr), "lists 2 benchmarks.");
    assert_finds_the_slowdown(repo, method, &["--config", "photofinish.toml"])
}

#[test]
fn a_command_is_timed() {
    assert_finds_the_slowdown(&example("command"), "rounds", &[]);
}

#[test]
fn a_file_is_read_after_each_run() {
    assert_finds_the_slowdown(&example("file"), "rounds", &[]);
}

#[test]
fn google_benchmark_runs_one_case_at_a_time() {
    let compared = assert_finds_the_slowdown(&example("google-benchmark"), "lockstep", &[]);
    assert_eq!(row(&compared.json, "control/65536/real_time")["other_metrics"][0]["name"], "cpu_time");
}

#[test]
fn criterion_runs_with_the_config_that_init_writes() {
    row(&assert_init_works(&example("criterion"), "lockstep").json, "64 KiB/checksum");
}

#[test]
fn go_runs_with_the_config_that_init_writes() {
    row(&assert_init_works(&example("go"), "rounds").json, "example.invalid/checksum.BenchmarkChecksum/size=64_KiB");
}

#[test]
fn a_go_benchmark_that_panics_or_skips_its_children_does_not_pass() {
    let repo = Repo::default();
    let source = |first: &str, second: &str| {
        format!(
            "package a\nimport \"testing\"\nfunc BenchmarkFirst(b *testing.B) {{ {first} }}\n\
             func BenchmarkSecond(b *testing.B) {{ {second}; b.Run(\"child\", func(b *testing.B) {{ for i := 0; i < b.N; i++ {{}} }}) }}\n"
        )
    };
    repo.write("photofinish.toml", "[[suite]]\nname = 'go'\nharness = 'go'\nrun = 'go test ./...'")
        .write("go.mod", "module a\n");
    repo.write("a_test.go", source("for i := 0; i < b.N; i++ {}", "_ = b")).commit("Base");
    repo.branch("topic").write("a_test.go", source("panic(\"boom\")", "b.Skip(\"no data\")")).commit("Head");
    let compared = compare(&repo, &[]);
    assert_eq!(compared.json["gate"], "failed");
    assert_has(text(&row(&compared.json, "a.BenchmarkFirst")["note"]), "boom");
    assert_has(text(&row(&compared.json, "a.BenchmarkSecond/child")["note"]), "ran on base, skipped on head");
}

/// A `file` suite whose results are given, so that no clock decides.
fn given(run: &str, base: serde_json::Value, head: serde_json::Value) -> Repo {
    let repo = Repo::default();
    repo.write(
        "photofinish.toml",
        format!("[[suite]]\nname = 's'\nharness = 'file'\nrun = {run:?}\noutput = 'out.json'"),
    );
    repo.write("given.json", base.to_string()).commit("Base");
    repo.branch("topic").write("given.json", head.to_string()).commit("Head");
    repo
}

#[test]
fn a_throughput_or_a_count_is_judged_like_a_time() {
    let file = |rate: u32, allocations: u32| json!([{"name": "served", "unit": "req/s", "value": rate}, {"name": "heap", "unit": "allocs", "value": allocations}]);
    let compared = compare(&given("cp given.json out.json", file(100, 0), file(200, 3)), &[]);
    let served = row(&compared.json, "served");
    assert_eq!(
        (text(&served["status"]), text(&served["unit"]), text(&served["display"])),
        ("improvement", "req/s", "×2.0")
    );
    assert_eq!((compared.code, text(&row(&compared.json, "heap")["status"])), (1, "regression"));
}

#[test]
fn an_old_file_or_a_failed_run_is_never_taken_for_results() {
    let file = json!([{"name": "a", "unit": "ms", "value": 1}]);
    for (run, cause) in
        [("true", "it did not write out.json"), ("cp given.json out.json; exit 3", "exited with code 3")]
    {
        let repo = given(run, file.clone(), file.clone());
        repo.write("out.json", file.to_string()).commit("Leave a result behind");
        let compared = compare(&repo, &[]);
        assert_eq!((compared.code, text(&compared.json["gate"])), (2, "failed"));
        assert_has(text(&compared.json["headline"]), cause);
    }
}

#[test]
fn a_command_that_hangs_on_head_fails() {
    let repo = Repo::default();
    repo.write("photofinish.toml", "[[suite]]\nname = 's'\nharness = 'command'\nrun = 'sh work'\ntimeout = '2s'");
    repo.write("work", "true").commit("Base");
    repo.branch("topic").write("work", "sleep 600").commit("Head");
    assert_has(text(&row(&compare(&repo, &[]).json, "s")["note"]), "ran past 2 s");
}

#[test]
fn a_crash_anywhere_in_a_pipeline_fails_and_a_reader_that_leaves_early_does_not() {
    let file = json!([{"name": "a", "unit": "ms", "value": 1}]);
    let gate = |pipeline: &str| {
        let repo = given(&format!("cp given.json out.json; {pipeline}"), file.clone(), file.clone());
        repo.write("broken", "").commit("Break the first command");
        text(&compare(&repo, &[]).json["gate"]).to_owned()
    };
    for crashes in ["test ! -e broken | wc -l", "(yes | test ! -e broken | cat) && echo done"] {
        assert_eq!(gate(crashes), "failed", "{crashes}");
    }
    for works in ["yes | head -1 && echo done", "{ test ! -e broken || true; } | wc -l"] {
        assert_eq!(gate(works), "passed", "{works}");
    }
}

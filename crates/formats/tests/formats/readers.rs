//! What each harness's output means.

use std::fs;

use photofinish_core::model::Better;
use photofinish_core::model::results::Status;
use photofinish_formats::{Options, read_bytes, read_path};
use serde_json::json;

use crate::{assert_has, benchmark, here, metric, names, read, sample, samples};

/// `answers.tsv` has a line for each benchmark: its sample, its status and its main value.
#[test]
fn every_sample_gives_its_answers() {
    let answers = fs::read_to_string(here("answers.tsv")).unwrap();
    for (name, text) in samples() {
        let mut found = read(&text).results.benchmarks;
        for answer in answers.lines().filter_map(|line| line.strip_prefix(&format!("{name}\t"))) {
            let (status, value) = answer.split_once('\t').unwrap();
            let fits = |benchmark: &photofinish_core::model::results::Benchmark| {
                json!(benchmark.status) == status
                    && match value.parse::<f64>() {
                        Ok(value) => (benchmark.metrics[0].value / value - 1.0).abs() < 1e-9,
                        Err(_) => benchmark.metrics.iter().all(|metric| metric.name != "time"),
                    }
            };
            found.remove(found.iter().position(fits).unwrap_or_else(|| panic!("{name}: no {answer} in {found:#?}")));
        }
        assert_eq!(found, [], "{name}");
    }
}

#[test]
fn go_names_have_their_package_and_lose_the_count_of_cores() {
    let parsed = read(sample("go-bench-two-packages-count3.txt"));
    assert_eq!(metric(&parsed, "example.com/demo/codec.BenchmarkSizes/size-10", "time").samples, [512.5, 553.0, 503.9]);
    assert_eq!(metric(&parsed, "example.com/demo/codec.BenchmarkEncode", "MB/s").better, Better::Higher);
    assert_eq!(
        benchmark(&parsed, "example.com/demo/codec.BenchmarkFails").reason.as_deref(),
        Some("c_test.go:8: boom")
    );
    assert!(metric(&parsed, "example.com/demo/store.BenchmarkOnlyMetric", "rows/op").gated);

    let on_one_core = read("BenchmarkA/size-10 5 1 ns/op\nBenchmarkA/size-20 5 2 ns/op\n");
    assert_eq!(names(&on_one_core), ["BenchmarkA/size-10", "BenchmarkA/size-20"]);
}

#[test]
fn go_failures_are_kept_once_and_a_broken_package_fails_the_run() {
    let parsed = read(
        "pkg: a\nBenchmarkA/ok-2 5 1 ns/op\n--- FAIL: BenchmarkA/bad\n--- FAIL: BenchmarkA\nFAIL\nFAIL\ta\t1s\n\
         FAIL\tb [build failed]\n",
    );
    assert_eq!(names(&parsed), ["a.BenchmarkA/ok", "a.BenchmarkA/bad"]);
    assert_has(parsed.results.problem.unwrap(), "build failed");

    let panicked = read("goos: linux\ngoarch: amd64\npkg: a\nBenchmarkA\npanic: boom\n\ngoroutine 1\nexit status 2\n");
    assert_eq!(benchmark(&panicked, "a.BenchmarkA").status, Status::Failed);
}

#[test]
fn a_go_panic_keeps_its_message_when_the_name_is_printed_into_it() {
    for line in ["panic: BenchmarkA \tboom", "panic: boomBenchmarkA \t", "panic: boom\nBenchmarkA \t"] {
        let parsed = read(format!("goos: linux\ngoarch: amd64\npkg: a\n{line}\n\ngoroutine 1\nexit status 2\n"));
        let failed = benchmark(&parsed, "a.BenchmarkA");
        assert_eq!((failed.status, failed.reason.as_deref()), (Status::Failed, Some("panic: boom")));
    }
}

#[test]
fn one_cargo_log_can_hold_three_harnesses() {
    let log =
        ["libtest-fraction-and-commas.txt", "criterion-wrapped-name.txt", "divan-default.txt"].map(sample).concat();
    let parsed = read(log);
    assert_eq!(parsed.formats, ["criterion", "libtest", "divan"]);
    assert_eq!(metric(&parsed, "routing/longest_prefix/ipv6/4096", "throughput").value.round(), 2_730_700.0);
    assert_eq!(metric(&parsed, "hash::copy", "throughput").value, 2e9);
    assert_eq!(metric(&parsed, "div::text::upper::a, b [c]", "throughput").value, 150.5e6);
}

#[test]
fn a_panic_that_is_no_benchmarks_fails_the_run() {
    let parsed = read("a   time:   [1.0 ns 2.0 ns 3.0 ns]\nthread 'main' panicked at b.rs:1:1:\nno data\n");
    assert_eq!(parsed.results.problem.as_deref(), Some("it panicked at b.rs:1:1: no data"));
}

#[test]
fn criterions_directory_gives_whole_names_and_times_per_call() {
    let directory = tempfile::tempdir().unwrap();
    for (baseline, time) in [("new", 40.0), ("base", 4000.0)] {
        let place = directory.path().join("a_b").join(baseline);
        fs::create_dir_all(&place).unwrap();
        fs::write(place.join("benchmark.json"), json!({"full_id": "a<b", "throughput": {"Bytes": 100}}).to_string())
            .unwrap();
        fs::write(place.join("sample.json"), json!({"iters": [1, 2, 4], "times": [10, time, 120]}).to_string())
            .unwrap();
    }
    let parsed = read_path(directory.path(), Options::default()).unwrap();
    assert_eq!(metric(&parsed, "a<b", "time").samples, [10.0, 20.0, 30.0]);
    assert_eq!(metric(&parsed, "a<b", "throughput").value, 5e9);
}

#[test]
fn catch2_names_wrap_before_or_after_their_figures() {
    let rule = |sign: &str| sign.repeat(79);
    let text = [
        &rule("-"),
        "ledger",
        "  with fees",
        &rule("-"),
        "bench.cpp:9",
        &rule("."),
        "",
        "benchmark name                       samples       iterations    est run time",
        "                                     mean          low mean      high mean",
        &rule("-"),
        "a name that is too long for its                                                ",
        "column 2                                       100             3        2.5 ms ",
        "                                          1.5 us         1 us          2 us ",
        "                                             12 ns          8 ns         20 ns ",
        "",
        "another that                                   100             3        2.5 ms ",
        "wraps                                        64 ns         62 ns         67 ns ",
        "                                             12 ns          8 ns         20 ns ",
        "",
        "throws                               Benchmark failed (no account)",
        "",
        &rule("="),
        "test cases: 1 | 1 failed",
    ];
    let parsed = read(text.join("\n"));
    assert_eq!(metric(&parsed, "ledger/with fees/a name that is too long for its column 2", "time").value, 1500.0);
    assert_eq!(metric(&parsed, "ledger/with fees/another that wraps", "time").value, 64.0);
    assert_eq!(benchmark(&parsed, "ledger/with fees/throws").reason.as_deref(), Some("no account"));
}

#[test]
fn asv_takes_units_and_parameter_names_from_its_catalog() {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("machine")).unwrap();
    fs::copy(here("asv-catalog.json"), directory.path().join("benchmarks.json")).unwrap();
    fs::write(directory.path().join("machine/result.json"), sample("asv-record-samples.json")).unwrap();
    let parsed = read_path(&directory.path().join("machine/result.json"), Options::default()).unwrap();
    assert_eq!(metric(&parsed, "bench.track_rows", "value").unit, "rows");
    assert_eq!(metric(&parsed, "bench.peakmem_list", "memory").unit, "B");
    let sorted = benchmark(&parsed, "bench.Sort.time_sort(1000, 'a, b [c]')");
    assert_eq!((sorted.parameters["n"].as_str(), sorted.metrics[0].samples.len()), ("1000", 6));
}

#[test]
fn a_direction_that_the_unit_does_not_tell_is_never_assumed_in_silence() {
    let file = json!([{"name": "served", "unit": "req/s", "value": 70}, {"name": "score", "unit": "points", "value": "1,500"}]);
    let parsed = read(file.to_string());
    assert_eq!(metric(&parsed, "served", "throughput").better, Better::Higher);
    assert_eq!(metric(&parsed, "score", "value").value, 1500.0);
    assert_has(parsed.warnings.join("\n"), "\"points\"");

    let told =
        read_bytes("file", file.to_string().as_bytes(), Options { better: Some(Better::Higher), ..Options::default() });
    let told = told.unwrap();
    assert_eq!((metric(&told, "score", "value").better, told.warnings.len()), (Better::Higher, 0));
}

#[test]
fn a_repeated_name_is_numbered_and_nothing_is_lost() {
    let parsed =
        read(r#"{"a": {"latency": {"value": 1}}, "a": {"latency": {"value": 2}, "throughput": {"value": 3}}}"#);
    assert_eq!(names(&parsed), ["a", "a #2"]);
    assert!(metric(&parsed, "a #2", "throughput").gated);
    assert_has(&parsed.warnings[0], "already named");
}

#[test]
fn nvbench_reads_alike_in_both_layouts() {
    let value = json!({"name": "value", "type": "float64", "value": "0.002"});
    let axis = json!({"name": "N", "type": "int64", "value": "8"});
    let new = json!([
        {"name": "Device=0 N=8", "axis_values": [axis], "summaries": [{"tag": "nv/cold/time/gpu/mean", "data": [value]}]},
        {"name": "Device=1", "summaries": null, "is_skipped": true, "skip_reason": "too small"},
    ]);
    let old = json!({
        "Device=0 N=8": {"axis_values": {"N": axis}, "summaries": {"Average GPU Time (Cold)": {"value": value}}},
        "Device=1": {"is_skipped": true, "skip_reason": "too small"},
    });
    let [new, old] =
        [new, old].map(|states| read(json!({"benchmarks": [{"name": "copy", "states": states}]}).to_string()));
    assert_eq!(new.results, old.results);
    assert_eq!(metric(&new, "copy Device=0 N=8", "time").value, 2e6);
    assert_eq!(benchmark(&new, "copy Device=1").status, Status::Skipped);
}

#[test]
fn names_hold_nothing_that_changes_from_run_to_run() {
    let codspeed =
        json!({"instrument": {}, "benchmarks": [{"uri": "/tmp/x1/test_a.py::test_b[1]", "stats": {"median_ns": 7}}]});
    assert_eq!(metric(&read(codspeed.to_string()), "test_a.py::test_b[1]", "time").value, 7.0);

    let job = |info: &str| json!({"FullName": "A.B", "DisplayInfo": info, "Statistics": {"Median": 1}});
    let dotnet =
        json!({"Benchmarks": [job("A.B: Job-QWERTY(Runtime=.NET 8.0)"), job("A.B: Job-ASDFGH(Runtime=.NET 9.0)")]});
    assert_eq!(names(&read(dotnet.to_string())), ["A.B [Runtime=.NET 8.0]", "A.B [Runtime=.NET 9.0]"]);

    let asv =
        json!({"commit_hash": "", "results": {"time_a": {"params": [["<Codec object at 0x7f00>"]], "result": [1]}}});
    assert_eq!(names(&read(asv.to_string())), ["time_a(<Codec object>)"]);
}

#[test]
fn jmh_throughput_is_better_higher() {
    let file = json!([{"benchmark": "a.B.c", "mode": "thrpt", "threads": 4,
                       "primaryMetric": {"score": 9, "scoreUnit": "ops/ms", "rawData": [[1, 2], [30]]}}]);
    let parsed = read(file.to_string());
    let score = metric(&parsed, "a.B.c [thrpt, 4 threads]", "throughput");
    assert_eq!((score.value, score.better, score.gated), (2.0, Better::Higher, true));
}

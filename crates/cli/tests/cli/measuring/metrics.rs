//! Metrics beside time, and variants, from the benchmark to the page.

use photofinish_testkit::{Repo, Service, payloads};
use serde_json::{Value, json};

use crate::{PROGRAM, assert_has, compare, row, text};

fn ratio_row(comparison: &Value) -> &Value {
    comparison["benchmarks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["metric"] == "ratio")
        .unwrap_or_else(|| panic!("{comparison:#}"))
}

#[test]
fn the_built_in_suite_runs_as_a_harness_and_a_worse_ratio_is_a_regression() {
    let suite = std::path::Path::new(PROGRAM).with_file_name("photofinish-suite");
    let run = format!("{} --cases cases.toml --filter 'archive|sequential/batch640/keep'", suite.display());
    let cases = |level| {
        format!(
            "[[compressor]]\nname = \"archive\"\ncodec = \"gzip\"\nlevel = {level}\noperation = \"encode\"\ndata = \"small-integers\"\nsize = 8192"
        )
    };
    let repo = Repo::default();
    repo.write(
        "photofinish.toml",
        format!("threshold = \"50%\"\n[[suite]]\nname = \"s\"\nharness = \"native\"\nrun = {run:?}"),
    );
    repo.write("cases.toml", cases(6)).commit("Base");
    repo.branch("topic").write("cases.toml", cases(0)).commit("Store without compressing");
    let compared = compare(&repo, &[]);
    let ratio = ratio_row(&compared.json);
    assert_eq!((compared.code, text(&ratio["name"]), text(&ratio["status"])), (1, "archive", "regression"));
    assert!(text(&ratio["display"]).ends_with(" worse"));
    assert_eq!(compared.json["suites"][0]["variants"][0]["group"], "samplers/sequential/batch640/keep-last");
}

#[tokio::test]
async fn the_numcodecs_example_gives_throughput_ratio_and_variants() {
    let example = include_str!("../../../../../examples/numcodecs/test_compressors.py");
    let config = include_str!("../../../../../examples/numcodecs/photofinish.toml");
    let repo = Repo::default();
    repo.pytest_config(
        "",
        &format!("filter = 'encode.*small-integers-(lz4|gzip)\\]'\n{}", &config[config.find("variants =").unwrap()..]),
    );
    let base = repo.write("test_compressors.py", example).commit("Base");
    let head = repo
        .branch("topic")
        .write("test_compressors.py", example.replace("GZip(level=1)", "GZip(level=0)"))
        .commit("Head");
    let service = Service::start(PROGRAM, &["serve"]).await;
    service.add(&repo, &[]);
    service.deliver("pull_request", &payloads::pull_request("opened", 1, &base, &head)).await;

    let comparison = &service.ended(1).await["comparison"];
    assert_eq!(
        (&comparison["gate"], &ratio_row(comparison)["name"]),
        (&json!("regression"), &json!("test_compressors.py::test_encode[small-integers-gzip]"))
    );
    let lz4 = row(comparison, "lz4]");
    assert_eq!([&lz4["other_metrics"][0]["name"], &lz4["other_metrics"][1]["name"]], ["throughput", "ratio"]);
    let variant = &comparison["suites"][0]["variants"][0];
    assert_eq!(
        [&variant["group"], &variant["reference"], &variant["variant"]],
        ["test_compressors.py::test_encode[small-integers]", "lz4", "gzip"]
    );
    assert_has(service.page("/repos/acme/arrays/pulls/1").await, "Variants on head");
    assert_eq!(row(&service.json("/jobs/1/samples").await["head"], "gzip]")["variant"]["label"], "gzip");
}

#[test]
fn a_declared_key_that_holds_no_number_fails_its_benchmark_and_an_unused_one_is_named() {
    let repo = Repo::default();
    repo.pytest_config("", "extra_info = { ratio = \"higher-is-better\", raito = \"bytes\" }");
    repo.write(
        "test_a.py",
        "def test_a(benchmark): benchmark(int); benchmark.extra_info.update(ratio='high', other=object())",
    )
    .commit("Base");
    repo.branch("topic");
    let compared = compare(&repo, &[]);
    assert_has(text(&row(&compared.json, "test_a")["note"]), "extra_info['ratio'] is 'high'");
    assert_has(compared.stderr, "warning: no benchmark on head has \"raito\" in its extra_info");
}

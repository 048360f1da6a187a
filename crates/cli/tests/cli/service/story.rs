//! The main job, end to end.

use photofinish_testkit::{ADMIN_TOKEN, Repo, Service, WEBHOOK_SECRET, payloads};
use serde_json::{Value, json};

use crate::{Change, PROGRAM, assert_has, row, text};

const BENCHMARKS: &str = "
import time
import delays

def test_read(benchmark):
    benchmark(time.sleep, delays.READ)

def test_write(benchmark):
    benchmark(time.sleep, delays.WRITE)

def test_open(benchmark):
    benchmark(time.sleep, 0.005)
";

#[tokio::test]
async fn a_pull_request_goes_in_and_a_measured_verdict_comes_out() {
    let repo = Repo::default();
    repo.pytest_config("", "setup = \"echo building; env\"").write("test_io.py", BENCHMARKS);
    let merge_base = repo.write("delays.py", "READ, WRITE = 0.02, 0.002").commit("Add benchmarks");
    let first = repo.branch("topic").write("delays.py", "READ, WRITE = 0.002, 0.02").commit("Cache reads");
    // The payload names the tip of main, which has moved on and must not be measured.
    let tip = repo.switch("main").write("delays.py", "broken").commit("Something else");

    let service = Service::start(PROGRAM, &["serve"]).await;
    service.add(&repo, &[]);
    assert_eq!(service.deliver("pull_request", &payloads::pull_request("opened", 12, &tip, &first)).await, "stored");

    // The write got slower, so the status is red and leads to the page.
    let status = service.github.verdict(&first).await;
    assert_eq!(service.github.states(&first), ["pending", "failure"]);
    assert_eq!(status.repository, "acme/arrays");
    assert_eq!(status.target_url, format!("{}/repos/acme/arrays/pulls/12", service.url));
    let view = service.json("/pulls/12").await;
    let comparison = &view["comparison"];
    assert_eq!(
        (&view["state"], &comparison["base"]["sha"], &comparison["head"]["sha"]),
        (&json!("done"), &json!(merge_base), &json!(first))
    );
    for (name, expected) in
        [("test_io.py::test_read", "improvement"), ("::test_write", "regression"), ("::test_open", "untouched")]
    {
        assert_eq!(
            (text(&row(comparison, name)["status"]), text(&row(comparison, name)["method"])),
            (expected, "lockstep")
        );
    }

    // The status, the page and the JSON show one figure: the worst regression.
    let figure = text(&row(comparison, "test_write")["display"]);
    assert_eq!(comparison["display"], figure);
    assert_eq!(status.description, format!("{figure} · 1 regression · 1 improvement · 1 untouched"));
    assert_has(service.page("/repos/acme/arrays/pulls/12").await, &format!(">{figure}</strong>"));
    assert_eq!(&service.json(&format!("/compare/{}...{first}", &merge_base[..7])).await, comparison);

    // The raw samples and the packages were kept, and the job saw no secret.
    let job = &view["jobs"][0]["id"];
    let samples = service.json(&format!("/jobs/{job}/samples")).await;
    let pairs = row(&samples["base"], "test_read")["metrics"][0]["samples"].as_object().unwrap();
    assert_eq!(json!(pairs.len()), row(comparison, "test_read")["pairs"]);
    assert!(pairs.values().flat_map(|pair| pair.as_array().unwrap()).all(|sample| sample.as_f64().unwrap() >= 20e6));
    assert!(samples["head"]["packages"]["pytest-benchmark"].is_string());
    let log = service.page(&format!("/repos/acme/arrays/jobs/{job}/log")).await;
    assert_has(&log, "building\n");
    assert_has(&log, "PATH=");
    assert!(
        [ADMIN_TOKEN, WEBHOOK_SECRET, "github-token", &service.runner_token()]
            .iter()
            .all(|secret| !log.contains(secret))
    );

    // The author mends the write, and the new head is green.
    let second = repo.switch("topic").write("delays.py", "READ, WRITE = 0.002, 0.002").commit("Keep writes fast");
    service.deliver("pull_request", &payloads::synchronize(12, &tip, &first, &second)).await;
    assert_eq!(service.github.verdict(&second).await.state, "success");
    let view = service.json("/pulls/12").await;
    assert_eq!(
        (&view["commits"][0]["subject"], &view["commits"][1]["display"]),
        (&json!("Keep writes fast"), &json!(figure))
    );
    assert_eq!(service.json("").await["pull_requests"][0]["gate"], "passed");
}

#[tokio::test]
async fn nothing_that_goes_wrong_on_head_ends_green() {
    let change = Change::new("", json!({"a": 100, "b": 100}), json!({"a": 100, "b": 100}));
    let service = change.serve(&[]).await;
    type Edit = fn(&Repo) -> &Repo;
    let cases: [(Edit, &str, &str); 7] = [
        (
            |repo| repo.scripted_config("setup = \"echo no compiler; exit 3\""),
            "failure",
            "head's set-up exited with code 3",
        ),
        (|repo| repo.scripted_config("fliter = \"a\""), "failure", "photofinish.toml, line 5, key `suite.fliter`"),
        (|repo| repo.script(json!({"a": 100, "b": {"does": "crash"}})), "failure", "1 failed · 1 untouched"),
        (|repo| repo.write("worker.py", "pass"), "failure", "it ended without measuring anything"),
        (|repo| repo.script(json!({})), "error", "no benchmarks were found on head"),
        (|repo| repo.script(json!({"a": 100, "b": {"does": "skip"}})), "error", "1 ran on base but not on head"),
        (
            |repo| repo.write("photofinish.toml", Repo::scripted_suite("🚀 other", "")),
            "error",
            "scripted: head's config drops this suite",
        ),
    ];
    for (number, (edit, state, cause)) in (1..).zip(cases) {
        let head = edit(change.repo.switch("main").branch(&format!("case-{number}"))).commit("Break it");
        service.deliver("pull_request", &payloads::pull_request("opened", number, &change.base, &head)).await;
        let status = service.github.verdict(&head).await;
        assert_eq!(status.state, state, "{status:?}");
        assert_has(status.description, cause);
    }
    assert_eq!(service.json("/pulls/1").await["state"], "failed");
    assert_has(service.page("/repos/acme/arrays/pulls/1").await, "no compiler");

    let missing = "1234567".repeat(6)[..40].to_owned();
    service.deliver("pull_request", &payloads::pull_request("opened", 99, &change.base, &missing)).await;
    let status = service.github.verdict(&missing).await;
    assert_eq!(status.state, "error");
    assert_has(status.description, &format!("commit {missing} is not in"));
    assert_eq!(service.json("/pulls/99").await["comparison"], Value::Null);
}

#[tokio::test]
async fn the_demo_measures_an_improvement_and_a_regression() {
    let mut service = Service::start(PROGRAM, &["demo"]).await;
    service.process.line_after("Result: ").await;
    assert_has(service.process.output(), &format!("{}/repos/demo/array-store/pulls/1\n", service.url));
    let request = service.request(reqwest::Method::GET, "/api/v1/repos/demo/array-store/pulls/1");
    let view: Value = request.send().await.unwrap().json().await.unwrap();
    // This is a debug build beside other tests, so only the direction of the two large changes is sure.
    let rows = view["comparison"]["benchmarks"].as_array().unwrap();
    let speedup = |name: &str| {
        rows.iter().find(|row| row["name"] == name && row["metric"] == "time").unwrap()["speedup"].as_f64().unwrap()
    };
    assert!(speedup("archive/encode") > 2.0 && speedup("volume/read-all") < 0.7, "{view:#}");
    assert_eq!((&view["state"], &view["comparison"]["counts"]["failed"]), (&json!("done"), &json!(0)));
    let stacks = "/repos/demo/array-store/comparisons/1/profile?suite=storage&name=volume/read-all&format=folded_head";
    let folded = photofinish_testkit::eventually("the regression's profile", async || {
        service.get(stacks).await.error_for_status().ok()
    })
    .await;
    assert_has(folded.text().await.unwrap(), "zarrs::");
    let request = service.request(reqwest::Method::POST, "/api/v1/repos/demo/array-store/backfill");
    let request = request.bearer_auth(photofinish_testkit::ADMIN_TOKEN).json(&json!({"dry_run": true}));
    let history: Value = request.send().await.unwrap().json().await.unwrap();
    assert_eq!((&history["known"], &history["commits"]), (&json!(5), &json!([])));
}

//! `photofinish calibrate`, and runners that calibrate themselves.

use std::process::Command;

use photofinish_testkit::{ADMIN_TOKEN, Process, Service};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{Change, PROGRAM, assert_has, parse};

fn calibrate(change: &Change, flags: &[&str]) -> crate::Compared {
    let mut command = Command::new(PROGRAM);
    parse(command.args(["calibrate", "--format", "json"]).args(flags).current_dir(change.repo.path()).output().unwrap())
}

#[test]
fn noisier_benchmarks_hold_only_a_wider_threshold() {
    let noise = |spread: f64| json!({"ns": 1e6, "spread": spread});
    let benchmarks = json!({"quiet": 1e6, "noisy": noise(0.03), "wild": noise(0.95)});
    let change = Change::new("", benchmarks.clone(), benchmarks);
    let all = calibrate(&change, &[]);
    assert_eq!((all.code, &all.json["threshold"]), (2, &Value::Null));
    assert_has(all.stderr, "no threshold was held");
    let quiet = all.json["suites"][0]["calibration"]["benchmarks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|one| one["name"] == "quiet");
    assert_eq!((&quiet.unwrap()["threshold"], &quiet.unwrap()["pairs"]), (&json!("0.5%"), &json!(40)));

    let some = calibrate(&change, &["--filter", "quiet|noisy"]);
    assert_eq!(some.code, 0);
    assert!(["2%", "3%", "5%"].iter().any(|held| some.json["threshold"] == *held), "{}", some.json);
}

#[test]
fn with_no_repository_it_points_to_the_built_in_workload() {
    let directory = tempfile::tempdir().unwrap();
    let output = Command::new(PROGRAM).arg("calibrate").current_dir(directory.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(String::from_utf8_lossy(&output.stderr), "--built-in");
}

fn eager_runner(service: &Service) -> Process {
    let mut command = service.command(&["runner", "--name", "eager"]);
    Process::spawn(command.env("PHOTOFINISH_TOKEN", service.runner_token()).env("PHOTOFINISH_CALIBRATE_AFTER", "1ms"))
}

#[tokio::test]
async fn an_idle_runner_calibrates_once_a_day_and_gives_way_to_a_job() {
    let change = Change::new("", json!({"a": 100}), json!({"a": 50}));
    let service = change.serve(&["--no-runner"]).await;
    let mut runner = eager_runner(&service);
    runner.line_after("calibrating while").await;
    service.deliver("pull_request", &change.opened()).await;
    assert_eq!(service.ended(1).await["jobs"][0]["calibration"], Value::Null);
    let output = runner.output();
    assert!(output.find("dropped the calibration").unwrap() < output.find("starting a job").unwrap(), "{output}");

    runner.line_after("smallest_threshold").await;
    let list = async || service.request(Method::GET, "/api/v1/calibrations");
    photofinish_testkit::eventually("the calibration", async || {
        let found: Value = list().await.bearer_auth(ADMIN_TOKEN).send().await.unwrap().json().await.unwrap();
        (found["calibrations"][0]["runner"] == "eager").then_some(())
    })
    .await;
    assert_eq!(list().await.send().await.unwrap().status(), 401);

    drop(runner);
    let mut restarted = eager_runner(&service);
    restarted.line_after("waiting for jobs").await;
    let newer = change.repo.script(json!({"a": 25})).commit("Newer");
    let push = photofinish_testkit::payloads::synchronize(1, &change.base, &change.head, &newer);
    service.deliver("pull_request", &push).await;
    service.github.verdict(&newer).await;
    assert_has(service.page("/repos/acme/arrays/pulls/1").await, "on its built-in workload");
    assert!(!restarted.output().contains("calibrating"), "{}", restarted.output());
}

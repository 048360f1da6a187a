//! Leases, cancellation, and work that survives a kill.

use std::fs;

use photofinish_testkit::{Service, eventually, is_alive, payloads, processes_with, shared_directory, unique_pause};
use reqwest::Method;
use serde_json::json;
use tempfile::TempDir;

use crate::{Change, assert_has};
use photofinish_testkit::SHORT_LEASE;

/// A change whose set-up hangs the first time that it runs.
struct Stuck {
    change: Change,
    pause: String,
    directory: (TempDir, String),
}

impl Stuck {
    fn new() -> Self {
        let (directory, pause) = (shared_directory(), unique_pause());
        let mark = directory.0.path().join("mark");
        let setup =
            format!("setup = \"test -e {0} || {{ sleep {pause} & : >{0}; echo stuck; wait; }}\"", mark.display());
        Self { change: Change::new(&setup, json!({"a": 100}), json!({"a": 50})), pause, directory }
    }

    async fn serve(&self, flags: &[&str]) -> Service {
        self.change.serve_with(flags, &[("PHOTOFINISH_EXPOSE", &self.directory.1), SHORT_LEASE]).await
    }

    /// Opens the pull request, and returns the id of the process that hangs.
    async fn open(&self, service: &Service) -> i32 {
        service.deliver("pull_request", &self.change.opened()).await;
        let view = service
            .until("/pulls/1", |view| view["jobs"][0]["log"].as_str().is_some_and(|log| log.contains("\nstuck")))
            .await;
        assert_eq!(
            (&view["state"], &view["jobs"][0]["progress"]["message"]),
            (&json!("running"), &json!("Setting up head"))
        );
        eventually("the process to start", async || processes_with(&self.pause).pop()).await
    }
}

async fn ends(pid: i32) {
    eventually("the job's process to end", async || (!is_alive(pid)).then_some(())).await;
}

#[tokio::test]
async fn a_newer_head_cancels_the_running_job() {
    let stuck = Stuck::new();
    let Change { repo, base, head } = &stuck.change;
    let service = stuck.serve(&[]).await;
    let pid = stuck.open(&service).await;

    let newer = repo.script(json!({"a": 25})).commit("Newer");
    service.deliver("pull_request", &payloads::synchronize(1, base, head, &newer)).await;
    ends(pid).await;
    assert_eq!(service.ended(1).await["comparison"]["display"], "×4.0");
    assert_eq!(service.json("/comparisons/1").await["state"], "cancelled");
    assert_has(service.github.verdict(head).await.description, "Superseded");
}

#[tokio::test]
async fn a_killed_server_takes_its_job_up_again() {
    let stuck = Stuck::new();
    // The next test kills a runner that has a sandbox.
    let mut service = stuck.serve(&["--no-sandbox"]).await;
    let pid = stuck.open(&service).await;

    service.process.kill();
    ends(pid).await;
    service.restart(&["serve"]).await;
    assert_eq!(service.github.verdict(&stuck.change.head).await.state, "success");
    assert_eq!(service.json("/pulls/1").await["jobs"][0]["attempt"], 2);
}

#[tokio::test]
async fn a_killed_runners_job_goes_to_another_and_its_late_report_is_refused() {
    let stuck = Stuck::new();
    let service = stuck.serve(&["--no-runner"]).await;
    let mut first = service.runner(&[]);
    let pid = stuck.open(&service).await;

    first.kill();
    ends(pid).await;
    service.until("/pulls/1", |view| view["state"] == "queued").await;
    let late = json!({"attempt": 1, "result": {"trouble": {"message": "late"}}});
    for route in ["report", "heartbeat"] {
        let request =
            service.request(Method::POST, &format!("/api/v1/jobs/1/{route}")).bearer_auth(service.runner_token());
        assert_eq!(request.json(&late).send().await.unwrap().status(), 409);
    }
    assert!(service.runner(&["--once"]).exit().await.success());
    assert_eq!(service.github.verdict(&stuck.change.head).await.state, "success");
}

#[tokio::test]
async fn a_server_that_is_asked_to_stop_hands_its_job_back() {
    let stuck = Stuck::new();
    let mut service = stuck.serve(&[]).await;
    let pid = stuck.open(&service).await;

    service.process.terminate();
    assert!(service.process.exit().await.success());
    ends(pid).await;
    service.restart(&["serve", "--no-runner"]).await;
    assert_eq!(service.json("/pulls/1").await["jobs"][0]["state"], "queued");
}

#[tokio::test]
async fn an_acknowledged_delivery_survives_a_kill() {
    let change = Change::new("", json!({"a": 100}), json!({"a": 200}));
    let mut service = change.serve_with(&["--no-runner"], &[SHORT_LEASE]).await;
    service.deliver("pull_request", &change.opened()).await;
    service.process.kill();
    service.restart(&["serve"]).await;
    assert_eq!(service.github.verdict(&change.head).await.description, "×2.0 slower · 1 regression");
}

#[tokio::test]
async fn rows_appear_as_they_are_decided_and_steady_times_are_stored() {
    let (gate, exposed) = shared_directory();
    let open = gate.path().join("open");
    let steady = |ns: f64| json!({"ns": 2.0 * ns, "cpu": ns, "wait": ns});
    let change = Change::new(
        "",
        json!({"quick": steady(1e6), "slow": 100}),
        json!({"quick": steady(2e6), "slow": {"ns": [90, 110, 90, 110, 90, 100, 100, 100, 100], "after_five_waits_for": open}}),
    );
    let service = change.serve_with(&[], &[("PHOTOFINISH_EXPOSE", &exposed)]).await;
    service.deliver("pull_request", &change.opened()).await;
    let view = service.until("/pulls/1", |view| !view["partial"].is_null()).await;
    assert_eq!((&view["state"], &view["comparison"]), (&json!("running"), &json!(null)));
    assert_eq!(view["partial"]["benchmarks"].as_array().unwrap().len(), 1);
    assert_has(service.page("/repos/acme/arrays/pulls/1").await, "×2.0 slower");

    fs::write(open, "").unwrap();
    let ended = service.ended(1).await;
    assert_eq!(ended["comparison"]["benchmarks"].as_array().unwrap().len(), 2);
    let mut row = ended["comparison"]["benchmarks"][0].clone();
    assert!(row.as_object_mut().unwrap().remove("profile").is_some());
    assert_eq!(row, view["partial"]["benchmarks"][0]);
    let time = &service.json("/jobs/1/samples").await["head"]["benchmarks"][0]["metrics"][0];
    assert_eq!((&time["samples"]["0"][0], &time["steady"]["0"][0]), (&json!(4e6), &json!(2e6)));
}

//! What a release stored opens whole, and work goes on from it.

use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{Process, Service};
use reqwest::Method;
use serde_json::{Value, json};

use super::losses::losses;
use super::upgraded::{self, FORK, SHARED_RUNNER_TOKEN, SLOWER, Upgraded, WAITING};
use super::{Recording, api, fields};
use crate::{PROGRAM, row, succeeded};

/// These read routes have no page.
const JSON_ONLY: &[&str] = &["/export", "/samples", "tokens", "/queue", "/calibrations"];

async fn assert_whole(recording: &Recording, service: &Service) {
    let mut lost = Vec::new();
    for (path, recorded) in fields(&recording.json("answers.json")) {
        let answer = service.page(path).await;
        let today = if recorded.is_string() { answer.into() } else { serde_json::from_str(&answer).unwrap() };
        lost.extend(losses(path, recorded, &today));
        if !JSON_ONLY.iter().any(|end| path.ends_with(end)) {
            service.page(path.trim_start_matches("/api/v1")).await;
        }
    }
    recording.assert_none(&lost);
}

#[tokio::test]
async fn its_data_directory_opens_whole() {
    for recording in Recording::all() {
        assert_whole(&recording, &Upgraded::from_data_directory(&recording).await.service).await;
    }
}

#[tokio::test]
async fn its_backup_restores_whole() {
    for recording in Recording::all() {
        assert_whole(&recording, &Upgraded::from_backup(&recording).await.service).await;
    }
}

#[tokio::test]
async fn its_export_imports_whole() {
    let runs = |export: &str| -> Value {
        let lines = export.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.filter(|line| line["photofinish_export"].is_null()).collect()
    };
    for recording in Recording::all() {
        let (service, repo) =
            (Service::start(PROGRAM, &["serve", "--no-runner"]).await, upgraded::repository(&recording));
        service.add(&repo, &[]);
        succeeded(
            service.command(&["import", &recording.path("export.jsonl"), "--repo", REPOSITORY]).output().unwrap(),
        );
        let today = succeeded(service.command(&["export", "--repo", REPOSITORY]).output().unwrap());
        recording.assert_none(&losses("export", &runs(&recording.text("export.jsonl")), &runs(&today)));
    }
}

#[tokio::test]
async fn its_waiting_job_is_measured_and_its_acknowledgement_lifts_the_same_regression() {
    for recording in Recording::all() {
        let upgraded = Upgraded::from_data_directory(&recording).await;
        let (service, repo) = (&upgraded.service, &upgraded.repo);
        let _runner = Process::spawn(service.command(&["runner"]).env("PHOTOFINISH_TOKEN", upgraded.token("runner")));
        let ended = async |number: u32| {
            let view = service.ended(number).await;
            recording.assert_none(&api::unreadable(
                &recording,
                "GET /api/v1/repos/{owner}/{name}/pulls/{number}",
                &view,
            ));
            view
        };
        let view = ended(WAITING).await;
        assert_eq!([&view["gate"], &row(&view["comparison"], "read")["display"]], ["regression", "×3.0 slower"]);

        let base = repo.git(&["rev-parse", "main"]);
        repo.git(&["checkout", "--quiet", "--force", "slower"]);
        for (read, gate, status) in [(201e6, "passed", "success"), (300e6, "regression", "failure")] {
            let before = repo.git(&["rev-parse", "HEAD"]);
            let head = repo.write("script.json", json!({"read": read, "write": 400e6}).to_string()).commit("Later");
            service.deliver("pull_request", &payloads::synchronize(SLOWER, &base, &before, &head)).await;
            assert_eq!(service.github.verdict(&head).await.state, status);
            let view = ended(SLOWER).await;
            assert_eq!([&view["gate"], &row(&view["comparison"], "read")["status"]], [gate, "regression"]);
        }

        assert_eq!(service.json(&format!("/pulls/{FORK}")).await["state"], "awaiting_approval");
        upgraded.approve_the_fork();
        assert_eq!(row(&ended(FORK).await["comparison"], "read")["status"], "improvement");
    }
}

#[tokio::test]
async fn its_tokens_work_and_an_upload_goes_on_from_its_history() {
    for recording in Recording::all() {
        let upgraded = Upgraded::from_data_directory(&recording).await;
        for (token, status) in
            [(SHARED_RUNNER_TOKEN, 200), (upgraded.token("runner"), 200), (upgraded.token("revoked runner"), 401)]
        {
            assert_eq!(upgraded.status(Method::GET, "/api/v1/queue", token, &Value::Null).await, status);
        }

        let (service, api) = (&upgraded.service, format!("/api/v1/repos/{REPOSITORY}"));
        upgraded.repo.git(&["checkout", "--quiet", "--force", "main"]);
        let metric = json!({"name": "time", "unit": "ns", "better": "lower", "value": 150.2});
        let upload = json!({
            "commit": upgraded.repo.commit("Later"), "branch": "main", "suite": "ci", "testbed": "Linux-X64",
            "results": {"benchmarks": [{"name": "parse", "status": "ok", "metrics": [metric]}]},
        });
        for (token, status) in [("revoked upload", 401), ("upload", 201)] {
            let answered =
                upgraded.status(Method::POST, &format!("{api}/uploads"), upgraded.token(token), &upload).await;
            assert_eq!(answered, status);
        }
        upgraded.settle().await;

        let answers = recording.json("answers.json");
        let recorded = |path: &str| &answers[format!("{api}{path}")];
        let points = |history: &Value| history["lines"][0]["points"].as_array().unwrap().len();
        let history = "/benchmark?name=parse&range=all";
        assert_eq!(points(&service.json(history).await), points(recorded(history)) + 1);
        for path in ["/steps?decision=confirmed", "/steps?decision=dismissed"] {
            recording.assert_none(&losses(path, recorded(path), &service.json(path).await));
        }
    }
}

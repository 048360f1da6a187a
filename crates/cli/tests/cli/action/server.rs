//! The Action with a server, which gets its pairs or its files.

use photofinish_testkit::Service;
use photofinish_testkit::payloads::REPOSITORY;
use serde_json::{Value, json};

use super::Workflow;
use crate::{PROGRAM, assert_has, row, succeeded, text};

/// A service with no runner, and the inputs that reach it.
async fn serve(workflow: &Workflow) -> (Service, Value) {
    let service = Service::start(PROGRAM, &["serve", "--no-runner"]).await;
    service.add(&workflow.repo, &[]);
    let token = succeeded(service.command(&["token", "create", REPOSITORY]).output().unwrap());
    let inputs = json!({"url": service.url, "token": token.trim()});
    (service, inputs)
}

#[tokio::test]
async fn pushes_feed_the_trends_and_a_pull_request_gets_its_page() {
    let workflow = Workflow::new();
    workflow.repo.scripted_config("").script(json!({"read": 1000})).commit("Base");
    let (mut service, inputs) = serve(&workflow).await;
    for nanoseconds in [1000, 500] {
        workflow.repo.script(json!({"read": nanoseconds}));
        workflow.job(&workflow.push(), inputs.clone()).assert_ends(0, "passed");
    }
    let points = |history: &Value| history["lines"][0]["points"].as_array().cloned().unwrap_or_default();
    service.until("/trends", |trends| trends["updating"] == false).await;
    let history = service.until("/benchmark?name=read", |history| points(history).len() >= 3).await;
    let values: Vec<Value> = points(&history).iter().map(|point| point["raw"].clone()).collect();
    assert_eq!(values, [1000.0, 1000.0, 500.0], "{history:#}");

    workflow.repo.branch("topic").script(json!({"read": 1000}));
    let event = workflow.pull_request("maintainer").await;
    let job = workflow.job(&event, inputs.clone());
    job.assert_ends(1, "regression");
    assert_has(&job.summary, &format!("/repos/{REPOSITORY}/pulls/1>)"));
    let (here, there) = (job.comparison(), service.ended(1).await["comparison"].clone());
    for field in ["status", "speedup", "interval", "method", "pairs", "profile"] {
        assert_eq!(row(&here, "read")[field], row(&there, "read")[field], "{field}");
    }
    assert_eq!([&row(&there, "read")["method"], &row(&there, "read")["testbed"]].map(text), ["lockstep", "Linux-X64"]);

    // An upload token must not get code run on the server's runners.
    let view = service.json("/pulls/1").await;
    let retry = service.post(&format!("/jobs/{}/retry", view["jobs"][0]["id"]), json!({})).await;
    let profile = json!({"suite": "scripted", "name": "read"});
    let profile = service.post(&format!("/comparisons/{}/profile", view["id"]), profile).await;
    assert_eq!([retry.status(), profile.status()], [409, 409]);

    service.process.terminate();
    service.process.exit().await;
    workflow.repo.script(json!({"read": 500}));
    let job = workflow.job(&workflow.pull_request("maintainer").await, inputs);
    job.assert_ends(0, "passed");
    assert_has(job.commands.concat(), "::warning title=Photofinish::The server has not stored the results");
}

#[tokio::test]
async fn an_upload_never_replaces_the_verdict_that_the_servers_runners_owe() {
    let workflow = Workflow::new();
    workflow.repo.scripted_config("").script(json!({"read": 1000})).commit("Base");
    let (service, inputs) = serve(&workflow).await;
    workflow.repo.branch("topic");
    let event = workflow.pull_request("maintainer").await;
    service.deliver("pull_request", &event.payload).await;
    service.until("/pulls/1", |view| view["jobs"][0].is_object()).await;
    assert_has(workflow.job(&event, inputs).log, "measures it with its own runners");
    assert_eq!(service.json("/pulls/1").await["state"], "queued");
}

#[tokio::test]
async fn with_files_it_uploads_them_as_it_always_has() {
    let workflow = Workflow::new();
    workflow.repo.write("results.json", json!([{"name": "a", "unit": "ms", "value": 1}]).to_string()).commit("Base");
    let (service, mut inputs) = serve(&workflow).await;
    inputs["files"] = "res*.json".into();
    let job = workflow.job(&workflow.push(), inputs);
    assert_eq!(job.code, 0, "{}", job.log);
    let run = &service.json("/export").await["runs"][0];
    assert_eq!([&run["branch"], &run["suite"]].map(text), ["main", "default"]);
    assert_has(text(&run["key"]), "Benchmarks / a / ");
}

//! The history of the default branch, from uploads.

use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{Repo, Service};
use serde_json::{Value, json};

use crate::{PROGRAM, assert_has, text};

pub async fn upload(service: &Service, commit: &str, testbed: &str, times: &[(&str, f64)]) {
    let benchmark = |(name, time): &(&str, f64)| json!({"name": name, "status": "ok", "metrics": [{"name": "time", "unit": "ns", "better": "lower", "value": time}]});
    let results = json!({"benchmarks": times.iter().map(benchmark).collect::<Value>()});
    let body = json!({"commit": commit, "branch": "main", "testbed": testbed, "results": results});
    service.post("/uploads", body).await.error_for_status().unwrap();
}

pub async fn indexed(service: &Service) -> Value {
    service.until("/trends", |trends| trends["updating"] == false).await
}

fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|entry| text(&entry[key])).collect()
}

async fn start(commits: usize) -> (Repo, Service, Vec<String>) {
    let repo = Repo::default();
    let commits = (0..commits).map(|number| repo.commit(&format!("Commit {number}"))).collect();
    let service = Service::start(PROGRAM, &["serve", "--no-runner"]).await;
    service.add(&repo, &[]);
    (repo, service, commits)
}

#[tokio::test]
async fn points_follow_the_first_parents_and_a_rewritten_history() {
    let (repo, service, mut line) = start(2).await;
    let aside = repo.branch("topic").commit("Aside");
    repo.switch("main").git(&["merge", "--quiet", "--no-ff", "--no-edit", "topic"]);
    line.push(repo.git(&["rev-parse", "HEAD"]));
    repo.git(&["tag", "--annotate", "--message", "One", "v1", &line[1]]);
    for commit in [&line[2], &aside, &line[0], &line[1]] {
        upload(&service, commit, "box", &[("read", 100.0)]).await;
    }
    assert_eq!(column(&indexed(&service).await["benchmarks"][0]["recent"], "commit"), line);
    assert_eq!(service.json("/benchmark?name=read").await["tags"], json!([{"name": "v1", "position": 1}]));

    repo.git(&["reset", "--quiet", "--hard", &line[0]]);
    let rewritten = repo.commit("Rewritten");
    service.deliver("push", &payloads::push("main", &line[2], &rewritten)).await;
    upload(&service, &rewritten, "box", &[("read", 90.0)]).await;
    indexed(&service).await;
    let history = service.json("/benchmark?name=read").await;
    assert_eq!(column(&history["lines"][0]["points"], "commit"), [&line[0], &rewritten]);
    assert_eq!(history["tags"], json!([]));
}

#[tokio::test]
async fn a_step_is_listed_and_a_decision_on_it_outlives_new_results() {
    let (_repo, service, commits) = start(31).await;
    let times = |number: usize| {
        let wobble = (number * 7 % 5) as f64 / 10.0;
        let stepped = if number < 12 { 100.0 } else { 125.0 };
        [("calm", 100.0 + wobble), ("creeping", 100.0 + number as f64 / 2.0 + wobble), ("stepped", stepped + wobble)]
    };
    for (number, commit) in commits.iter().enumerate().take(30) {
        upload(&service, commit, "box", &times(number)).await;
    }
    assert_eq!(column(&indexed(&service).await["benchmarks"], "name"), ["stepped", "creeping", "calm"]);
    let list = service.json("/steps").await;
    assert_eq!(
        (column(&list["steps"], "commit"), column(&list["drifts"], "name")),
        (vec![&*commits[12]], vec!["creeping"])
    );
    let step = &list["steps"][0];
    assert_eq!((&step["change"]["display"], &step["subject"]), (&json!("−20%"), &json!("Commit 12")));
    assert_eq!(service.json(&format!("/{}", text(&step["comparison"]))).await["gate"], "regression");

    let path = format!("/steps/{}", step["id"]);
    let stranger = service.request(reqwest::Method::POST, &format!("/api/v1/repos/{REPOSITORY}{path}"));
    assert_eq!(stranger.json(&json!({"decision": "dismissed"})).send().await.unwrap().status(), 401);
    assert_eq!(service.post(&path, json!({"decision": "dismissed"})).await.status(), 204);
    upload(&service, &commits[30], "box", &times(30)).await;
    indexed(&service).await;
    assert_eq!(service.json("/steps").await["steps"], json!([]));
    assert_eq!(service.json("/steps?decision=dismissed").await["steps"][0]["id"], step["id"]);

    for (name, standing) in [("calm", "archived"), ("creeping", "ignored")] {
        service.post("/benchmark", json!({"suite": "default", "name": name, "standing": standing})).await;
    }
    assert_eq!(column(&service.json("/trends").await["benchmarks"], "name"), ["stepped", "creeping"]);
    assert_eq!(column(&service.json("/trends?archived=true").await["benchmarks"], "name"), ["calm"]);
    assert_eq!(service.json("/steps").await["drifts"], json!([]));
}

#[tokio::test]
async fn a_long_history_is_thinned_without_losing_a_spike_or_a_step() {
    let (_repo, service, _) = start(1).await;
    let commit = |number: i64| format!("{number:07}{}", "a".repeat(33));
    let run = |number: i64| {
        let value = if number == 701 {
            900.0
        } else {
            100.0 + (number * 7 % 5) as f64 + if (1003..1500).contains(&number) { 50.0 } else { 0.0 }
        };
        let metric =
            json!({"name": "time", "unit": "ns", "better": "lower", "gated": true, "samples": {}, "stated": value});
        json!({"commit": commit(number), "suite": "s", "testbed": {"cpu": "box", "cores": 0}, "key": "k",
               "measured_at": chrono::DateTime::from_timestamp(1_700_000_000 + number * 3600, 0),
               "run": {"packages": {}, "benchmarks": [{"name": "read", "outcome": {"status": "ok"}, "metrics": [metric]}]}})
    };
    // The second part is analysed without reading all of the first again.
    for part in [0..1490, 1490..1500] {
        service.post("/import", json!({"runs": part.map(run).collect::<Value>()})).await.error_for_status().unwrap();
        indexed(&service).await;
    }
    assert_eq!(column(&service.json("/steps").await["steps"], "commit"), [commit(1003)]);
    let page = service.page(&format!("/repos/{REPOSITORY}/benchmark?name=read&range=all")).await;
    assert!(page.matches("<circle").count() < 520);
    for part in ["<title>0000701 ", "<title>0001002 ", "<title>0001003 ", "1500 commits, in the order of measuring"] {
        assert_has(&page, part);
    }
    assert_eq!(
        service.json("/benchmark?name=read&range=month").await["lines"][0]["points"].as_array().unwrap().len(),
        745
    );

    // The step is now before all that is analysed again, and a repair must still reach it.
    service
        .post("/import", json!({"runs": (1500..1510).map(run).collect::<Value>()}))
        .await
        .error_for_status()
        .unwrap();
    indexed(&service).await;
    assert_eq!(service.json("/steps").await["steps"][1]["recovered_at"], commit(1500));
}

#[tokio::test]
async fn testbeds_are_overlaid_and_a_comparison_across_them_says_so() {
    let (_repo, service, commits) = start(2).await;
    upload(&service, &commits[0], "old box", &[("read", 100.0)]).await;
    upload(&service, &commits[1], "new box", &[("read", 50.0)]).await;
    indexed(&service).await;
    let history = service.json("/benchmark?name=read&testbed=old+box&overlay=true").await;
    assert_eq!(column(&history["lines"], "testbed"), ["old box", "new box"]);
    let comparison = service.json(&format!("/compare/{}...main", commits[0])).await;
    assert_has(text(&comparison["suites"][0]["remarks"][0]), "base ran on old box, and head on new box");
}

#[tokio::test]
async fn what_is_unknown_gets_a_404_that_says_what_to_do() {
    let (_repo, service, commits) = start(2).await;
    upload(&service, &commits[0], "box", &[("read", 100.0)]).await;
    indexed(&service).await;
    for (path, advice) in [
        ("/repos/acme/nothing/trends".to_owned(), "`photofinish repo add` adds one"),
        (format!("/repos/{REPOSITORY}/benchmark?name=write"), "The Trends page lists those that do"),
        (format!("/repos/{REPOSITORY}/runs/999"), "There is no run 999"),
        (format!("/repos/{REPOSITORY}/compare/main...v9"), "No commit, branch or tag is known as “v9”"),
        (format!("/repos/{REPOSITORY}/compare/{}...main", commits[0]), "has not been measured"),
    ] {
        let response = service.get(&path).await;
        assert_eq!(response.status(), 404, "{path}");
        assert_has(response.text().await.unwrap(), advice);
    }
}

#[tokio::test]
async fn every_route_that_is_described_exists_and_its_schemas_resolve() {
    let (_repo, service, _) = start(1).await;
    let written = service.page("/api/v1/openapi.json").await;
    let description: Value = serde_json::from_str(&written).unwrap();
    for reference in written.split("\"$ref\":\"#").skip(1) {
        assert!(description.pointer(reference.split('"').next().unwrap()).is_some(), "{reference:.60}");
    }
    let paths = description["paths"].as_object().unwrap();
    assert!(paths["/api/v1/repos/{owner}/{name}/compare/{range}"]["get"].is_object() && paths.len() > 25);
    for (path, operations) in paths {
        let path = path.replace("{owner}/{name}", REPOSITORY).replace(['{', '}'], "");
        for method in operations.as_object().unwrap().keys() {
            let response = service.request(method.to_uppercase().parse().unwrap(), &path).send().await.unwrap();
            assert_ne!(response.status(), 405, "{method} {path}");
            assert!(!response.text().await.unwrap().contains("There is no such page"), "{method} {path}");
        }
    }
}

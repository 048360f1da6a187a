//! The limit on a comparison, and the capacity that is kept for deliveries.

use std::process::Command;

use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{Process, Repo, Service, eventually};
use reqwest::Method;
use serde_json::json;

use super::upload;
use crate::{PROGRAM, assert_has};

#[tokio::test]
async fn an_upload_past_the_limit_of_a_comparison_is_refused_and_the_one_that_it_would_replace_stays() {
    let (repo, service) = (Repo::default(), Service::start(PROGRAM, &["serve", "--no-runner"]).await);
    let commit = repo.commit("Start");
    service.add(&repo, &[]);
    let send = async |key: &str, count| {
        let times = (0..count).map(|number| (format!("{key} {number}"), 1.0));
        upload(&service, json!({"commit": commit, "key": key, "suite": key}), times).await
    };
    assert_eq!(send("full", 998).await.status(), 201);
    // A run's size is told from the number of its last part, so this one now counts as 499,998.
    service.sql("update run_benchmarks set part = 499");
    assert_eq!(send("last", 2).await.status(), 201);
    let refusal = send("last", 3).await;
    assert_eq!(refusal.status(), 400);
    assert_has(
        refusal.text().await.unwrap(),
        "500001 benchmarks for this commit, and the limit for a comparison is 500000",
    );
    assert_eq!(service.sql("select benchmark_count(id) from runs where suite = 'last'"), "2");
}

#[tokio::test]
async fn a_large_body_that_cannot_be_read_is_refused_with_the_place_of_the_fault() {
    let (repo, service) = (Repo::default(), Service::start(PROGRAM, &["serve", "--no-runner"]).await);
    let commit = repo.commit("Start");
    service.add(&repo, &[]);
    let first = json!({"name": "a", "status": "skipped", "reason": "x".repeat(3 << 20)});
    for (second, status, words) in [
        (json!({"name": "b", "status": "fine"}), 422, "results.benchmarks[1].status"),
        (json!({"name": "a", "status": "ok"}), 400, "two benchmarks are named"),
    ] {
        let answer =
            service.post("/uploads", json!({"commit": commit, "results": {"benchmarks": [first, second]}})).await;
        assert_eq!(answer.status(), status);
        assert_has(answer.text().await.unwrap(), words);
    }
}

#[tokio::test]
async fn deliveries_and_health_checks_are_answered_while_pages_hold_every_other_connection() {
    let (repo, service) = (Repo::default(), Service::start(PROGRAM, &["serve", "--no-runner"]).await);
    let commit = repo.commit("Start");
    service.add(&repo, &["--public"]);
    let mut psql = Command::new("psql");
    psql.args([
        "-X",
        "--username=photofinish",
        "postgres",
        "--command",
        "begin; lock testbeds; select pg_sleep(600)",
        "--host",
    ]);
    let _holder = Process::spawn(psql.arg(service.data_dir().join("postgres")));
    let count = |test: &str| service.sql(&format!("select count(*) from pg_stat_activity where {test}"));
    eventually("the lock", async || (count("wait_event = 'PgSleep'") == "1").then_some(())).await;
    for _ in 0..10 {
        tokio::spawn(service.request(Method::GET, &format!("/api/v1/repos/{REPOSITORY}/export")).send());
    }
    eventually("ten waiting connections", async || (count("wait_event_type = 'Lock'") == "10").then_some(())).await;

    // An installation's event does not go through the inbox.
    assert_eq!(service.deliver("installation", &json!({"action": "created"})).await, "stored");
    assert_eq!(service.deliver("pull_request", &payloads::pull_request("opened", 1, &commit, &commit)).await, "stored");
    assert_eq!(service.sql("select count(*) from pull_requests"), "1");
    assert_eq!(service.get("/readyz").await.status(), 200);
    service.sql("select pg_terminate_backend(pid) from pg_stat_activity where wait_event = 'PgSleep'");
}

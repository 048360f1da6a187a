//! The service's bisections: when they start, when they wait, and what they leave alone.

use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{SHORT_LEASE, Service, eventually};
use reqwest::Method;
use serde_json::{Value, json};

use super::{column, commit_each};
use crate::history::trends::{indexed, upload};
use crate::project::{Project, at_rest, hurry};
use crate::{assert_has, succeeded, text};

fn slower_from(first: u32) -> impl Fn(u32) -> Option<Value> {
    move |number| Some(json!({"read": if number < first { 100 } else { 200 }, "write": 100}))
}

async fn ended(service: &Service, id: u32) -> Value {
    service.until("/bisections", |list| list["bisections"].as_array().unwrap().iter().any(|one| one["id"] == id)).await;
    service.until(&format!("/bisections/{id}"), |one| one["state"] != "queued" && one["state"] != "running").await
}

#[tokio::test]
async fn a_step_in_uploaded_results_is_bisected_with_the_configs_suite_after_all_other_work() {
    let Project { repo, service } = Project::new(&["--no-runner"]).await;
    let commits = commit_each(&repo, 0..=24, slower_from(11));
    // Only the newest commit has a config.
    let tip = repo.scripted_config("").commit("Add the suite");
    for (number, commit) in commits.iter().enumerate().step_by(2) {
        upload(&service, commit, "box", &[("read", if number < 11 { 50.0 } else { 90.0 })]).await;
    }
    service.until("/runs", |list| list["queue_length"] == 1).await;
    let head = repo.branch("topic").commit("Later");
    service.deliver("pull_request", &payloads::pull_request("opened", 1, &tip, &head)).await;
    service.post("/measure", json!({"base": commits[0], "head": tip})).await.error_for_status().unwrap();
    let queue = service.until("/runs", |list| list["queue_length"] == 3).await["queue"].take();
    assert_eq!(queue[2]["comparison_id"], service.json("/bisections/1").await["comparisons"][0]["id"]);

    let _runner = service.runner(&[]);
    assert_eq!(column(&ended(&service, 1).await["culprits"], "sha"), [&commits[11]]);
    let steps = service.json("/steps").await["steps"].take();
    let step = steps.as_array().unwrap().iter().find(|step| step["testbed"] == "box").unwrap();
    assert_eq!([&step["commit"], &step["bisection"]["culprits"][0]["sha"]], [&commits[12], &commits[11]]);
}

#[tokio::test]
async fn a_bisection_waits_when_the_budget_is_used_up_until_a_day_has_passed_or_someone_asks() {
    let Project { repo, service } = Project::with(&[], &[("PHOTOFINISH_BISECT_BUDGET", "1ms")]).await;
    let commits = commit_each(repo.scripted_config(""), 0..=8, slower_from(6));
    service.deliver("push", &payloads::push("main", &commits[0], &commits[8])).await;
    service.until("/bisections", |list| list["bisections"][0].is_object()).await;
    let waits_after = async |count: usize| {
        let waits = |one: &Value| one["message"].is_string() && one["comparisons"].as_array().unwrap().len() == count;
        assert_has(text(&service.until("/bisections/1", waits).await["message"]), "daily budget");
    };
    waits_after(1).await;
    service.sql(
        "update jobs set started_at = started_at - interval '1 day', finished_at = finished_at - interval '1 day'",
    );
    at_rest(&service).await;
    hurry(&service);
    waits_after(2).await;

    let path = format!("/steps/{}/bisect", service.json("/steps").await["steps"][0]["id"]);
    let stranger = service.request(Method::POST, &format!("/api/v1/repos/{REPOSITORY}{path}"));
    assert_eq!(stranger.send().await.unwrap().status(), 401);
    let started: Value = service.post(&path, json!({})).await.json().await.unwrap();
    assert_eq!(started["bisection_ids"], json!([1]));
    assert_eq!(column(&ended(&service, 1).await["culprits"], "sha"), [&commits[6]]);

    // Its comparisons measure `read` alone, and must not stand for their commits anywhere else.
    let whole = service.json(&format!("/compare/{}...{}", commits[0], commits[8])).await;
    assert_eq!(column(&whole["benchmarks"], "name"), ["read", "write"]);
    let trends = indexed(&service).await;
    assert_eq!(column(&trends["benchmarks"][0]["recent"], "commit"), [&commits[0], &commits[8]]);
}

#[tokio::test]
async fn a_pull_requests_own_commits_are_bisected_on_request_and_a_forks_are_not() {
    let project = Project::new(&[]).await;
    let Project { repo, service } = &project;
    commit_each(repo.scripted_config(""), 0..=0, slower_from(1));
    let commits = commit_each(repo.branch("topic"), 1..=4, slower_from(2));
    service.deliver("pull_request", &project.opened(1, "main")).await;
    let path = format!("/comparisons/{}/bisect", service.ended(1).await["id"]);
    assert_eq!(service.post(&path, json!({})).await.status(), 202);
    let bisection = ended(service, 1).await;
    assert_eq!((column(&bisection["culprits"], "sha"), &bisection["pull_request"]), (vec![&*commits[1]], &json!(1)));
    at_rest(service).await;
    assert_eq!(service.json("/pulls/1").await["bisections"][0]["message"], "1 culprit");
    assert_eq!((&service.json("/notices").await["notices"], service.github.states(&commits[1]).len()), (&json!([]), 0));

    assert_eq!(service.post(&path, json!({})).await.status(), 202);
    assert_eq!(service.post("/bisections/2/cancel", json!({})).await.status(), 204);
    eventually("all work to end", async || (!hurry(service)).then_some(())).await;
    let cancelled = service.json("/bisections/2").await;
    assert!(cancelled["state"] == "cancelled" && cancelled["comparisons"][1].is_null(), "{cancelled}");

    // A fork's commits are on none of the repository's branches.
    repo.switch("main").git(&["branch", "--move", "topic", "kept"]);
    repo.git(&["update-ref", "refs/pull/1/head", &commits[3]]);
    repo.git(&["branch", "--delete", "--force", "kept"]);
    assert_has(service.post(&path, json!({})).await.text().await.unwrap(), "may be a fork's code");
}

#[tokio::test]
async fn a_long_chain_is_tied_to_the_last_tag_once() {
    let Project { repo, service } = Project::new(&[]).await;
    let commits = commit_each(repo.scripted_config(""), 0..=23, |_| Some(json!({"read": 100})));
    repo.git(&["tag", "v1", &commits[3]]);
    succeeded(service.command(&["backfill", "--repo", REPOSITORY, "--last", "22"]).output().unwrap());
    // The tagged commit is measured last, when the chain is long enough without it.
    let postpone = format!(
        "update jobs set priority = priority + 1 where comparison_id in (select id from comparisons where head_sha = '{}') returning id",
        commits[3]
    );
    eventually("its job", async || (!service.sql(&postpone).is_empty()).then_some(())).await;
    eventually("all work to end", async || (!hurry(&service)).then_some(())).await;
    let runs = service.json("/runs").await["runs"].take();
    let tied = runs.as_array().unwrap().iter().filter(|run| run["trigger"] == "request");
    let mut tied: Vec<&str> = tied.map(|run| text(&run["commit"]["sha"])).collect();
    tied.sort_by_key(|commit| commits.iter().position(|other| other == commit));
    assert_eq!(tied, [&commits[3], &commits[23]]);
}

#[tokio::test]
async fn a_comparison_whose_job_is_lost_is_made_again_until_the_third_loss() {
    let Project { repo, service } = Project::with(&["--no-runner"], &[SHORT_LEASE]).await;
    let commits = commit_each(repo.scripted_config(""), 0..=2, slower_from(1));
    service.post("/measure", json!({"base": commits[0], "head": commits[2]})).await.error_for_status().unwrap();
    service.runner(&["--once"]).exit().await;
    let lose = async |jobs: usize| {
        // As if a third runner had gone silent on it.
        let lose_one = "update jobs set state = 'running', attempt = 3, lost_leases = 2, lease_expires_at = now()
                        where state = 'queued' returning id";
        for _ in 0..jobs {
            eventually("a job to lose", async || (!service.sql(lose_one).is_empty()).then_some(())).await;
        }
    };
    assert_eq!(service.post("/comparisons/1/bisect", json!({})).await.status(), 202);
    lose(3).await;
    let failed = ended(&service, 1).await;
    assert_eq!((text(&failed["state"]), column(&failed["comparisons"], "head")), ("failed", vec![&*commits[2]; 3]));

    assert_eq!(service.post("/comparisons/1/bisect", json!({})).await.status(), 202);
    lose(2).await;
    let runner = service.runner(&[]);
    assert_eq!(column(&ended(&service, 2).await["culprits"], "sha"), [&commits[1]]);

    // A job that somebody cancels is not lost.
    drop(runner);
    assert_eq!(service.post("/comparisons/1/bisect", json!({})).await.status(), 202);
    let start_one = "update jobs set state = 'running', attempt = 1, lease_expires_at = now() + '1 hour'
                     where state = 'queued' returning id";
    let job = eventually("a job", async || Some(service.sql(start_one)).filter(|id| !id.is_empty())).await;
    service.post(&format!("/jobs/{job}/cancel"), json!({})).await.error_for_status().unwrap();
    assert_eq!(column(&ended(&service, 3).await["comparisons"], "head").len(), 1);
}

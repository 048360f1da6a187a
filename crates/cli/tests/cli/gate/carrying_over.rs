//! What an acknowledgement says about later commits.

use photofinish_testkit::{Repo, eventually};
use serde_json::json;

use crate::project::Project;

async fn acknowledge(project: &Project, head: &str) {
    project.service.post("/pulls/1/acknowledge", json!({"reason": "Seen"})).await.error_for_status().unwrap();
    eventually("green", async || project.service.github.states(head).pop().filter(|state| state == "success")).await;
}

/// Returns the status that follows.
async fn cancel_the_last_job(project: &Project, head: String, jobs: usize) -> String {
    let is_left = |view: &serde_json::Value| {
        view["jobs"][jobs - 1].is_object() && (0..jobs - 1).all(|job| view["jobs"][job]["state"] == "done")
    };
    let view = project.service.until("/pulls/1", |view| view["head"]["sha"] == head && is_left(view)).await;
    let path = format!("/jobs/{}/cancel", view["jobs"][jobs - 1]["id"]);
    project.service.post(&path, json!({})).await.error_for_status().unwrap();
    project.state(&head).await
}

#[tokio::test]
async fn an_acknowledged_regression_carries_over_and_the_cancelled_job_beside_it_does_not() {
    let project = Project::new(&[]).await;
    let stuck = Repo::scripted_suite("stuck", "needs = ['absent']");
    project.repo.scripted_config(&stuck).script(json!({"a": 100})).commit("Base");
    project.repo.script(json!({"a": 300}));
    let first = project.open(1, "main").await;
    assert_eq!(cancel_the_last_job(&project, first.clone(), 2).await, "failure");
    acknowledge(&project, &first).await;

    let second = project.push(1).await;
    assert_eq!(cancel_the_last_job(&project, second.clone(), 2).await, "error");
    acknowledge(&project, &second).await;
}

#[tokio::test]
async fn an_acknowledged_wait_for_a_runner_does_not_carry_over() {
    let project = Project::new(&["--no-runner"]).await;
    project.repo.scripted_config("runner_wait = '1s'").script(json!({"a": 100})).commit("Base");
    let first = project.open(1, "main").await;
    assert_eq!(project.service.github.verdict(&first).await.state, "error");
    acknowledge(&project, &first).await;
    assert_eq!(project.verdicts(&[project.push(1).await]).await, ["error"]);
}

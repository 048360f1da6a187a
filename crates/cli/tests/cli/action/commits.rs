//! Which two commits the Action compares.

use photofinish_testkit::Repo;
use serde_json::json;

use super::pull_requests::with_benchmarks;
use super::{Event, Workflow};
use crate::{assert_has, text};

#[tokio::test]
async fn a_branch_as_base_means_the_merge_base_and_never_head_itself() {
    let (workflow, base) = with_benchmarks("", json!({"read": 1000}));
    workflow.repo.switch("main").script(json!({"read": 2000}));
    let push = workflow.push();
    workflow.job(&push, json!({"base": "main"})).assert_ends(1, "regression");
    workflow.job(&push, json!({"base": "HEAD", "args": "--head-setup true"})).assert_ends(0, "passed");

    workflow.repo.switch("topic");
    let job = workflow.job(&workflow.pull_request("maintainer").await, json!({"base": "main"}));
    assert_eq!(text(&job.comparison()["base"]["sha"]), base);
}

#[tokio::test]
async fn a_checkout_of_another_commit_than_the_events_is_refused() {
    let (workflow, _) = with_benchmarks("", json!({"read": 1000}));
    workflow.repo.script(json!({"read": 2000})).commit("Slow it down");
    workflow.repo.switch("main").commit("Work");
    let event = Event::new("workflow_dispatch", "refs/heads/main", json!({}));
    workflow.job(&event, json!({})).assert_ends(0, "passed");
    let job = workflow.job(&Event { checked_out: "topic".to_owned(), ..event }, json!({}));
    job.assert_ends(2, "not_measured");
    assert_has(job.summary, "is checked out, and the workflow runs for");
}

#[tokio::test]
async fn base_gets_its_own_commit_of_a_shallow_submodule() {
    let (workflow, library) = (Workflow::new(), Repo::default());
    library.script(json!({"read": 1000})).commit("First");
    workflow.repo.git(&["submodule", "--quiet", "add", &format!("file://{}", library.url()), "library"]);
    workflow.repo.scripted_config("setup = 'cp library/* .'").commit("Base");
    library.script(json!({"read": 2000})).commit("Slow it down");
    workflow.repo.git(&["submodule", "--quiet", "update", "--remote"]);
    workflow.job(&workflow.push(), json!({})).assert_ends(1, "regression");
}

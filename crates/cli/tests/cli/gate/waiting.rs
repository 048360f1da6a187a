//! The status while something that is required is still to come.

use std::fs;

use photofinish_testkit::{Repo, eventually, shared_directory};
use serde_json::json;

use crate::project::{Project, at_rest, hurry, timed};

async fn first_job_is(project: &Project, state: &str) {
    project.service.until("/pulls/1", |view| view["jobs"][0]["state"] == state).await;
}

#[track_caller]
fn assert_never_green(project: &Project, head: &str) {
    let states = project.service.github.states(head);
    assert!(!states.iter().any(|state| state == "success"), "{states:?}");
}

#[tokio::test]
async fn a_suite_that_has_passed_waits_for_a_required_upload() {
    let project = Project::new(&[]).await;
    let base = project.repo.scripted_config("[[upload]]\nsuite = 'x'").script(json!({"a": 100})).commit("Base");
    project.upload(&base, None, "x", timed([("read", 100)])).await;
    let head = project.open(1, "main").await;
    first_job_is(&project, "done").await;
    assert_eq!(project.state(&head).await, "pending");
    assert_never_green(&project, &head);

    project.upload(&head, Some((1, "main")), "x", timed([("read", 100)])).await;
    assert_eq!(project.verdicts(&[head]).await, ["success"]);
}

#[tokio::test]
async fn required_uploads_are_pending_until_the_last_has_come_or_one_has_regressed() {
    let project = Project::new(&["--no-runner"]).await;
    let config = "[[upload]]\nsuite = 'x'\n[[upload]]\nsuite = 'y'\n[[upload]]\nsuite = 'z'";
    let base = project.repo.write("photofinish.toml", config).commit("Base");
    for suite in ["x", "y"] {
        project.upload(&base, None, suite, timed([("read", 100)])).await;
    }
    let head = project.open(1, "main").await;
    let mut states = vec![project.state(&head).await];
    for (suite, time) in [("x", 100), ("y", 300)] {
        project.upload(&head, Some((1, "main")), suite, timed([("read", time)])).await;
        states.push(project.state(&head).await);
    }
    assert_eq!(states, ["pending", "pending", "failure"]);
}

#[tokio::test]
async fn an_upload_that_has_not_come_in_time_is_a_gap_until_it_comes() {
    let project = Project::new(&["--no-runner"]).await;
    let config = "[[upload]]\nsuite = 'x'\nwait = '2s'\n[[upload]]\nsuite = 'y'\nwait = '2s'";
    let base = project.repo.write("photofinish.toml", config).commit("Base");
    for suite in ["x", "y"] {
        project.upload(&base, None, suite, timed([("read", 100)])).await;
    }
    // One has a delivery and no upload, and the other an upload and no delivery.
    let heads = [project.open(1, "main").await, project.commit_aside()];
    project.upload(&heads[1], Some((2, "main")), "x", timed([("read", 100)])).await;
    assert_eq!(project.verdicts(&heads).await, ["error", "error"]);
    assert_eq!(project.service.json("/pulls/2").await["comparison"]["gate"], "not_measured");

    project.upload(&heads[0], Some((1, "main")), "x", timed([("read", 300)])).await;
    project.upload(&heads[1], Some((2, "main")), "y", timed([("read", 100)])).await;
    assert_eq!([project.state(&heads[0]).await, project.state(&heads[1]).await], ["failure", "success"]);
}

#[tokio::test]
async fn a_regression_is_a_failure_while_another_suite_still_waits_for_its_runner() {
    let project = Project::new(&[]).await;
    let stuck = Repo::scripted_suite("stuck", "needs = ['absent']");
    project.repo.scripted_config(&stuck).script(json!({"a": 100})).commit("Base");
    project.repo.script(json!({"a": 300}));
    let head = project.open(1, "main").await;
    first_job_is(&project, "done").await;
    assert_eq!(project.state(&head).await, "failure");
}

#[tokio::test]
async fn a_label_that_comes_while_git_is_unreachable_keeps_the_status_from_going_green() {
    let (notes, exposed) = shared_directory();
    let [begun, go_on, away] = ["begun", "go-on", "away"].map(|name| notes.path().join(name));
    let project = Project::with(&[], &[("PHOTOFINISH_EXPOSE", &exposed)]).await;
    let Project { repo, service } = &project;
    let held = format!("setup = 'touch {}; until test -e {}; do sleep 0.1; done'", begun.display(), go_on.display());
    let long = Repo::scripted_suite("long", "when.labels = ['long']\nsetup = 'cp long.json script.json'");
    repo.scripted_config(&format!("{held}\n{long}")).script(json!({"a": 100}));
    repo.write("long.json", r#"{"a": 100}"#).commit("Base");
    repo.write("long.json", r#"{"a": 300}"#);
    let head = project.open(1, "main").await;
    let mut labelled = project.opened(1, "main");
    (labelled["action"], labelled["pull_request"]["labels"]) = ("labeled".into(), json!([{"name": "long"}]));
    eventually("the first suite to begin", async || begun.exists().then_some(())).await;

    fs::rename(repo.path(), &away).unwrap();
    service.deliver("pull_request", &labelled).await;
    at_rest(service).await;
    fs::write(&go_on, "").unwrap();
    first_job_is(&project, "done").await;
    at_rest(service).await;
    fs::rename(&away, repo.path()).unwrap();

    hurry(service);
    service.until("/pulls/1", |view| view["jobs"][1]["state"] == "done").await;
    assert_eq!(project.state(&head).await, "failure");
    assert_never_green(&project, &head);
}

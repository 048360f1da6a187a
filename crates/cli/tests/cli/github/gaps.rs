//! A gap asks for action, and what is still to come keeps the check open.

use photofinish_testkit::Repo;
use serde_json::json;

use super::Story;
use crate::gate::cut_short;
use crate::project::{at_rest, timed};
use crate::text;

impl Story {
    /// The newest check's conclusion, or its status while it has none, once nothing is under way.
    pub(super) async fn outcome(&self, head: &str) -> String {
        at_rest(&self.service).await;
        let Some(check) = self.github().checks(head).pop() else { return "none".to_owned() };
        check["conclusion"].as_str().unwrap_or(text(&check["status"])).to_owned()
    }
}

#[tokio::test]
async fn an_undecided_row_asks_for_action_if_it_looks_twice_as_slow_or_the_tip_says_so() {
    let story = Story::new("", &[]).await;
    let (github, repo) = (story.github(), &story.repo);
    let config = |more: &str| format!("budget = '4s'\n{}", Repo::scripted_suite("scripted", more));
    repo.write("photofinish.toml", config("")).commit("Be brief");
    let [slower, alike] = [210.0, 100.0].map(|ns| story.commit(json!({"a": 100, "b": cut_short(ns)})));
    github.open(1, "maintainer", &slower).await;
    story.service.ended(1).await;
    repo.switch("main").write("photofinish.toml", config("[github]\nfail_on_inconclusive = true")).commit("Be strict");
    github.open(2, "maintainer", &alike).await;
    story.service.ended(2).await;
    assert_eq!([story.outcome(&slower).await, story.outcome(&alike).await], ["action_required"; 2]);
    github.command(1, "/photofinish ack It is noisy").await;
    assert_eq!(story.outcome(&slower).await, "success");
}

#[tokio::test]
async fn the_check_stays_open_for_a_required_upload_and_asks_for_action_after_the_wait() {
    let story = Story::new("[[upload]]\nsuite = 'x'", &[]).await;
    let (github, patient) = (story.github(), story.open(100).await);
    story.service.until("/pulls/1", |view| view["jobs"][0]["state"] == "done").await;
    let outcome = story.outcome(&patient).await;
    assert!(["queued", "in_progress"].contains(&outcome.as_str()), "{outcome}");

    let base = story.repo.switch("main").scripted_config("[[upload]]\nsuite = 'x'\nwait = '2s'").commit("Hurry");
    let head = story.commit(json!({"a": 100, "b": 100}));
    github.open(2, "maintainer", &head).await;
    assert_eq!(github.check(&head, "completed", "").await["conclusion"], "action_required");
    story.service.until("/pulls/2", |view| view["jobs"][0]["state"] == "done").await;
    let pull = json!({"number": 2, "base_branch": "main"});
    for mut body in [json!({"commit": base, "branch": "main"}), json!({"commit": head, "pull_request": pull})] {
        (body["suite"], body["results"]) = ("x".into(), json!({"benchmarks": timed([("read", 100)])}));
        story.service.post("/uploads", body).await.error_for_status().unwrap();
    }
    assert_eq!(story.outcome(&head).await, "success");
}

//! No code of a fork runs unless it is trusted, or that very commit is approved.

use serde_json::{Value, json};

use super::Story;
use crate::assert_has;

impl Story {
    async fn assert_waits(&self, number: u32, head: &str) -> Value {
        self.settle().await;
        let view = self.service.json(&format!("/pulls/{number}")).await;
        assert_eq!(
            [&view["state"], &view["jobs"], &view["head"]["sha"]],
            [&json!("awaiting_approval"), &json!([]), &json!(head)]
        );
        self.github().check(head, "action_required", "Awaiting approval").await
    }
}

#[tokio::test]
async fn a_strangers_commit_runs_once_it_is_approved_and_the_next_waits_again() {
    let story = Story::new("", &[]).await;
    let github = story.github();
    story.repo.scripted_config("[github]\nallow = ['stranger']");
    let first = story.commit(json!({"a": 50, "b": 100}));
    github.open(1, "stranger", &first).await;
    let old = story.assert_waits(1, &first).await;
    github.comment(1, &format!("/photofinish approve {first}")).await;
    github.press(&old, "stranger", "Approve").await;
    github.say(1, "reader", &format!("/photofinish approve {first}")).await;
    github.change(1, "maintainer", json!({"action": "labeled"}), |pull| pull["labels"] = json!([{"name": "ok"}])).await;
    github.command(1, "/photofinish run").await;
    assert_eq!(github.command(1, &format!("/photofinish approve {}", &first[..12])).await, "confused");
    let old = story.assert_waits(1, &first).await;

    // The push is not delivered before the approval is.
    github.world().is_holding = true;
    let second = story.commit(json!({"a": 25, "b": 100}));
    github.push(1, "stranger", &second).await;
    github.world().is_holding = false;
    assert_eq!(github.command(1, &format!("/photofinish approve {first}")).await, "confused");
    github.press(&old, "maintainer", "Approve").await;
    let check = story.assert_waits(1, &second).await;
    github.press(&check, "maintainer", "Approve").await;
    github.check(&second, "success", "×4.0").await;
    assert_has(github.comment(1, "×4.0").await, "--sandbox");

    let third = story.commit(json!({"a": 20, "b": 100}));
    github.push(1, "stranger", &third).await;
    story.assert_waits(1, &third).await;
    github.command(1, &format!("/photofinish approve {third}")).await;
    github.check(&third, "success", "×5.0").await;

    let orphan = story.commit(json!({"a": 10, "b": 100}));
    github
        .open_with(2, "stranger", &orphan, |pull| (pull["head"]["repo"], pull["user"]) = (Value::Null, Value::Null))
        .await;
    story.assert_waits(2, &orphan).await;
    let approve = |commit: &str| story.service.command(&["approve", "acme/arrays", "2", commit]).output().unwrap();
    assert_has(String::from_utf8_lossy(&approve(&third).stderr), "is not the head any more");
    assert!(approve(&orphan).status.success());
    github.check(&orphan, "success", "×10").await;
    assert_eq!(story.service.json("/pulls/2").await["approved_by"], "the administrator");
}

#[tokio::test]
async fn a_fork_runs_at_once_when_its_author_and_its_pusher_are_trusted() {
    let story = Story::new("[github]\nallow = ['Regular']", &[]).await;
    let github = story.github();
    github.world().rights.insert("colleague".to_owned(), "write");
    let commit = || story.commit(json!({"a": 50, "b": 100}));
    for (number, author) in [(1, "regular"), (2, "colleague")] {
        let head = commit();
        github.open(number, author, &head).await;
        github.check(&head, "success", "").await;
        assert_eq!(github.checks(&head).len(), 1);
    }
    let [by_a_stranger, for_a_stranger, later] = [(); 3].map(|()| commit());
    github.push(2, "stranger", &by_a_stranger).await;
    story.assert_waits(2, &by_a_stranger).await;
    github.open(3, "stranger", &commit()).await;
    github.push(3, "maintainer", &for_a_stranger).await;
    story.assert_waits(3, &for_a_stranger).await;

    let borrowed = commit();
    github.world().is_holding = true;
    github
        .open_with(4, "colleague", &borrowed, |pull| pull["head"]["repo"]["full_name"] = "stranger/arrays".into())
        .await;
    github.push(4, "stranger", &borrowed).await;
    github.world().is_holding = false;
    let (event, opened) = github.world().held.remove(0);
    github.deliver(&event, &opened).await;
    story.assert_waits(4, &borrowed).await;

    story.repo.switch("main").scripted_config("").commit("Trust nobody");
    github.push(1, "regular", &later).await;
    story.assert_waits(1, &later).await;
}

#[tokio::test]
async fn opening_a_pull_request_does_not_vouch_for_what_another_has_pushed() {
    let story = Story::new("[github]\nallow = ['friend']", &["--no-runner"]).await;
    let (github, head) = (story.github(), story.commit(json!({"a": 100, "b": 100})));
    github.world().is_holding = true;
    github.open(1, "friend", &head).await;
    github.push(1, "stranger", &head).await;
    let (event, opened) = github.world().held.remove(0);
    github.deliver(&event, &opened).await;
    github.check(&head, "action_required", "Awaiting approval").await;
}

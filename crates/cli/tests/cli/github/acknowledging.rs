//! Accepting a regression, a failure or a gap.

use photofinish_testkit::Repo;
use serde_json::json;

use super::{PULL, Story};
use crate::{assert_has, row};

#[tokio::test]
async fn an_acknowledgement_holds_until_that_benchmark_gets_worse_again() {
    let story = Story::new("", &[]).await;
    let github = story.github();
    let head = story.open(200).await;
    github.check(&head, "failure", "").await;
    github.say(1, "reader", "/photofinish ack I like it").await;
    assert_eq!(github.command(1, "/photofinish ack").await, "confused");
    github.comment(1, "needs a reason").await;
    github.check(&head, "failure", "").await;

    github.command(1, "/photofinish ack It checks bounds, @acme/team").await;
    github.check(&head, "success", "Acknowledged: ×2.0 slower").await;
    let comment = github.comment(1, "### Acknowledged").await;
    assert!(
        comment.contains("Acknowledged by maintainer")
            && !comment.contains("@acme")
            && !comment.contains("did nothing")
    );

    github.check(&story.push(json!({"a": 204, "b": 100})).await, "success", "Acknowledged").await;
    let view = story.service.json("/pulls/1").await;
    assert_eq!(row(&view["comparison"], "a")["acknowledged_by"], "maintainer");
    assert_eq!(view["acknowledgements"][0]["reason"], "It checks bounds, @acme/team");
    let old = github.check(&story.push(json!({"a": 200, "b": 150})).await, "failure", "2 regressions").await;
    let worse = story.push(json!({"a": 260, "b": 100})).await;
    let check = github.check(&worse, "failure", "×2.6 slower").await;

    // The button of a verdict that has been replaced, and a comment on it that comes late.
    github.press(&old, "maintainer", "Acknowledge").await;
    let written = chrono::Utc::now() - chrono::TimeDelta::minutes(1);
    let late =
        json!({"id": 1, "body": "/photofinish ack Fine", "user": {"login": "maintainer"}, "created_at": written});
    github
        .announce(
            "issue_comment",
            "maintainer",
            json!({"action": "created", "comment": late, "issue": {"number": 1, "pull_request": {}}}),
        )
        .await;
    github.comment(1, "The verdict is newer than the acknowledgement").await;
    story.settle().await;
    assert_eq!(story.service.json("/pulls/1").await["comparison"]["gate"], "regression");
    github.press(&check, "maintainer", "Acknowledge").await;
    github.check(&worse, "success", "Acknowledged").await;

    let elsewhere = story.commit(json!({"a": 200, "b": 100}));
    github.open(2, "maintainer", &elsewhere).await;
    github.check(&elsewhere, "failure", "").await;
}

#[tokio::test]
async fn trouble_of_ours_is_called_ours_and_can_be_acknowledged_on_the_page() {
    let story = Story::new(&Repo::scripted_suite("gpu", "needs = ['absent']\nrunner_wait = '1s'"), &[]).await;
    let head = story.open(100).await;
    let check = story.github().check(&head, "action_required", "no runner labelled absent came").await;
    assert_has(check["output"]["summary"].to_string(), "Photofinish could not measure this");

    let (mut maintainer, address) = (story.signed_in("maintainer").await, story.url(&format!("{PULL}/acknowledge")));
    assert_eq!(maintainer.post(&address, &[("reason", " ")]).await.status(), 400);
    assert_eq!(maintainer.post(&address, &[("reason", "Seen"), ("comparison_id", "99")]).await.status(), 409);
    let page = maintainer.post(&address, &[("reason", "The <b>box</b> is off")]).await.text().await.unwrap();
    assert!(page.contains("<b>maintainer</b> acknowledged") && !page.contains("<b>box"));
    story.github().check(&head, "success", "Acknowledged: gpu: no runner").await;
    story.github().check(&story.push(json!({"a": 300, "b": 100})).await, "failure", "").await;
}

#[tokio::test]
async fn the_config_can_make_an_inconclusive_row_fail_the_check() {
    let story = Story::new("[github]\nfail_on_inconclusive = true", &[]).await;
    let head = story.commit(json!({"a": {"ns": [50, 80, 100, 130, 200]}, "b": 100}));
    story.github().open(1, "maintainer", &head).await;
    story.github().check(&head, "action_required", "1 of 2 inconclusive").await;
    story.github().command(1, "/photofinish ack It is noisy").await;
    story.github().check(&head, "success", "Acknowledged").await;
}

#[tokio::test]
async fn a_check_that_waits_for_uploads_can_be_acknowledged_and_ends_with_its_head() {
    let story = Story::new("when = 'command'\n[[upload]]\nsuite = 'default'", &["--no-runner"]).await;
    let (github, old) = (story.github(), story.open(100).await);
    github.check(&old, "in_progress", "Waiting for uploads").await;
    let head = story.push(json!({"a": 100})).await;
    github.check(&old, "cancelled", "").await;
    github.check(&head, "in_progress", "Waiting for uploads").await;
    assert_eq!(github.command(1, "/photofinish ack CI skips the docs").await, "+1");
    github.check(&head, "success", "Acknowledged").await;
    assert_eq!(github.command(1, "/photofinish withdraw").await, "+1");
    story.settle().await;
    github.check(&head, "in_progress", "Waiting for uploads of default").await;
}

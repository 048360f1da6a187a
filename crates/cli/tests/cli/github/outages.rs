//! Nothing is lost, doubled or overwritten while GitHub or we are down.

use photofinish_testkit::{Fault, eventually};
use serde_json::json;

use super::Story;

#[tokio::test]
async fn both_kinds_of_limit_are_obeyed_and_a_lost_answer_makes_no_second_comment() {
    let story = Story::new("", &[]).await;
    let github = story.github();
    story.settle().await;
    github.world().faults.extend([
        ("POST /check-runs", Fault::Exhausted),
        ("POST /check-runs", Fault::LoseAnswer),
        ("POST /comments", Fault::Refuse(429)),
        ("POST /comments", Fault::Refuse(403)),
        ("POST /comments", Fault::LoseAnswer),
        ("PATCH /comments", Fault::Refuse(500)),
    ]);
    github.world().is_holding = true;
    let head = story.open(300).await;
    // Ours will be on the second page, behind one that imitates it.
    for _ in 0..120 {
        github.say(1, "stranger", "<!-- photofinish 0 -->").await;
    }
    github.world().is_holding = false;
    let (event, opened) = github.world().held.remove(0);
    github.deliver(&event, &opened).await;
    github.check(&head, "failure", "").await;
    github.comment(1, "×3.0 slower").await;
    story.settle().await;
    assert!(github.world().faults.is_empty());
    assert_eq!((github.checks(&head).len(), github.our_comments(1).len()), (1, 1));

    github.world().comments.clear();
    story.push(json!({"a": 50, "b": 100})).await;
    github.comment(1, "×2.0").await;
}

#[tokio::test]
async fn late_deliveries_never_bring_an_old_head_back() {
    let story = Story::new("", &[]).await;
    let github = story.github();
    let [first, second, last] = [300, 400, 50].map(|time| story.commit(json!({"a": time, "b": 100})));
    github.world().is_holding = true;
    github.open(1, "maintainer", &first).await;
    github.push(1, "maintainer", &second).await;
    github.push(1, "maintainer", &last).await;
    // All in one second, so that only GitHub can tell which is the newest.
    let time = github.world().pulls[&1]["updated_at"].clone();
    let held = github.world().held.clone();
    for index in [2, 0, 1, 0] {
        let (event, mut payload) = held[index].clone();
        payload["pull_request"]["updated_at"] = time.clone();
        github.deliver(&event, &payload).await;
        story.settle().await;
        assert_eq!(story.service.ended(1).await["head"]["sha"], last);
    }
    story.settle().await;
    assert!(github.our_comments(1)[0].contains("×2.0 · 1 improvement"));
    github.check(&last, "success", "").await;
}

#[tokio::test]
async fn what_happened_while_we_were_down_is_caught_up_with() {
    let mut story = Story::with("", &[], &[photofinish_testkit::SHORT_LEASE]).await;
    let head = story.open(300).await;
    story.github().open(2, "stranger", &story.commit(json!({}))).await;
    story.github().check(&head, "failure", "").await;
    story.settle().await;
    story.service.process.kill();

    let github = story.github();
    github.world().is_holding = true;
    github.say(1, "maintainer", "/photofinish ack Intended").await;
    github.change(2, "stranger", json!({"action": "closed"}), |pull| pull["state"] = "closed".into()).await;
    let [opened, forgotten] = [(); 2].map(|()| story.commit(json!({"a": 50, "b": 100})));
    github.open(3, "maintainer", &opened).await;
    github.open(4, "maintainer", &forgotten).await;
    github.world().pulls.get_mut(&4).unwrap()["updated_at"] = "2020-01-01T00:00:00Z".into();
    story.repo.switch("main").commit("Merge");
    story.service.restart(&["serve"]).await;

    story.github().check(&head, "success", "Acknowledged").await;
    story.github().check(&opened, "success", "").await;
    story.service.until("/pulls/2", |view| view["state"] == "cancelled").await;
    story.service.until("", |overview| overview["history"][0]["state"] == "done").await;
    assert!(story.github().checks(&forgotten).is_empty());
}

#[tokio::test]
async fn planning_and_jobs_wait_for_github_to_come_back() {
    let story = Story::new("", &["--no-runner"]).await;
    let github = story.github();
    let planned = story.open(50).await;
    github.check(&planned, "queued", "").await;
    github.world().is_down = true;
    let unplanned = story.commit(json!({"a": 25, "b": 100}));
    github.open(2, "maintainer", &unplanned).await;
    let _runner = story.service.runner(&[]);
    // Longer than a fetch is tried for, on the server and on a runner.
    let waited = "select exists (select from jobs where not_before > started_at)
                  and exists (select from tasks where kind = 'plan' and attempts >= 5 and leased_until is null)";
    eventually("both to wait", async || (story.service.sql(waited) == "t").then_some(())).await;
    github.world().is_down = false;
    story.service.sql("update tasks set run_at = now()");
    github.check(&planned, "success", "×2.0").await;
    github.check(&unplanned, "success", "×4.0").await;
}

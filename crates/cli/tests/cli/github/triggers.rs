//! When a suite runs.

use photofinish_testkit::{Repo, eventually};
use serde_json::{Value, json};

use super::Story;
use crate::{assert_has, text};

fn suites(view: &Value) -> Vec<&str> {
    view["jobs"].as_array().unwrap().iter().map(|job| text(&job["suite"])).collect()
}

#[tokio::test]
async fn suites_run_on_paths_labels_and_commands_and_not_on_drafts() {
    let others = [("long", "when.labels = ['Benchmark']"), ("rare", "when = 'command'")]
        .map(|(name, when)| Repo::scripted_suite(name, when));
    let story = Story::new(&format!("when.paths = ['*.json']\ndrafts = false\n{}", others.concat()), &[]).await;
    let github = story.github();
    let ended = async || {
        story.settle().await;
        story.service.ended(1).await
    };
    story.repo.branch("docs");
    let docs = story.repo.write("docs/a.json", "").commit("Explain");
    github.open(2, "stranger", &docs).await;
    let check = github.check(&docs, "neutral", "Nothing to run").await;
    assert_has(text(&check["output"]["summary"]), "long runs only with the label Benchmark, or on a command.");
    github
        .change(2, "maintainer", json!({"action": "labeled"}), |pull| pull["labels"] = json!([{"name": "benchmark"}]))
        .await;
    github.check(&docs, "action_required", "Awaiting approval").await;

    let head = story.commit(json!({"a": 300, "b": 100}));
    github.open_with(1, "maintainer", &head, |pull| pull["draft"] = true.into()).await;
    github.check(&head, "neutral", "Nothing to run").await;
    github.change(1, "maintainer", json!({"action": "ready_for_review"}), |pull| pull["draft"] = false.into()).await;
    github.check(&head, "failure", "1 regression").await;
    github
        .change(1, "maintainer", json!({"action": "labeled"}), |pull| pull["labels"] = json!([{"name": "benchmark"}]))
        .await;
    github.check(&head, "failure", "2 regressions").await;
    github.change(1, "maintainer", json!({"action": "unlabeled"}), |pull| pull["labels"] = json!([])).await;
    assert_eq!(ended().await["comparison"]["counts"]["regression"], 2);
    github.command(1, "/photofinish run rare").await;
    let check = github.check(&head, "failure", "3 regressions").await;
    assert_eq!(suites(&ended().await), ["scripted", "long", "rare"]);
    github.press(&check, "maintainer", "Run again").await;
    assert_eq!(suites(&ended().await), ["scripted", "long", "rare"], "the label is gone, but not its regression");

    story.repo.write(
        "photofinish.toml",
        format!("{}{}", Repo::scripted_suite("scripted", "when = 'command'"), others.concat()),
    );
    story.push(json!({"a": 100, "b": 100})).await;
    assert_eq!(suites(&ended().await), ["scripted"], "head cannot turn a suite off");
}

#[tokio::test]
async fn waiting_pushes_merge_into_the_newest_and_a_schedule_measures_what_is_new() {
    let story = Story::new(&Repo::scripted_suite("nightly", "when.schedule = '0 3 * * *'"), &["--no-runner"]).await;
    let push = async |time: u32| {
        let before = story.repo.git(&["rev-parse", "main"]);
        let after = story.repo.script(json!({"a": time})).commit("Merge");
        story
            .github()
            .announce("push", "maintainer", json!({"ref": "refs/heads/main", "before": before, "after": after}))
            .await;
        story.settle().await;
        after
    };
    let tip = [push(50).await, push(25).await, push(20).await][2].clone();
    let _runner = story.service.runner(&[]);
    let overview = story.service.until("", |overview| overview["history"][0]["state"] == "done").await;
    assert_eq!([1, 2].map(|place| text(&overview["history"][place]["state"])), ["cancelled"; 2]);
    let comparison = story.service.json(&format!("/compare/{}...{tip}", story.base)).await;
    assert_eq!((text(&comparison["display"]), comparison["suites"].as_array().unwrap().len()), ("×5.0", 1));

    let night = async || {
        story.settle().await;
        story.service.sql("update schedules set due_at = now()");
        let is_over =
            "select due_at > now() and not exists (select from comparisons where state = 'queued') from schedules";
        eventually("the night", async || (story.service.sql(is_over) == "t").then_some(())).await;
        story
            .service
            .sql("select string_agg(display, ' ' order by id) from comparisons where scheduled_suite = 'nightly'")
    };
    let first = night().await;
    assert_eq!(night().await, first);
    push(10).await;
    push(5).await;
    assert_eq!(night().await, format!("{first} ×4.0"));
    let newest = &story.service.json("/runs").await["runs"][0];
    assert_eq!([&newest["trigger"], &newest["suite"]], ["schedule", "nightly"]);
}

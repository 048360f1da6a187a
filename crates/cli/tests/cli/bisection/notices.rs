//! From a step to a notice, with nobody at hand.

use std::process::Command;

use photofinish_github::signature;
use photofinish_testkit::payloads::REPOSITORY;
use photofinish_testkit::{Fault, Receiver, eventually};
use serde_json::{Value, json};

use super::{SET_UP, column, commit_each};
use crate::github::Story;
use crate::history::trends::{indexed, upload};
use crate::project::{Project, at_rest, hurry};
use crate::{assert_has, succeeded, text};

async fn announce_push(story: &Story, before: &str) {
    let after = story.repo.git(&["rev-parse", "main"]);
    let push = json!({"ref": "refs/heads/main", "before": before, "after": after});
    story.github().announce("push", "maintainer", push).await;
}

/// Waits until nothing is left to do, and spares the test the pauses before a retry.
async fn finish(story: &Story) {
    eventually("all work to end", async || (!hurry(&story.service)).then_some(())).await;
}

async fn start_weekly_run(story: &Story, before: &str) {
    announce_push(story, before).await;
    finish(story).await;
    story.service.sql("update schedules set due_at = now()");
    eventually("the weekly run", async || {
        (story.service.sql("select due_at > now() from schedules") == "t").then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_weekly_step_is_bisected_through_a_restart_and_told_once_on_its_pull_request_as_is_the_recovery() {
    let hook = Receiver::start(&[503]).await;
    let variables = [("PHOTOFINISH_NOTICE_URL", &*hook.url), ("PHOTOFINISH_NOTICE_SECRET", "notice-secret")];
    let mut story = Story::with("", &[], &variables).await;
    let library =
        |size: u32| format!("def encode():\n    total = 0\n    for item in range({size}):\n        total += item\n");
    let benchmark = "import arrays\n\ndef test_encode(benchmark):\n    benchmark(arrays.encode)\n";
    story.repo.pytest_config("", "when.schedule = '0 3 * * 0'").write("test_arrays.py", benchmark);
    let good = story.repo.write("arrays.py", library(5_000)).commit("Measure weekly");
    start_weekly_run(&story, &story.base).await;
    finish(&story).await;

    let commits: Vec<String> = (1..=8)
        .map(|number| {
            story.repo.write("arrays.py", library(if number < 3 { 5_000 } else { 40_000 } + number));
            let commit = story.repo.commit(&format!("Change {number} for @everyone"));
            story.github().merged(number, std::slice::from_ref(&commit));
            commit
        })
        .collect();
    story.github().world().faults.push(("POST /comments", Fault::LoseAnswer));
    start_weekly_run(&story, &good).await;
    let step = story.service.until("/steps", |list| list["steps"][0]["bisection"].is_object()).await["steps"][0].take();
    assert_eq!([&step["previous"], &step["commit"], &step["commits"]], [&json!(good), &json!(commits[7]), &json!(8)]);
    let under_way = story.service.until("/bisections/1", |one| one["comparisons"][1]["state"] == "running").await;
    assert_eq!(under_way["state"], "running");
    story.service.process.terminate();
    story.service.restart(&["serve"]).await;

    let comment = story.github().comment(3, "Regression of ×").await;
    finish(&story).await;
    let bisection = story.service.json("/bisections/1").await;
    let row = &bisection["culprits"][0]["benchmarks"][0];
    assert_eq!(column(&bisection["culprits"], "sha"), [&commits[2]]);
    assert_eq!(bisection["comparisons"].as_array().unwrap().len(), 6, "no comparison was made twice");
    let link = format!("[Details]({}/repos/{REPOSITORY}/bisections/1)", story.service.url);
    for part in [text(&row["display"]), " in encode, arrays.py:1, changed", &commits[2][..7], &link, "@&#8288;everyone"]
    {
        assert_has(&comment, part);
    }
    assert_eq!(story.github().world().comments.len(), 1);
    assert_eq!(column(&story.service.json("/runs").await["runs"], "trigger"), ["schedule"; 4]);

    story.repo.write("arrays.py", library(5_000)).commit("Repair");
    start_weekly_run(&story, &commits[7]).await;
    finish(&story).await;
    let comments = story.github().our_comments(3);
    assert_eq!((comments.len(), story.github().world().comments.len()), (2, 2));
    assert_has(&comments[1], "has been made good");

    // The first request was refused, and sent again.
    let requests = hook.requests(3).await;
    let bodies: Vec<Value> = requests.iter().map(|(_, body)| serde_json::from_str(body).unwrap()).collect();
    assert_eq!(
        bodies.iter().map(|body| text(&body["notice"]["kind"])).collect::<Vec<_>>(),
        ["regression", "regression", "recovery"]
    );
    assert_eq!([&bodies[1]["repository"], &bodies[1]["notice"]["commit"]], [REPOSITORY, &commits[2]]);
    assert_eq!(requests[0].0["x-photofinish-delivery"], requests[1].0["x-photofinish-delivery"]);
    for (headers, body) in &requests {
        assert!(signature::is_valid(
            "notice-secret",
            body.as_bytes(),
            headers["x-photofinish-signature-256"].as_bytes()
        ));
    }
}

#[tokio::test]
async fn a_config_can_ask_for_an_issue_which_the_recovery_closes() {
    let story = Story::new(&format!("{SET_UP}\n[github]\nnotice = 'issue'"), &[]).await;
    let at = |number| (number != 2).then(|| json!({"a": if number < 2 { 100 } else { 200 }, "b": 100}));
    let commits = commit_each(&story.repo, 1..=4, at);
    story.github().world().faults.push(("POST /issues", Fault::LoseAnswer));
    announce_push(&story, &story.base).await;
    story.service.until("/notices", |list| list["notices"][0].is_object()).await;
    finish(&story).await;
    let issues = story.github().world().issues.clone();
    assert_eq!((issues.len(), text(&issues[&1]["title"])), (1, "Regression of ×2.0 slower in a"));
    let hidden = format!("or with one before it that could not be measured: {}.", &commits[1][..7]);
    assert_has(text(&issues[&1]["body"]), &hidden);

    story.repo.script(json!({"a": 101, "b": 100})).commit("Repair");
    announce_push(&story, &commits[3]).await;
    story.github().comment(1, "Recovery of a").await;
    finish(&story).await;
    assert_eq!(story.github().world().issues[&1]["state"], "closed");
    assert_eq!(story.service.json("/bisections").await["bisections"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_loss_that_may_be_of_either_of_two_pull_requests_accuses_neither() {
    let story = Story::new(SET_UP, &[]).await;
    let commits = commit_each(&story.repo, 1..=2, |number| (number == 2).then(|| json!({"a": 200, "b": 100})));
    story.github().merged(1, &commits[..1]);
    story.github().merged(2, &commits[1..]);
    announce_push(&story, &story.base).await;
    let notices = story.service.until("/notices", |list| list["notices"][0].is_object()).await;
    finish(&story).await;
    assert_eq!((&notices["notices"][0]["or_one_of"], story.github().world().comments.len()), (&json!([commits[0]]), 0));
}

#[tokio::test]
async fn a_step_that_a_person_confirms_reaches_slack_and_the_feed_as_text() {
    const NAME: &str = "read<!channel>&]]>";
    let hook = Receiver::start(&[404]).await;
    let variables = [("PHOTOFINISH_NOTICE_URL", &*hook.url), ("PHOTOFINISH_NOTICE_FORMAT", "slack")];
    let Project { repo, service } = Project::with(&["--no-runner"], &variables).await;
    for number in 0..12 {
        repo.commit("Not measured");
        upload(&service, &repo.commit("Measured"), "box", &[(NAME, if number < 6 { 100.0 } else { 125.0 })]).await;
    }
    indexed(&service).await;
    at_rest(&service).await;
    assert_eq!(service.json("/notices").await["notices"], json!([]));
    let step = format!("/steps/{}", service.json("/steps").await["steps"][0]["id"]);
    let refusal = service.post(&format!("{step}/bisect"), json!({})).await.text().await.unwrap();
    assert_has(refusal, "has no [[suite]] that measures this benchmark");
    for decision in ["confirmed", "open", "confirmed"] {
        service.post(&step, json!({"decision": decision})).await.error_for_status().unwrap();
        eventually("all work to end", async || (!hurry(&service)).then_some(())).await;
    }

    let [(_, body)] = &hook.requests(1).await[..] else { panic!("it was sent more than once") };
    let body: Value = serde_json::from_str(body).unwrap();
    let [message, link] = [0, 1].map(|place| &body["blocks"][place]["text"]);
    assert_eq!(body["text"], "acme/arrays: Regression of −20% in read&lt;!channel&gt;&amp;]]&gt;");
    assert!(message["type"] == "plain_text" && !message.to_string().contains('<'), "{message}");
    assert_has(text(&message["text"]), "It began at about commit ");
    assert_has(text(&link["text"]), &format!("{step}|Details>"));
    assert_eq!(
        service.json("/notices").await["notices"][0]["problems"],
        json!(["The webhook answered 404 Not Found."])
    );

    let feed = service.page(&format!("/repos/{REPOSITORY}/notices.atom")).await;
    let titles = "import sys, xml.etree.ElementTree as x; print([e.text for e in x.fromstring(sys.argv[1]).findall('{*}entry/{*}title')])";
    let parsed =
        succeeded(Command::new(photofinish_testkit::python()).args(["-Xutf8", "-c", titles, &feed]).output().unwrap());
    assert_eq!(parsed.trim(), format!("['Regression of −20% in {NAME}']"));
}

#[tokio::test]
async fn a_range_that_a_person_has_confirmed_still_reaches_its_pull_request_once_it_is_bisected() {
    let story = Story::with("", &[], &[("PHOTOFINISH_BISECT_BUDGET", "off")]).await;
    let commits = commit_each(&story.repo, 1..=2, |number| Some(json!({"a": 100 * number, "b": 100})));
    story.github().merged(2, &commits[1..]);
    announce_push(&story, &story.base).await;
    let step = story.service.until("/steps", |list| list["steps"][0].is_object()).await["steps"][0]["id"].take();
    story.service.post(&format!("/steps/{step}"), json!({"decision": "confirmed"})).await.error_for_status().unwrap();
    finish(&story).await;
    assert_eq!(
        (&story.service.json("/notices").await["notices"][0]["commits"], story.github().our_comments(2).len()),
        (&json!(2), 0)
    );
    story.service.post(&format!("/steps/{step}/bisect"), json!({})).await.error_for_status().unwrap();
    story.github().comment(2, &format!("It came with commit {}", &commits[1][..7])).await;
}

#[tokio::test]
async fn a_recovery_is_told_though_a_backfill_has_replaced_the_step() {
    // With no budget, the new step gets no bisection that would tie it to the notice.
    let story = Story::with("", &[], &[("PHOTOFINISH_BISECT_BUDGET", "off")]).await;
    let commits = commit_each(&story.repo, 1..=3, |number| Some(json!({"a": if number < 2 { 100 } else { 200 }})));
    story.github().merged(2, &commits[1..2]);
    announce_push(&story, &story.base).await;
    let step = story.service.until("/steps", |list| list["steps"][0].is_object()).await["steps"][0]["id"].take();
    story.service.post(&format!("/steps/{step}/bisect"), json!({})).await.error_for_status().unwrap();
    story.github().comment(2, "Regression").await;
    story.service.post("/backfill", json!({})).await.error_for_status().unwrap();
    finish(&story).await;
    assert_eq!(column(&story.service.json("/steps").await["steps"], "commit"), [&commits[1]]);
    story.repo.script(json!({"a": 100})).commit("Repair");
    announce_push(&story, &commits[2]).await;
    story.service.until("/notices", |list| list["notices"][0]["kind"] == "recovery").await;
    finish(&story).await;
    assert_eq!(story.github().our_comments(2).len(), 2);
}

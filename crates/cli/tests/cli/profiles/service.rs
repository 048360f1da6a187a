//! Profiles on the service: after the verdict, on the check and the page, and on request.

use photofinish_testkit::{ADMIN_TOKEN, Fault, eventually, shared_directory};
use reqwest::Method;
use serde_json::{Value, json};

use super::{assert_first, functions};
use crate::github::Story;
use crate::pages::browser::{assert_fits_a_phone, click, evaluate, in_browser, shown, sign_in, type_into};
use crate::project::{at_rest, hurry};
use crate::{Change, assert_has, row, text};

const HOSTILE: &str = "<img src=x onerror=alert(1)>;|@team";
const STACKS: &str = "/repos/acme/arrays/comparisons/1/profile?suite=python&name=test_it.py::test_store";

/// While a profile is taken, `test_store` waits for the file `go_on`.
fn library(steps: u32, go_on: &str) -> String {
    format!(
        r#"
import json, os, sys, time
USUAL = sys.getswitchinterval()
def encode():
    for _ in range({steps}): pass
def index():
    for _ in range(150_000): pass
index.__code__ = index.__code__.replace(co_qualname={HOSTILE:?})
def store():
    while sys.getswitchinterval() != USUAL and not os.path.exists({go_on:?}): time.sleep(0.05)
    encode(), index(), json.dumps([{{"a": 1}}] * 100, indent=1)
"#
    )
}

/// A pull request that slows `encode` down, and its head.
async fn slowed(go_on: &str, variables: &[(&str, &str)]) -> (Story, String) {
    let story = Story::with("", &[], variables).await;
    let benchmarks = "import library\ndef test_store(benchmark): benchmark(library.store)\ndef test_index(benchmark): benchmark(library.index)";
    story
        .repo
        .pytest_config("", "")
        .write("test_it.py", benchmarks)
        .write("library.py", library(10_000, go_on))
        .commit("Use pytest");
    let head = story.repo.branch("topic").write("library.py", library(300_000, go_on)).commit("Slow down");
    story.github().open(1, "maintainer", &head).await;
    (story, head)
}

#[tokio::test]
async fn the_check_comes_first_and_its_profile_follows_with_one_annotation() {
    let (directory, exposed) = shared_directory();
    let go_on = directory.path().join("go-on");
    let (mut story, head) =
        slowed(go_on.to_str().unwrap(), &[("PHOTOFINISH_EXPOSE", &exposed), ("PHOTOFINISH_RETENTION", "30d")]).await;
    story.github().check(&head, "failure", "1 regression").await;
    story.github().comment(1, "regression").await;
    assert_eq!(row(&story.service.json("/pulls/1").await["comparison"], "test_store")["profile_is_pending"], true);

    story.github().world().faults.push(("PATCH /check-runs", Fault::LoseAnswer));
    std::fs::write(&go_on, "").unwrap();
    assert_first(&story.service.ended(1).await["comparison"], "test_store", "encode");
    eventually("the retry", async || (!hurry(&story.service)).then_some(())).await;
    assert!(story.github().world().faults.is_empty());
    assert_has(story.github().comment(1, "↳ +").await, " in encode, library.py:4, changed");
    let checks = story.github().checks(&head);
    let annotations: Vec<&Value> =
        checks.iter().filter_map(|check| check["output"]["annotations"].as_array()).flatten().collect();
    let [annotation] = annotations[..] else { panic!("{checks:#?}") };
    assert_eq!((&annotation["path"], &annotation["start_line"]), (&json!("library.py"), &json!(5)));
    assert_has(text(&annotation["message"]), "in each call of test_it.py::test_store");
    assert_eq!((checks.len(), &checks[0]["conclusion"]), (1, &json!("failure")));

    let folded = story.service.page(&format!("{STACKS}&format=folded_head")).await;
    assert_has(&folded, "store (library.py);<img src=x onerror=alert(1)>,|@team (library.py) ");
    assert!(folded.lines().all(|line| line.starts_with("store (library.py)")), "{folded}");
    assert!(!folded.contains("pytest") && !folded.contains("photofinish_worker"), "{folded}");
    let speedscope: Value = story.service.get(&format!("{STACKS}&format=speedscope")).await.json().await.unwrap();
    let (on_head, view) = (&speedscope["profiles"][1], story.service.json("/pulls/1").await);
    assert_eq!([&on_head["type"], &on_head["name"], &on_head["unit"]], ["sampled", "head", "nanoseconds"]);
    let ratio =
        on_head["endValue"].as_f64().unwrap() / row(&view["comparison"], "test_store")["head"].as_f64().unwrap();
    assert!((ratio - 1.0).abs() < 1e-6, "{ratio}");

    story.service.sql("update repositories set public = false");
    assert_eq!(story.service.request(Method::GET, STACKS).send().await.unwrap().status(), 404);
    story.service.sql("update jobs set finished_at = now() - interval '31 days'");
    story.service.process.terminate();
    story.service.restart(&["serve"]).await;
    eventually("the stacks to go", async || (story.service.get(STACKS).await.status() == 404).then_some(())).await;
    assert_first(&story.service.json("/pulls/1").await["comparison"], "test_store", "encode");
}

#[tokio::test]
async fn a_maintainer_zooms_and_searches_a_flame_graph_and_asks_for_another() {
    in_browser(async |browser| {
        let (story, head) = slowed("/", &[]).await;
        let before = story.service.ended(1).await;
        sign_in(&browser, &story.service.url, "/repos/acme/arrays/pulls/1").await;
        click(&browser, "tr[data-status=regression] .opener").await;
        shown(&browser, " in encode, library.py:4, changed in this pull request.").await;
        assert_has(shown(&browser, "One call").await, HOSTILE);
        let width = async |name: &str| {
            let frame = format!(
                "[...document.querySelectorAll('.frames .frame')].find((frame) => frame.title.startsWith({name:?}))"
            );
            evaluate(&browser, &format!("{frame}?.style.width ?? 'none'")).await
        };
        assert_eq!(
            evaluate(&browser, "document.querySelector('.frames .project.slower-3[title^=encode]') !== null").await,
            true
        );
        assert_ne!(width(HOSTILE).await, "100%");

        click(&browser, ".frame[title^='<img']").await;
        assert_eq!([width(HOSTILE).await, width("store").await, width("encode").await], ["100%", "100%", "none"]);
        click(&browser, "flame-graph .reset").await;
        type_into(&browser, "flame-graph [type=search]", "decode").await;
        shown(&browser, "Nothing matches").await;
        type_into(&browser, "flame-graph [type=search]", "ENCODE lib").await;
        shown(&browser, "Matches take").await;
        assert_eq!(
            evaluate(&browser, "[...document.querySelectorAll('.match')].map((frame) => frame.innerText)").await,
            json!(["encode"])
        );
        assert_ne!(width("dumps").await, "none");
        click(&browser, "flame-graph [type=checkbox]").await;
        assert_eq!(width("dumps").await, "none");
        assert_eq!(evaluate(&browser, "document.querySelectorAll('main img').length").await, 0);
        assert_fits_a_phone(&browser).await;

        at_rest(&story.service).await;
        let checks = story.github().checks(&head).len();
        browser
            .goto(&format!("{}/repos/acme/arrays/pulls/1?open=test_it.py::test_index", story.service.url))
            .await
            .unwrap();
        click(&browser, ".profile form button").await;
        shown(&browser, "No function differs by more than the sampling error.").await;
        shown(&browser, "One call").await;
        let after = story.service.json("/pulls/1").await;
        assert!(functions(&after["comparison"], "test_index").is_empty());
        for part in ["/state", "/jobs/1", "/comparison/headline", "/comparison/gate"] {
            assert_eq!(after.pointer(part), before.pointer(part));
        }
        at_rest(&story.service).await;
        assert!(story.github().checks(&head)[checks - 1..].iter().all(|check| check["conclusion"] == "failure"));
    })
    .await;
}

#[tokio::test]
async fn a_job_for_a_profile_never_touches_the_verdict() {
    let change = Change::new("", json!({"a": 100}), json!({"a": 100}));
    let mut service = change.serve(&[]).await;
    service.deliver("pull_request", &change.opened()).await;
    let judged = service.ended(1).await;
    service.process.terminate();
    service.restart(&["serve", "--no-runner"]).await;
    let ask = async |name: &str| {
        service.post("/comparisons/1/profile", json!({"suite": "scripted", "name": name})).await.status()
    };
    assert_eq!([ask("b").await, ask("a").await, ask("a").await], [404, 202, 202]);
    let anonymous = service
        .request(Method::POST, "/api/v1/repos/acme/arrays/comparisons/1/profile")
        .json(&json!({"suite": "scripted", "name": "a"}));
    assert!(anonymous.send().await.unwrap().status().is_client_error());
    assert_eq!(service.sql("select count(*) from jobs"), "2");
    let unchanged_but_for = async |field: &str| {
        let mut view = service.json("/pulls/1").await;
        let value = view["comparison"]["benchmarks"][0].as_object_mut().unwrap().remove(field);
        assert_eq!((&view["state"], &view["comparison"]), (&judged["state"], &judged["comparison"]));
        value.unwrap()
    };
    assert_eq!(unchanged_but_for("profile_is_pending").await, true);

    let token = service.runner_token();
    let as_runner = async |path: &str, body: Value| {
        service
            .request(Method::POST, &format!("/api/v1/jobs/{path}"))
            .bearer_auth(&token)
            .json(&body)
            .send()
            .await
            .unwrap()
            .status()
    };
    // A released runner would measure the suite instead.
    assert_eq!(as_runner("lease", json!({"runner": "old"})).await, 204);
    assert_eq!(as_runner("lease", json!({"runner": "new", "takes_profiles": true})).await, 200);
    let stacks = json!({"frames": [], "stacks": [{"frames": [0], "base": 1, "head": 1}]});
    let malformed = json!({"a": {"taken": {"profile": {"functions": []}, "stacks": stacks}}});
    assert_eq!(as_runner("2/profiles", json!({"attempt": 1, "profiles": malformed})).await, 400);
    assert_eq!(as_runner("2/profiles", json!({"attempt": 2, "profiles": {}})).await, 409);
    assert_eq!(
        as_runner("2/report", json!({"attempt": 1, "result": {"trouble": {"message": "the clone failed"}}})).await,
        204
    );
    assert_eq!(unchanged_but_for("profile_note").await, "the clone failed");
    let retry = service.request(Method::POST, "/api/v1/repos/acme/arrays/jobs/2/retry").bearer_auth(ADMIN_TOKEN);
    assert_eq!(retry.send().await.unwrap().status(), 409);

    service.sql("update profiles set note = null, due_at = now()");
    assert_eq!(unchanged_but_for("profile_note").await, "its runner did not send one");
}

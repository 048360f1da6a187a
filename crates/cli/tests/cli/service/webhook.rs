//! What a delivery does, and what it must not do.

use photofinish_testkit::{Repo, Service, eventually, payloads};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{Change, PROGRAM, assert_has, row, text};

fn change() -> Change {
    Change::new("", json!({"a": 100}), json!({"a": 50}))
}

#[tokio::test]
async fn only_a_signed_delivery_for_a_known_repository_is_stored() {
    let change = change();
    let service = change.serve(&["--no-runner"]).await;
    let body = change.opened().to_string();
    let unsigned = || {
        service
            .request(Method::POST, "/webhooks/github")
            .header("x-github-event", "pull_request")
            .header("x-github-delivery", "one")
    };
    for request in [
        unsigned().body(body.clone()),
        unsigned().header("x-hub-signature-256", "sha256=00").body(body.clone()),
        service.delivery("pull_request", "one", body.clone()).body(format!("{body} ")),
    ] {
        assert_eq!(request.send().await.unwrap().status(), 401);
    }
    for bad in ["{".to_owned(), body.replace(&change.head, "--upload-pack=x")] {
        assert_eq!(service.delivery("pull_request", "one", bad).send().await.unwrap().status(), 400);
    }
    let mut elsewhere = change.opened();
    elsewhere["repository"]["full_name"] = "acme/other".into();
    assert_eq!(service.deliver("pull_request", &elsewhere).await, "ignored");
    assert_eq!(
        service.deliver("pull_request", &payloads::pull_request("assigned", 1, &change.base, &change.head)).await,
        "ignored"
    );
    assert_eq!(service.deliver("push", &payloads::push("topic", &change.base, &change.head)).await, "ignored");
    assert_eq!(service.deliver("ping", &json!({})).await, "ignored");
    assert_eq!(service.json("").await["pull_requests"], json!([]));

    // Had any of those been stored, this would be a duplicate. It is a form, and above axum's default limit.
    let mut large = change.opened();
    large["pull_request"]["body"] = "x".repeat(3 << 20).into();
    let form = serde_urlencoded::to_string([("payload", large.to_string())]).unwrap();
    for expected in ["stored", "duplicate"] {
        let request = service
            .delivery("pull_request", "one", form.clone())
            .header("content-type", "application/x-www-form-urlencoded");
        assert_eq!(request.send().await.unwrap().json::<Value>().await.unwrap()["result"], expected);
    }
    let view = service.until("/pulls/1", |view| view["jobs"] != json!([])).await;
    assert_eq!((&view["id"], &view["state"], &view["comparison"]), (&json!(1), &json!("queued"), &Value::Null));
}

#[tokio::test]
async fn a_forks_pull_request_runs_nothing() {
    let (marker, exposed) = photofinish_testkit::shared_directory();
    let change = Change::new(
        &format!("setup = \"touch {}/$(git rev-parse HEAD)\"", marker.path().display()),
        json!({"a": 1}),
        json!({"a": 1}),
    );
    let service = change.serve_with(&[], &[("PHOTOFINISH_EXPOSE", &exposed)]).await;
    for (number, head_repo) in [(1, json!({"id": 7, "full_name": "other/arrays"})), (2, Value::Null)] {
        let mut payload = payloads::pull_request("opened", number, &change.base, &change.head);
        payload["pull_request"]["head"]["repo"] = head_repo;
        service.deliver("pull_request", &payload).await;
    }
    assert_has(service.github.pending(&change.head).await.description, "Awaiting approval");

    // Work that was queued later has ended, so the forks' turn has passed.
    let later = change.repo.commit("Ours");
    service.deliver("pull_request", &payloads::pull_request("opened", 3, &change.base, &later)).await;
    service.ended(3).await;
    assert!(marker.path().join(later).exists() && !marker.path().join(&change.head).exists());
    for number in [1, 2] {
        let view = service.json(&format!("/pulls/{number}")).await;
        assert_eq!((&view["state"], &view["jobs"]), (&json!("awaiting_approval"), &json!([])));
    }
}

#[tokio::test]
async fn a_late_delivery_does_not_replace_a_newer_head() {
    let change = change();
    let newer = change.repo.commit("Newer");
    let service = change.serve(&["--no-runner"]).await;
    let head = async || service.json("/pulls/1").await["head"]["sha"].clone();

    // Within one second, only `before` tells the order.
    service.deliver("pull_request", &payloads::synchronize(1, &change.base, &change.head, &newer)).await;
    service.deliver("pull_request", &change.opened()).await;
    assert_eq!(head().await, newer);

    let mut earlier = payloads::pull_request("closed", 1, &change.base, &change.base);
    earlier["pull_request"]["updated_at"] = "2026-03-01T09:00:00Z".into();
    service.deliver("pull_request", &earlier).await;
    assert_eq!(service.json("/pulls/1").await["state"], "queued");

    // A forced push back to the old head is news.
    service.deliver("pull_request", &payloads::synchronize(1, &change.base, &newer, &change.head)).await;
    assert_eq!(head().await, change.head);

    service.deliver("pull_request", &payloads::pull_request("closed", 1, &change.base, &change.head)).await;
    assert_eq!(service.json("/pulls/1").await["state"], "cancelled");
    service.deliver("pull_request", &payloads::pull_request("reopened", 1, &change.base, &change.head)).await;
    assert_eq!(service.json("/pulls/1").await["state"], "queued");
}

#[tokio::test]
async fn a_push_is_measured_against_its_last_measured_ancestor() {
    let repo = Repo::default();
    repo.scripted_config("");
    let [first, second, unheard_of, fourth] =
        [800, 400, 200, 100].map(|time| repo.script(json!({"a": time})).commit("Faster"));
    let service = Service::start(PROGRAM, &["serve"]).await;
    service.add(&repo, &[]);

    service.deliver("push", &payloads::push("main", &first, &second)).await;
    // One that still waited would merge into the next.
    service.until("", |overview| overview["history"][0]["state"] != "queued").await;
    service.deliver("push", &payloads::push("main", &unheard_of, &fourth)).await;
    let history = service
        .until("", |overview| overview["history"].as_array().unwrap().iter().all(|push| push["state"] == "done"))
        .await;
    assert_eq!(history["history"].as_array().unwrap().len(), 2);
    assert_eq!(service.json(&format!("/compare/{first}...{second}")).await["display"], "×2.0");
    assert_eq!(service.json(&format!("/compare/{second}...{fourth}")).await["display"], "×4.0");
    assert_eq!(service.get(&format!("/api/v1/repos/acme/arrays/compare/{unheard_of}...{fourth}")).await.status(), 404);
}

#[tokio::test]
async fn a_repository_with_no_config_is_told_so_and_can_be_given_one() {
    let repo = Repo::default();
    let base = repo.script(json!({"a": 100})).commit("Base");
    let head = repo.branch("topic").script(json!({"a": 10})).commit("Head");
    let service = Service::start(PROGRAM, &["serve"]).await;
    service.add(&repo, &[]);
    let redeliver = async || {
        service
            .delivery("pull_request", "one", payloads::pull_request("opened", 1, &base, &head).to_string())
            .send()
            .await
            .unwrap()
    };

    redeliver().await;
    assert_has(text(&service.ended(1).await["message"]), "neither commit has a photofinish.toml");

    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, Repo::scripted_suite("stored", "")).unwrap();
    service.add(&repo, &["--config", config.path().to_str().unwrap()]);
    redeliver().await;
    assert_eq!(row(&service.ended(1).await["comparison"], "a")["suite"], "stored");
    assert_eq!(service.github.verdict(&head).await.state, "success");
    assert!(!service.github.states(&head).iter().any(|state| state == "error" || state == "failure"));
}

#[tokio::test]
async fn a_status_survives_githubs_errors_and_is_posted_once() {
    let change = change();
    let service = change.serve(&[]).await;
    service.github.fail_next(&[502, 429, 403, 500]);
    service.deliver("pull_request", &change.opened()).await;
    assert_eq!(service.github.verdict(&change.head).await.description, "×2.0 · 1 improvement");
    assert_eq!(service.github.states(&change.head).iter().filter(|state| *state == "success").count(), 1);
}

#[tokio::test]
async fn two_pull_requests_that_share_a_commit_give_it_the_worse_status_of_those_that_are_open() {
    let change = Change::new("", json!({"a": 100}), json!({"a": 300}));
    change.repo.git(&["branch", "already-slow"]);
    let head = change.repo.commit("Later");
    let service = change.serve(&[]).await;
    let deliver = async |action, number| {
        let mut payload = payloads::pull_request(action, number, &change.base, &head);
        payload["pull_request"]["base"]["ref"] = if number == 1 { "main" } else { "already-slow" }.into();
        service.deliver("pull_request", &payload).await;
        service.ended(number).await
    };
    let becomes = async |state: &str| {
        eventually(state, async || service.github.states(&head).pop().filter(|last| last == state)).await
    };

    deliver("opened", 1).await;
    assert_eq!(deliver("opened", 2).await["comparison"]["gate"], "passed");
    becomes("failure").await;
    assert!(!service.github.states(&head).contains(&"success".to_owned()));
    deliver("closed", 1).await;
    becomes("success").await;
    deliver("reopened", 1).await;
    becomes("failure").await;
}

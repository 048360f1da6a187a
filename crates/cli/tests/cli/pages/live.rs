//! A page never shows the past as the present.

use fantoccini::{Client, Locator};
use photofinish_testkit::{Repo, Service, payloads};
use serde_json::json;

use super::browser::{becomes, click, evaluate, in_browser, press, shown, sign_in, type_into, value_of};
use crate::{Change, assert_has, text};

pub const PULL: &str = "/repos/acme/arrays/pulls/1";

/// `a` takes a third longer on head.
pub fn regression() -> Change {
    Change::new("", json!({"a": 300, "b": 100}), json!({"a": 400, "b": 100}))
}

/// Pushes another commit to the pull request, and waits until it has a job.
pub async fn push(change: &Change, service: &Service) -> String {
    let newer = change.repo.script(json!({"a": 500, "b": 100})).commit("Newer");
    service.deliver("pull_request", &payloads::synchronize(1, &change.base, &change.head, &newer)).await;
    service.until("/pulls/1", |view| view["head"]["sha"] == newer && view["jobs"][0].is_object()).await;
    newer
}

/// A service with no runner, whose pull request has been measured.
pub async fn measured(change: &Change) -> Service {
    let service = change.serve(&["--no-runner"]).await;
    service.deliver("pull_request", &change.opened()).await;
    service.runner(&["--once"]).exit().await;
    service.ended(1).await;
    service
}

async fn main_text(browser: &Client) -> String {
    text(&evaluate(browser, "document.querySelector('main').innerText").await).to_owned()
}

#[tokio::test]
async fn a_page_updates_around_an_open_row_typed_text_and_the_focus_and_says_when_the_server_is_gone() {
    in_browser(async |browser| {
        let second = Repo::scripted_suite("second", "needs = [\"late\"]");
        let change = Change::new(&second, json!({"a": 300, "b": 100}), json!({"a": 400, "b": 100}));
        let mut service = change.serve(&[]).await;
        service.deliver("pull_request", &change.opened()).await;
        sign_in(&browser, &service.url, PULL).await;
        shown(&browser, "takes 33% longer").await;
        click(&browser, "tr[data-status=regression] .opener").await;
        shown(&browser, "Speedup, pair by pair").await;
        click(&browser, "#untouched summary").await;
        type_into(&browser, "[type=search]", "half a wo").await;
        browser.find(Locator::Css("li[data-key] [name=base]")).await.unwrap().click().await.unwrap();
        evaluate(&browser, "void (window.radio = document.activeElement)").await;

        let _runner = service.runner(&["--label", "late"]);
        shown(&browser, "worst regression").await;
        let kept = "[document.activeElement === window.radio, radio.checked, document.querySelector('#untouched').open,
            document.querySelector('tr.detail').previousElementSibling.querySelector('.opener').ariaExpanded,
            document.querySelectorAll('tr[data-status=regression]').length]";
        assert_eq!(evaluate(&browser, kept).await, json!([true, true, true, "true", 2]));
        assert_eq!(value_of(&browser, "[type=search]").await, "half a wo");

        service.process.terminate();
        service.process.exit().await;
        evaluate(&browser, "void refresh()").await;
        shown(&browser, "The server does not answer. This is how things stood at").await;
        service.restart(&["serve", "--no-runner"]).await;
        becomes(&browser, "document.querySelector('#unreachable').hidden", json!(true)).await;
    })
    .await;
}

#[tokio::test]
async fn a_stale_cancel_leaves_the_newer_run_alone_and_the_old_head_leads_to_the_newest() {
    in_browser(async |browser| {
        let change = regression();
        let service = change.serve(&["--no-runner"]).await;
        service.deliver("pull_request", &change.opened()).await;
        sign_in(&browser, &service.url, PULL).await;
        shown(&browser, "Waiting for a runner").await;
        let newer = push(&change, &service).await;
        assert!(!shown(&browser, "This pull request has a newer run").await.contains(&newer[..7]));
        press(&browser, "Cancel").await;
        assert_has(shown(&browser, "Nothing was done. A newer comparison").await, &newer[..7]);
        assert_eq!(service.json("/pulls/1").await["state"], "queued");
        for command in ["cancel", "rerun", "run", "withdraw"] {
            assert_eq!(service.post(&format!("/pulls/1/{command}?comparison=1"), json!({})).await.status(), 409);
        }

        browser.goto(&format!("{}/repos/acme/arrays/comparisons/1", service.url)).await.unwrap();
        assert_has(shown(&browser, "This is not the newest result").await, &format!("is now {}", &newer[..7]));
        press(&browser, "See the newest").await;
        becomes(&browser, "location.pathname", json!(PULL)).await;
    })
    .await;
}

#[tokio::test]
async fn a_cancelled_rerun_keeps_the_regression_in_sight_and_back_restores_the_filters() {
    in_browser(async |browser| {
        let service = measured(&regression()).await;
        sign_in(&browser, &service.url, PULL).await;
        type_into(&browser, "[type=search]", "b").await;
        browser.find(Locator::Css("[name=sort]")).await.unwrap().select_by_value("name").await.unwrap();
        press(&browser, "Apply").await;
        becomes(&browser, "document.querySelectorAll('tr[data-status]').length", json!(1)).await;
        browser.back().await.unwrap();
        becomes(&browser, "document.querySelectorAll('tr[data-status]').length", json!(2)).await;
        assert_eq!([value_of(&browser, "[type=search]").await, value_of(&browser, "[name=sort]").await], ["", ""]);

        press(&browser, "Run again").await;
        press(&browser, "Cancel").await;
        assert_has(shown(&browser, "Cancelled by the administrator").await, "Regression −25% · 1 regression");
        press(&browser, "See that verdict").await;
        assert_has(shown(&browser, "worst regression").await, "has been run again since");
        click(&browser, ".tabs a").await;
        shown(&browser, "Last verdict: −25% · 1 regression").await;
    })
    .await;
}

#[tokio::test]
async fn the_fleet_lists_a_restarted_runner_once_a_stopped_one_as_gone_and_a_cancelled_job_as_cancelled() {
    in_browser(async |browser| {
        let change = Change::new("needs = [\"rare\"]", json!({"a": 100}), json!({"a": 100}));
        let mut service = change.serve(&[]).await;
        let states = "[...document.querySelectorAll('li:has(> .badge)')].map((runner) => runner.querySelector('.badge').innerText)";
        sign_in(&browser, &service.url, "/fleet").await;
        becomes(&browser, states, json!(["✓ Idle"])).await;
        service.process.terminate();
        service.restart(&["serve"]).await;

        // The leases last 30 s, so a page that waited for them would still show each runner twice.
        let connected = async |count: &str| {
            let all = "select count(*) from runners";
            photofinish_testkit::eventually("a runner", async || (service.sql(all) == count).then_some(())).await;
            browser.refresh().await.unwrap();
        };
        let mut crashing = service.runner(&["--name", "box"]);
        connected("3").await;
        crashing.kill();
        let mut stopping = service.runner(&["--name", "box"]);
        connected("4").await;
        assert_eq!(evaluate(&browser, states).await, json!(["✓ Idle", "✓ Idle"]));
        stopping.terminate();
        stopping.exit().await;
        browser.refresh().await.unwrap();
        assert_eq!(evaluate(&browser, states).await, json!(["✓ Idle", "– Gone"]));

        service.deliver("pull_request", &change.opened()).await;
        press(&browser, "Cancel").await;
        assert_has(shown(&browser, "Cancelled lately").await, "Cancelled by the administrator");
        assert!(!main_text(&browser).await.contains("Failed"));
        let view = service.json("/pulls/1").await;
        assert_eq!((&view["jobs"][0]["state"], &view["gate"]), (&json!("cancelled"), &json!("not_measured")));
    })
    .await;
}

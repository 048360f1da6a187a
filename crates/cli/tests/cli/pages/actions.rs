//! An action always ends somewhere useful.

use photofinish_testkit::{ADMIN_TOKEN, Repo, Service, payloads};
use serde_json::json;

use super::browser::{becomes, evaluate, in_browser, press, shown, sign_in, type_into, value_of};
use super::live::{PULL, measured, push, regression};
use crate::{Change, PROGRAM, assert_has};

#[tokio::test]
async fn a_refusal_returns_to_its_form_with_the_cause_and_the_typed_text() {
    in_browser(async |browser| {
        let change = regression();
        let service = measured(&change).await;
        sign_in(&browser, &service.url, "/repos/acme/arrays/compare").await;
        type_into(&browser, "[name=base]", "main").await;
        type_into(&browser, "[name=head]", "<v9>").await;
        press(&browser, "Measure these two").await;
        shown(&browser, "Nothing was done. No commit, branch or tag is known as “<v9>”").await;
        assert_eq!(
            [value_of(&browser, "[name=base]").await, value_of(&browser, "[name=head]").await],
            ["main", "<v9>"]
        );
        assert_eq!(evaluate(&browser, "location.pathname").await, "/repos/acme/arrays/compare");

        browser.goto(&format!("{}{PULL}?sort=sideways&q=a", service.url)).await.unwrap();
        assert_has(shown(&browser, "“sort” cannot be “sideways”").await, "worst regression");
        assert_eq!(value_of(&browser, "[type=search]").await, "a");
        browser.goto(&format!("{}/repos/acme/arrays/pulls/first", service.url)).await.unwrap();
        assert!(!shown(&browser, "That did not work").await.contains("i32"));

        // A push comes while the reason is being typed.
        browser.goto(&format!("{}{PULL}", service.url)).await.unwrap();
        press(&browser, "Acknowledge…").await;
        type_into(&browser, "#reason", "Worth it").await;
        push(&change, &service).await;
        press(&browser, "Accept this result").await;
        assert_has(shown(&browser, "Nothing was done. A newer comparison").await, "you wrote was: Worth it");
        assert_eq!(service.json("/pulls/1").await["acknowledgements"], json!([]));
    })
    .await;
}

#[tokio::test]
async fn an_acknowledgement_says_what_it_accepts_outlasts_a_sign_in_and_can_be_withdrawn() {
    in_browser(async |browser| {
        let change = regression();
        let service = measured(&change).await;
        sign_in(&browser, &service.url, PULL).await;
        press(&browser, "Acknowledge…").await;
        shown(&browser, "a has regressed, at −25%").await;
        type_into(&browser, "#reason", "It checks\nbounds").await;
        assert_eq!(value_of(&browser, "#reason").await, "It checks\nbounds");

        browser.delete_all_cookies().await.unwrap();
        press(&browser, "Accept this result").await;
        shown(&browser, "You are no longer signed in, so nothing was done").await;
        type_into(&browser, "#token", &format!("{ADMIN_TOKEN}\n")).await;
        becomes(&browser, "document.querySelector('#reason')?.value", json!("It checks\nbounds")).await;
        assert_eq!(service.json("/pulls/1").await["gate"], "regression");

        press(&browser, "Accept this result").await;
        assert_has(shown(&browser, "Acknowledged").await, "It checks bounds");
        press(&browser, "Withdraw the acknowledgement").await;
        assert!(!shown(&browser, "withdrew the acknowledgement").await.contains("Acknowledged"));
        assert_eq!(service.json("").await["pull_requests"][0]["gate"], "regression");

        // While it runs again, the last verdict follows a withdrawal too.
        service.post("/pulls/1/acknowledge", json!({"reason": "Again"})).await.error_for_status().unwrap();
        for command in ["rerun", "withdraw"] {
            service.post(&format!("/pulls/1/{command}"), json!({})).await.error_for_status().unwrap();
        }
        assert_eq!(service.json("/pulls/1").await["last_verdict"]["gate"], "regression");
        assert_eq!(service.post("/pulls/1/withdraw", json!({})).await.status(), 409);
    })
    .await;
}

#[tokio::test]
async fn a_double_click_sends_one_request_and_a_form_address_leads_back_to_a_page() {
    in_browser(async |browser| {
        let service = Service::start(PROGRAM, &["serve", "--no-runner"]).await;
        sign_in(&browser, &service.url, "/fleet/new").await;
        type_into(&browser, "#name", "box").await;
        // A slow network leaves time for the second click.
        let slow = json!({"offline": false, "latency": 1000, "downloadThroughput": -1, "uploadThroughput": -1});
        super::browser::devtools(&browser, "Network.enable", json!({})).await;
        super::browser::devtools(&browser, "Network.emulateNetworkConditions", slow).await;
        let twice =
            "void [0, 400].map((delay) => setTimeout(() => document.querySelector('main form button').click(), delay))";
        evaluate(&browser, twice).await;
        shown(&browser, "holds the new token").await;
        browser.refresh().await.unwrap();
        shown(&browser, "Make the token").await;
        assert_eq!(service.sql("select count(*) from runner_tokens where name = 'box'"), "1");

        browser.goto(&format!("{}/logout", service.url)).await.unwrap();
        assert_has(shown(&browser, "Nothing was done").await, "All repositories");
    })
    .await;
}

#[tokio::test]
async fn a_requested_measurement_is_named_and_leads_back_and_a_forks_commit_is_explained() {
    in_browser(async |browser| {
        let repo = Repo::default();
        let base = repo.scripted_config("").script(json!({"a": 100})).commit("Base");
        let middle = repo.branch("topic").commit("First half");
        let change = Change { head: repo.commit("Second half"), repo, base };
        let service = measured(&change).await;
        sign_in(&browser, &service.url, PULL).await;
        press(&browser, "Measure").await;
        shown(&browser, &format!("Measurement of {} against {}", &middle[..7], &change.base[..7])).await;
        press(&browser, "pull request #1").await;
        becomes(&browser, "location.pathname", json!(PULL)).await;

        change.repo.git(&["checkout", "--quiet", "--detach", "main"]);
        let (first, head) = (change.repo.commit("Theirs"), change.repo.commit("Theirs too"));
        change.repo.git(&["update-ref", "refs/pull/2/head", &head]);
        change.repo.switch("main");
        let mut payload = payloads::pull_request("opened", 2, &change.base, &head);
        payload["pull_request"]["head"]["repo"] = json!({"id": 7, "full_name": "stranger/arrays"});
        service.deliver("pull_request", &payload).await;
        browser.goto(&format!("{}/repos/acme/arrays/pulls/2", service.url)).await.unwrap();
        press(&browser, &format!("Approve {}", &head[..7])).await;
        shown(&browser, "only an approved head is run").await;
        assert_eq!(evaluate(&browser, "document.querySelectorAll('button[form=measure]').length").await, 0);

        browser.goto(&format!("{}/repos/acme/arrays/compare?base=main", service.url)).await.unwrap();
        type_into(&browser, "[name=head]", &first).await;
        press(&browser, "Measure these two").await;
        shown(&browser, "Push it to a branch to measure it").await;
        assert_eq!(value_of(&browser, "[name=head]").await, first);
    })
    .await;
}

//! What the pages say of a step, and what people can do about one.

use fantoccini::Client;
use photofinish_testkit::{Service, payloads};
use serde_json::{Value, json};

use super::browser::{becomes, click, evaluate, in_browser, middle_of, press, shown, sign_in, tap, use_a_phone};
use crate::assert_has;
use crate::bisection::commit_each;
use crate::history::trends::{indexed, upload};
use crate::project::Project;

const REPOSITORY: &str = "/repos/acme/arrays";
const UNASKED_OFF: (&str, &str) = ("PHOTOFINISH_BISECT_BUDGET", "off");

pub(super) async fn visit(browser: &Client, service: &Service, path: &str) {
    browser.goto(&format!("{}{REPOSITORY}{path}", service.url)).await.unwrap();
}

async fn texts(browser: &Client, selector: &str) -> Value {
    evaluate(browser, &format!("[...document.querySelectorAll({selector:?})].map((one) => one.innerText.trim())")).await
}

#[tokio::test]
async fn a_step_shows_its_range_until_it_is_bisected() {
    in_browser(async |browser| {
        let Project { repo, service } = Project::with(&[], &[UNASKED_OFF]).await;
        let commits = commit_each(repo.scripted_config(""), 0..=4, |number| {
            Some(json!({"read": if number < 2 { 100 } else { 150 }}))
        });
        service.deliver("push", &payloads::push("main", &commits[0], &commits[4])).await;
        service.until("/steps", |list| list["steps"][0].is_object()).await;
        sign_in(&browser, &service.url, &format!("{REPOSITORY}/steps")).await;
        let page = shown(&browser, &format!("Within 4 commits: {}..{}", &commits[0][..7], &commits[4][..7])).await;
        assert!(!page.contains("Commit 4"), "{page}");

        press(&browser, "Bisect").await;
        assert_has(shown(&browser, "1 culprit").await, &format!("{} Commit 2", &commits[2][..7]));
        visit(&browser, &service, "/steps").await;
        assert_eq!(texts(&browser, ".cause").await, json!([format!("{} Commit 2 · GitHub", &commits[2][..7])]));
        click(&browser, ".cause a").await;
        assert_has(shown(&browser, "This is part of bisection 1").await, "−33%");
    })
    .await;
}

#[tokio::test]
async fn two_commits_of_a_pull_request_are_chained_through_their_base() {
    in_browser(async |browser| {
        let project = Project::with(&[], &[UNASKED_OFF]).await;
        let Project { repo, service } = &project;
        // A history this wild hides a change of 28% between two runs that were not paired.
        let times = [100, 400, 110, 390, 100];
        let line = commit_each(repo.scripted_config(""), 0..=4, |number| Some(json!({"read": times[number as usize]})));
        for pair in line.windows(2) {
            service.post("/measure", json!({"base": pair[0], "head": pair[1]})).await.error_for_status().unwrap();
        }
        let first = repo.branch("topic").script(json!({"read": 90})).commit("First");
        service.deliver("pull_request", &project.opened(1, "main")).await;
        service.ended(1).await;
        let second = repo.script(json!({"read": 125})).commit("Second");
        service.deliver("pull_request", &payloads::synchronize(1, &line[4], &first, &second)).await;
        service.ended(1).await;
        service.until("/runs", |list| list["queue_length"] == 0).await;
        indexed(service).await;

        visit(&browser, service, &format!("/compare/{first}...{second}")).await;
        let page = shown(&browser, "Chained: 1 row from the 2 paired comparisons").await;
        assert_eq!(texts(&browser, ".headline .badge, .figure strong").await, json!(["✕ Regression", "−28%"]));
        assert!(!page.contains("in pairs") && !page.contains("Unpaired"), "{page}");

        sign_in(&browser, &service.url, &format!("{REPOSITORY}/pulls/1")).await;
        press(&browser, "Find the commit").await;
        assert_has(shown(&browser, "1 culprit").await, &format!("{} Second", &second[..7]));
    })
    .await;
}

#[tokio::test]
async fn the_unpaired_comparison_behind_a_step_shows_no_green_and_offers_to_measure() {
    in_browser(async |browser| {
        let Project { repo, service } = Project::with(&[], &[UNASKED_OFF]).await;
        let commits = commit_each(repo.scripted_config(""), 0..=39, |number| {
            Some(json!({"read": if number < 20 { 100 } else { 112 }, "write": 100}))
        });
        for (number, commit) in commits.iter().enumerate() {
            let (read, write) = if number < 20 { (100.0, 200.0) } else { (112.0, 100.0) };
            upload(&service, commit, "box", &[("read", read + [-3.0, 1.0, 0.0, 3.0][number % 4]), ("write", write)]).await;
        }
        indexed(&service).await;
        visit(&browser, &service, "/steps").await;
        evaluate(&browser, "document.querySelector('.amount.bad').parentElement.querySelector('.cause a').click()").await;
        assert!(!shown(&browser, "Not measured in pairs").await.contains("No regression"));
        let green = "[...document.querySelectorAll('main *')].filter((one) => getComputedStyle(one).color === 'rgb(26, 127, 55)').length";
        assert_eq!(evaluate(&browser, &format!("[{green}, document.querySelector('.good') !== null]")).await, json!([0, true]));

        let here = browser.current_url().await.unwrap();
        shown(&browser, "Sign in to measure them").await;
        sign_in(&browser, &service.url, here.path()).await;
        press(&browser, "Measure these two").await;
        shown(&browser, "worst regression").await;
    })
    .await;
}

#[tokio::test]
async fn a_double_tap_dismisses_one_step_which_stays_in_place_and_can_be_undone() {
    in_browser(async |browser| {
        let Project { repo, service } = Project::new(&["--no-runner"]).await;
        for number in 0..12 {
            let time = if number < 6 { 100.0 } else { 150.0 };
            upload(&service, &repo.commit("Work"), "box", &[("read", time), ("seek", time), ("write", time)]).await;
        }
        indexed(&service).await;
        use_a_phone(&browser, 390).await;
        let decisions = "[...document.querySelectorAll('.steps > li')].map((row) => row.dataset.decision)";
        // The overview also refreshes itself, which must not take the row away.
        for page in ["/steps", ""] {
            sign_in(&browser, &service.url, &format!("{REPOSITORY}{page}")).await;
            let button = middle_of(&browser, "document.querySelector('[value=dismissed]')").await;
            // The page's clock stands still, so that the second tap is a quick one however slow this machine is.
            evaluate(&browser, "void (window.due = [], window.setTimeout = (work, delay) => delay < 1000 && due.push(work))").await;
            tap(&browser, &button).await;
            becomes(&browser, "document.querySelector('[value=open]') !== null", json!(true)).await;
            tap(&browser, &button).await;
            evaluate(&browser, "refresh()").await;
            assert_eq!(evaluate(&browser, decisions).await, json!(["dismissed", "open", "open"]));
            assert_eq!(service.json("/steps").await["steps"].as_array().unwrap().len(), 2);
            let look = "((style) => style.textDecorationLine)(getComputedStyle(document.querySelector('.steps .amount.plain')))";
            assert_eq!(evaluate(&browser, look).await, "line-through");

            evaluate(&browser, "due.forEach((work) => work())").await;
            tap(&browser, &middle_of(&browser, "document.querySelector('[value=open]')").await).await;
            becomes(&browser, decisions, json!(["open", "open", "open"])).await;
            assert_eq!(service.json("/steps").await["steps"].as_array().unwrap().len(), 3);
            browser.delete_all_cookies().await.unwrap();
        }
    })
    .await;
}

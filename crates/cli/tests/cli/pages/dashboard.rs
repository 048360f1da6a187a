//! Finding one's way through the dashboard, in Chromium.

use fantoccini::{Client, Locator};
use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{Repo, Service};
use serde_json::json;

use super::browser::{self, assert_fits_a_phone, becomes, click, evaluate, in_browser, shown, type_into};
use crate::history::trends::{indexed, upload};
use crate::{PROGRAM, assert_has, text};

const HOSTILE: &str = "=<script>window.wasRun=1</script>";
const NAMES: &str = "[...document.querySelectorAll('.opener code')].map((name) => name.textContent)";

async fn sign_in(browser: &Client, service: &Service, path: &str) {
    browser::sign_in(browser, &service.url, &format!("/repos/{REPOSITORY}{path}")).await;
}

async fn assert_names_stay_text(browser: &Client) {
    shown(browser, HOSTILE).await;
    assert_eq!(
        evaluate(browser, "[document.querySelectorAll('body script').length, 'wasRun' in window]").await,
        json!([0, false])
    );
    assert_fits_a_phone(browser).await;
}

#[tokio::test]
async fn a_comparison_is_filtered_searched_opened_and_narrowed_to_another_range() {
    in_browser(async |browser| {
        let repo = Repo::default();
        let script = |time: u32| json!({format!("{HOSTILE}[1]"): time, format!("{HOSTILE}[4]"): 4000, format!("{HOSTILE}[16]"): 16000, "write": 3000 - time});
        let base = repo.scripted_config("").script(script(1000)).commit("Base");
        let middle = repo.branch("topic").script(script(1250)).commit("First half");
        let head = repo.script(script(2000)).commit("Second half");
        let service = Service::start(PROGRAM, &["serve"]).await;
        service.add(&repo, &[]);
        service.deliver("pull_request", &payloads::pull_request("opened", 1, &base, &head)).await;
        service.ended(1).await;
        sign_in(&browser, &service, "/pulls/1").await;
        shown(&browser, &format!("Time against N: {HOSTILE}[‹N›]")).await;

        click(&browser, ".opener").await;
        assert_has(shown(&browser, "Speedup, pair by pair").await, &format!("photofinish compare {} ", &base[..12]));
        assert_names_stay_text(&browser).await;

        type_into(&browser, "[type=search]", "SCRIPT\n").await;
        becomes(&browser, &format!("{NAMES}.length"), json!(3)).await;
        click(&browser, ".chip[href*=untouched]").await;
        becomes(&browser, "location.search", json!("?q=SCRIPT&status=untouched")).await;
        browser.find(Locator::Css("[name=sort]")).await.unwrap().select_by_value("largest").await.unwrap();
        click(&browser, "[role=search] button").await;
        becomes(&browser, NAMES, json!([format!("{HOSTILE}[16]"), format!("{HOSTILE}[4]")])).await;
        let csv = evaluate(&browser, "document.querySelector('a[href*=csv]').getAttribute('href')").await;
        let csv = service.page(text(&csv)).await;
        assert_eq!(csv.lines().count(), 3);
        assert_has(&csv, &format!(",'{HOSTILE}[16],time,ns,untouched,16000,16000,"));
        browser.find(Locator::Css("[data-copy-from]")).await.unwrap().click().await.unwrap();
        shown(&browser, "Copied").await;

        click(&browser, &format!("button[form=measure][value='{middle}']")).await;
        becomes(&browser, "document.querySelector('.figure strong').innerText", json!("−20%")).await;
        browser.goto(&format!("{}/repos/{REPOSITORY}/pulls/1", service.url)).await.unwrap();
        assert_has(text(&evaluate(&browser, "document.querySelector('.commits').innerText").await), "−20%");
        click(&browser, &format!("[name=base][value='{middle}']")).await;
        click(&browser, "button[form=range]").await;
        shown(&browser, "Chained: ").await;
        assert_eq!(evaluate(&browser, "document.querySelector('.figure strong').innerText").await, "−38%");
    })
    .await;
}

#[tokio::test]
async fn two_runs_are_picked_and_a_trend_point_leads_to_its_comparison() {
    in_browser(async |browser| {
        let repo = Repo::default();
        let commits: Vec<String> = (0..14).map(|number| repo.commit(&format!("Change number {number}."))).collect();
        repo.git(&["tag", "<script>", &commits[3]]);
        let service = Service::start(PROGRAM, &["serve", "--no-runner"]).await;
        service.add(&repo, &[]);
        for (number, commit) in commits.iter().enumerate() {
            upload(&service, commit, "box", &[(HOSTILE, if number < 7 { 1000.0 } else { 250.0 }), ("calm", 50.0)])
                .await;
        }
        indexed(&service).await;

        sign_in(&browser, &service, "/runs").await;
        type_into(&browser, "[type=search]", "number 9.\n").await;
        becomes(&browser, "document.querySelectorAll('.list a.name').length", json!(1)).await;
        click(&browser, ".list a.name").await;
        assert_has(shown(&browser, "Total of 2 benchmarks").await, "300 ns");
        assert_names_stay_text(&browser).await;
        type_into(&browser, "[name=base]", "number 2.").await;
        becomes(&browser, "document.querySelectorAll('#runs option').length", json!(1)).await;
        let picked = evaluate(&browser, "document.querySelector('#runs option').value").await;
        type_into(&browser, "[name=base]", &format!("{}\n", text(&picked))).await;
        let page = shown(&browser, "best improvement").await;
        [&commits[2][..7], &commits[9][..7], "×4.0"].iter().for_each(|part| assert_has(&page, part));

        click(&browser, ".tabs a[href$=trends]").await;
        shown(&browser, "largest changes first").await;
        assert_names_stay_text(&browser).await;
        click(&browser, ".trend-list a").await;
        assert_has(shown(&browser, "14 commits, in first-parent order").await, "<script>");
        assert_names_stay_text(&browser).await;
        let badge = evaluate(&browser, "document.querySelector('a[href*=badge]').getAttribute('href')").await;
        let badge = service.page(text(&badge)).await;
        assert!(badge.contains("250 ns") && badge.contains("wasRun") && !badge.contains("<script"), "{badge}");

        click(&browser, "button[value=confirmed]").await;
        shown(&browser, "Undo").await;
        browser.find(Locator::Css("circle.step")).await.unwrap().click().await.unwrap();
        let page = shown(&browser, "best improvement").await;
        [&commits[6][..7], &commits[7][..7], "×4.0"].iter().for_each(|part| assert_has(&page, part));
    })
    .await;
}

//! The repository's overview, and what release notes need.

use photofinish_testkit::{Repo, Service};
use serde_json::json;

use super::browser::{evaluate, in_browser, press, shown, sign_in};
use crate::history::trends::{indexed, upload};
use crate::{Change, PROGRAM, assert_has, text};

#[tokio::test]
async fn the_overview_says_what_has_changed_since_the_tag_and_what_is_noisy() {
    in_browser(async |browser| {
        let repo = Repo::default();
        let commits: Vec<String> = (0..24).map(|number| repo.commit(&format!("Commit {number}"))).collect();
        repo.git(&["tag", "v1.0", &commits[10]]);
        let service = Service::start(PROGRAM, &["serve", "--no-runner"]).await;
        service.add(&repo, &[]);
        for (number, commit) in commits.iter().enumerate() {
            let stepped = |at: usize, after: f64| if number < at { 300.0 } else { after };
            let noisy = 100.0 + (number * 7 % 5) as f64;
            let times =
                [("io.py::read", stepped(16, 400.0)), ("io.py::early", stepped(7, 100.0)), ("io.py::noisy", noisy)];
            upload(&service, commit, "box", &times).await;
        }
        indexed(&service).await;

        sign_in(&browser, &service.url, "/repos/acme/arrays").await;
        let part = async |id: &str| {
            text(&evaluate(&browser, &format!("document.getElementById('{id}').innerText")).await).to_owned()
        };
        let since = part("since-tag").await;
        ["v1.0", "1 worse and 0 better", "13 of 13 commits", "read", "−25%"]
            .iter()
            .for_each(|words| assert_has(&since, words));
        assert!(!since.contains("early"), "{since}");
        assert_has(part("open-steps").await, "Open steps 2");
        assert_has(part("open-steps").await, "takes 33% longer");
        let noisiest = part("noisiest").await;
        assert!(noisiest.contains("noisy") && !noisiest.contains("read"), "{noisiest}");

        let markdown = evaluate(&browser, "document.querySelector('#badge [data-copy]').dataset.copy").await;
        assert_eq!(
            markdown,
            format!("[![Benchmarks]({0}/repos/acme/arrays/badge.svg)]({0}/repos/acme/arrays)", service.url)
        );
        assert_has(service.page("/repos/acme/arrays/badge.svg?name=read").await, "400 ns");
        press(&browser, "Compare v1.0 with main").await;
        shown(&browser, "main against v1.0").await;
    })
    .await;
}

#[tokio::test]
async fn two_tags_are_offered_and_keep_their_names_and_rows_sort_by_their_numbers() {
    let sizes = |time: u32| json!({"read[1000]": time, "read[10000]": 100, "read[200]": 100});
    let change = Change::new("", sizes(300), sizes(400));
    change.repo.git(&["tag", "v1", &change.base]);
    change.repo.git(&["tag", "v2", &change.head]);
    let service = change.serve(&[]).await;
    service.post("/measure", json!({"base": change.base, "head": change.head})).await.error_for_status().unwrap();
    service.until("/comparisons/1", |view| view["state"] == "done").await;
    indexed(&service).await;

    let page = async |path: &str| service.page(&format!("/repos/acme/arrays{path}")).await;
    assert_has(page("/compare").await, "<option value=\"v2\"");
    assert_has(page("/compare/v1...v2").await, "<title>v2 against v1");
    let markdown = page("/compare/v1...v2?format=markdown").await;
    for (tag, commit) in [("v1", &change.base), ("v2", &change.head)] {
        assert_has(&markdown, &format!("{tag} ({})", &commit[..7]));
    }
    let csv = page("/compare/v1...v2?format=csv&sort=name").await;
    assert!(
        csv.find("read[200]") < csv.find("read[1000]") && csv.find("read[1000]") < csv.find("read[10000]"),
        "{csv}"
    );
}

//! Whether the list of trends and a benchmark's chart tell the truth.

use chrono::{TimeDelta, Utc};
use fantoccini::Client;
use photofinish_testkit::Service;
use serde_json::{Value, json};

use super::browser::{
    becomes, click, devtools, evaluate, in_browser, middle_of, press, shown, sign_in, tap, use_a_phone,
};
use super::steps::visit;
use crate::history::trends::{indexed, upload};
use crate::project::Project;
use crate::{assert_has, succeeded, text};

/// Each row of the list, as its name, its colour and its change.
async fn rows(browser: &Client) -> Value {
    let row = "(row) => [row.querySelector('.name').innerText, row.querySelector('.change')?.classList[2], row.querySelector('.change')?.innerText.trim()]";
    evaluate(browser, &format!("[...document.querySelectorAll('.trend-list > li')].map({row})")).await
}

/// Imports a `data.js` of commits that git does not have, so many days apart, with this time for `read` on each.
async fn import(service: &Service, days_apart: i64, times: impl ExactSizeIterator<Item = u32>) {
    let start = Utc::now() - TimeDelta::days(days_apart * times.len() as i64);
    let entry = |(time, number): (u32, i64)| {
        json!({"commit": {"id": format!("{number:07}{}", "a".repeat(33)), "message": format!("Change <{number}>\r\n\r\nWhy")},
               "date": (start + TimeDelta::days(days_apart * number)).timestamp_millis(), "tool": "cargo",
               "benches": [{"name": "read", "value": time, "unit": "ns/iter"}]})
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    let entries: Value = times.zip(0..).map(entry).collect();
    std::fs::write(&file, format!("window.BENCHMARK_DATA = {}", json!({"entries": {"Rust": entries}}))).unwrap();
    succeeded(service.command(&["import", "--repo", "acme/arrays"]).arg(file.path()).output().unwrap());
    indexed(service).await;
}

#[tokio::test]
async fn the_list_shows_the_newest_commits_news_and_no_repaired_loss() {
    in_browser(async |browser| {
        let Project { repo, service } = Project::new(&["--no-runner"]).await;
        for number in 0..16 {
            let (is_newest, wobble) = (number == 15, f64::from(number * 7 % 5));
            let metric = |name: &str, unit: &str, value: f64| json!([{"name": name, "unit": unit, "better": "lower", "value": value, "gated": true}]);
            let timed = |name: &str, time: f64| json!({"name": name, "status": "ok", "metrics": metric("time", "ns", time + wobble)});
            let mut benchmarks = vec![
                timed("calm", 1000.0),
                timed("tripled", if is_newest { 3000.0 } else { 1000.0 }),
                timed("repaired", if (8..15).contains(&number) { 1500.0 } else { 1000.0 }),
                timed("undone", if (5..10).contains(&number) { 1500.0 } else { 1000.0 }),
                json!({"name": "leaks", "status": "ok", "metrics": metric("allocations", "", if is_newest { 5.0 } else { 0.0 })}),
                if is_newest { json!({"name": "broken", "status": "failed", "metrics": []}) } else { timed("broken", 1000.0) },
            ];
            benchmarks.extend((!is_newest).then(|| timed("deleted", 1000.0)));
            let body = json!({"commit": repo.commit("Work"), "branch": "main", "results": {"benchmarks": benchmarks}});
            service.post("/uploads", body).await.error_for_status().unwrap();
        }
        indexed(&service).await;
        visit(&browser, &service, "/trends").await;
        let rows = rows(&browser).await;
        let news = json!([
            ["broken", "bad", "✕ Fails"], ["tripled", "bad", "▼ ×3.0 slower"], ["leaks", "bad", "▼ 0 → 5.00"], ["deleted", "warn", "− Gone"]
        ]);
        let (first, rest) = rows.as_array().unwrap().split_at(4);
        assert_eq!(json!(first), news);
        assert!(rest.len() == 3 && rest.iter().all(|row| row[1] == "plain"), "{rest:?}");
        press(&browser, "broken").await;
        shown(&browser, "It fails on the newest measured commit").await;

        visit(&browser, &service, "/steps").await;
        shown(&browser, "recovered by").await;
        let undone = "[...document.querySelectorAll('.steps > li')].filter((row) => row.innerText.includes('undone'))";
        let tones = evaluate(&browser, &format!("{undone}.map((row) => row.firstElementChild.classList[2])")).await;
        assert_eq!(tones, json!(["good", "plain"]));
    })
    .await;
}

#[tokio::test]
async fn the_default_range_has_the_change_that_the_list_links_to_and_an_import_keeps_its_messages() {
    in_browser(async |browser| {
        let Project { repo: _repo, service } = Project::new(&["--no-runner"]).await;
        import(&service, 40, (0..28).map(|number| if number < 8 { 100 } else { 150 })).await;
        visit(&browser, &service, "/trends").await;
        assert_eq!(rows(&browser).await, json!([["read", "bad", "▼ −33%"]]));
        press(&browser, "read").await;
        let page = shown(&browser, "28 commits").await;
        assert_eq!(evaluate(&browser, "document.querySelectorAll('circle.step').length").await, 1);
        assert_has(&page, "0000027 Change <27> ·");
        assert_has(&page, "up to “Change <8>”");
        press(&browser, "Year").await;
        shown(&browser, "10 commits").await;
    })
    .await;
}

#[tokio::test]
async fn a_point_is_read_by_touch_and_a_ring_opens_its_own_commit() {
    in_browser(async |browser| {
        let Project { repo: _repo, service } = Project::new(&["--no-runner"]).await;
        import(&service, 1, (0..300).map(|number| if number < 150 { 100 } else { 150 })).await;
        visit(&browser, &service, "/benchmark?name=read").await;
        let ring = middle_of(&browser, "document.querySelector('circle.step')").await;
        for kind in ["mousePressed", "mouseReleased"] {
            let press = json!({"type": kind, "x": ring["x"], "y": ring["y"], "button": "left", "clickCount": 1});
            devtools(&browser, "Input.dispatchMouseEvent", press).await;
        }
        shown(&browser, "0000150 against 0000149").await;

        use_a_phone(&browser, 390).await;
        visit(&browser, &service, "/benchmark?name=read").await;
        tap(&browser, &middle_of(&browser, "document.querySelector('circle')").await).await;
        assert_has(shown(&browser, " · 100 ns · Open").await, "0000000 · ");
        let mut near = middle_of(&browser, "document.querySelector('circle.step')").await;
        near["x"] = json!(near["x"].as_f64().unwrap() + 6.0);
        tap(&browser, &near).await;
        shown(&browser, "150 ns · a step of −33% · Open").await;
        click(&browser, ".reading a").await;
        shown(&browser, "0000150 against 0000149").await;
    })
    .await;
}

#[tokio::test]
async fn tags_do_not_print_over_each_other_at_any_width() {
    in_browser(async |browser| {
        let Project { repo, service } = Project::new(&["--no-runner"]).await;
        for number in 0..11 {
            let commit = repo.commit("Release");
            for kind in ["release", "nightly"] {
                repo.git(&["tag", &format!("{kind}-2026.{number:02}")]);
            }
            upload(&service, &commit, "box", &[("read", 100.0)]).await;
        }
        indexed(&service).await;
        let boxes = "[...document.querySelectorAll('.mark text')].map((one) => one.getBoundingClientRect()).filter((box) => box.width)";
        for (width, least) in [(1280, 4), (870, 4), (390, 1), (320, 1)] {
            use_a_phone(&browser, width).await;
            visit(&browser, &service, "/benchmark?name=read").await;
            let edges = evaluate(&browser, &format!("{boxes}.sort((a, b) => a.x - b.x).flatMap((box) => [box.left, box.right])")).await;
            let edges: Vec<f64> = serde_json::from_value(edges).unwrap();
            assert!(edges.len() >= 2 * least && edges.is_sorted() && edges[edges.len() - 1] < f64::from(width), "{width}: {edges:?}");
        }
    })
    .await;
}

#[tokio::test]
async fn dismissing_a_step_takes_the_red_away_and_ignoring_takes_the_steps_away() {
    in_browser(async |browser| {
        let Project { repo: _repo, service } = Project::new(&["--no-runner"]).await;
        import(&service, 1, (0..20).map(|number| if number < 10 { 100 } else { 150 })).await;
        sign_in(&browser, &service.url, "/repos/acme/arrays/benchmark?name=read").await;
        press(&browser, "Ignore").await;
        assert!(!shown(&browser, "This benchmark is ignored").await.contains("Dismiss"));
        assert_eq!(evaluate(&browser, "document.querySelectorAll('circle.step').length").await, 0);
        let page = browser.current_url().await.unwrap();
        visit(&browser, &service, "/trends").await;
        assert_eq!(rows(&browser).await, json!([["read", null, null]]));

        browser.goto(page.as_str()).await.unwrap();
        press(&browser, "Restore").await;
        press(&browser, "Dismiss").await;
        becomes(&browser, "document.querySelector('.steps > li').dataset.decision", json!("dismissed")).await;
        indexed(&service).await;
        visit(&browser, &service, "/trends").await;
        assert_eq!(text(&rows(&browser).await[0][1]), "plain");
    })
    .await;
}

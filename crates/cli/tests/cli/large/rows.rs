//! Rows that are judged in batches and stored in parts must read as if they were whole.

use std::collections::BTreeMap;
use std::ops::Range;

use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{Repo, Service, eventually};
use serde_json::{Value, json};

use super::upload;
use crate::{PROGRAM, assert_has, row, text};

const SIZE: usize = 5600;

fn name(file: &str, number: usize) -> String {
    format!("{file}.py::test_case[{number}]")
}

fn on_base(numbers: Range<usize>) -> impl Iterator<Item = (String, f64)> {
    numbers.map(|number| (name("old", number), 1000.0))
}

/// Every eighth is slower, and each has a figure of its own. The first 40 have moved, to a name in another batch.
fn on_head(numbers: Range<usize>) -> impl Iterator<Item = (String, f64)> {
    numbers.map(|number| {
        let usual = if number % 8 == 0 { 1500.0 } else { 1000.0 };
        (name(if number < 40 { "zmoved" } else { "old" }, number), usual + number as f64 / 1000.0)
    })
}

async fn send(service: &Service, place: &Value, times: impl Iterator<Item = (String, f64)>) {
    assert!(upload(service, place.clone(), times).await.status().is_success());
}

/// Polls the page, since the JSON is large.
async fn shows(service: &Service, words: &str) {
    let is_judged = || service.sql("select count(*) from tasks where kind in ('judge', 'publish')") == "0";
    eventually(words, async || {
        (is_judged() && page(service, "/pulls/1?status=failed").await.contains(words)).then_some(())
    })
    .await;
}

async fn page(service: &Service, path: &str) -> String {
    service.page(&format!("/repos/{REPOSITORY}{path}")).await
}

/// Each row's suite, testbed, name and metric.
async fn shown(service: &Service, path: &str) -> Vec<String> {
    let page = page(service, path).await;
    page.split("data-key=\"")
        .skip(1)
        .map(|rest| rest.split('"').next().unwrap().to_owned())
        .filter(|key| key.contains("::"))
        .collect()
}

fn keys(comparison: &Value, test: impl Fn(&Value) -> bool) -> Vec<String> {
    let rows = comparison["benchmarks"].as_array().unwrap().iter().filter(|row| test(row));
    rows.map(|row| ["suite", "testbed", "name", "metric"].map(|field| text(&row[field])).join(" ")).collect()
}

fn counts(comparison: &Value) -> BTreeMap<&str, usize> {
    let stated = comparison["counts"].as_object().unwrap().iter();
    let stated = stated.map(|(status, count)| (status.as_str(), count.as_u64().unwrap() as usize));
    let counts: BTreeMap<_, _> = stated.filter(|(_, count)| *count > 0).collect();
    for (status, count) in &counts {
        assert_eq!(keys(comparison, |row| row["status"] == *status).len(), *count, "{status}");
    }
    counts
}

#[tokio::test]
async fn large_uploads_are_judged_paged_downloaded_and_acknowledged_like_small_ones() {
    let (repo, service) = (Repo::default(), Service::start(PROGRAM, &["serve", "--no-runner"]).await);
    let (base, head) = (repo.commit("Base"), repo.branch("topic").commit("Head"));
    service.add(&repo, &[]);
    let of_base = json!({"commit": base, "branch": "main"});
    let of_head = |key| json!({"commit": head, "key": key, "pull_request": {"number": 1, "base": base}});
    send(&service, &of_base, on_base(0..5100)).await;
    send(&service, &of_base, on_base(5100..SIZE)).await;
    send(&service, &of_head("first"), on_head(0..500)).await;
    shows(&service, "base came in 2 parts, and head in 1 so far").await;
    // Head lacks the last three, and has two of its own.
    send(&service, &of_head("second"), on_head(500..SIZE - 3).chain(on_head(9001..9003))).await;
    shows(&service, "700 regressions").await;

    let comparison = &service.json("/pulls/1").await["comparison"];
    assert_eq!(counts(comparison), [("new", 2), ("regression", 700), ("removed", 3), ("untouched", 4897)].into());
    assert_eq!(comparison["headline"], "−34% · 700 regressions · 2 new · 3 removed · 4897 untouched");
    assert_eq!(service.github.verdict(&head).await.state, "failure");
    let moved = row(comparison, &name("zmoved", 8));
    assert_eq!((text(&moved["status"]), text(&moved["renamed_from"])), ("regression", &*name("old", 8)));
    let all = keys(comparison, |_| true);
    let slowest_first: Vec<_> =
        on_head(0..SIZE).step_by(8).map(|(name, _)| format!("default default {name} time")).collect();
    assert!(all[..700].iter().eq(slowest_first.iter().rev()));

    assert_eq!(shown(&service, "/pulls/1?page=2").await, all[500..1000]);
    assert_eq!(shown(&service, "/pulls/1?page=12").await, all[5500..]);
    assert_eq!(shown(&service, "/pulls/1?status=untouched&page=3").await, all[1705..2205]);
    assert_eq!(shown(&service, "/pulls/1?q=ZMOVED").await, keys(comparison, |row| text(&row["name"]).starts_with('z')));
    assert_eq!(
        shown(&service, "/pulls/1?sort=name&page=2").await[0],
        format!("default default {} time", name("old", 540))
    );
    assert_eq!(shown(&service, "/pulls/1?metric=size&page=12").await.len(), 102);
    assert_has(page(&service, "/pulls/1?open=old.py::test_case[4001]").await, "Show all rows");
    let csv = page(&service, "/pulls/1?format=csv&sort=best&status=regression").await;
    let in_csv: Vec<_> =
        csv.lines().skip(1).map(|line| line.splitn(5, ',').take(4).collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(in_csv, slowest_first);
    assert_eq!(page(&service, "/pulls/1?format=markdown").await.matches("test\\_case").count(), all.len() + 40);
    let exported = &service.json("/export").await["runs"][0]["run"]["benchmarks"];
    assert!(
        exported.as_array().unwrap().iter().map(|run| text(&run["name"])).eq(on_base(0..5100).map(|(name, _)| name))
    );
    assert_eq!(exported[5099]["metrics"][1]["stated"], 7.0);
    let (mut sizes, mut after) = (Vec::new(), json!(1));
    while !after.is_null() {
        let page = service.json(&format!("/export?after={after}")).await;
        sizes.extend(
            page["runs"].as_array().unwrap().iter().map(|run| run["run"]["benchmarks"].as_array().unwrap().len()),
        );
        after = page["next"].clone();
    }
    assert_eq!(sizes, [500, 500, 5099]);

    // An upload that lacks a regressed benchmark does not lift its regression.
    send(&service, &of_head("second"), on_head(600..SIZE)).await;
    shows(&service, "700 regressions · 88 removed").await;
    assert_has(page(&service, "/pulls/1").await, "680 more");
    assert!(service.post("/pulls/1/acknowledge", json!({"reason": "Intended"})).await.status().is_success());
    let comparison = &service.json("/pulls/1").await["comparison"];
    assert_eq!(
        (text(&comparison["gate"]), keys(comparison, |row| row["acknowledged_by"].is_string()).len()),
        ("passed", 700)
    );
    // The least of the regressions is far from the rows that the gate reads first.
    send(&service, &of_head("third"), [(name("old", 501), 1100.0)].into_iter()).await;
    shows(&service, "701 regressions").await;
    assert_eq!(service.github.states(&head).pop().unwrap(), "failure");
}

#[tokio::test]
async fn a_large_job_and_a_large_upload_are_shown_in_one_order() {
    let (repo, service) = (Repo::default(), Service::start(PROGRAM, &["serve"]).await);
    let stated = |times: &mut dyn Iterator<Item = (String, f64)>| {
        times.map(|(name, value)| json!({"name": name, "unit": "B", "value": value})).collect::<Value>().to_string()
    };
    let config = "[[suite]]\nname = 'job'\nharness = 'file'\nrun = 'cp stated.json $PHOTOFINISH_OUTPUT'\n";
    let base =
        repo.write("photofinish.toml", config).write("stated.json", stated(&mut on_base(40..SIZE))).commit("Base");
    let mut other_figures = on_head(40..SIZE).map(|(name, value)| (name, value + 0.0005));
    let head = repo.branch("topic").write("stated.json", stated(&mut other_figures)).commit("Head");
    service.add(&repo, &[]);
    send(&service, &json!({"commit": base, "branch": "main"}), on_base(0..SIZE)).await;
    service.deliver("pull_request", &payloads::pull_request("opened", 1, &base, &head)).await;
    send(&service, &json!({"commit": head, "pull_request": {"number": 1, "base": base}}), on_head(0..SIZE)).await;
    shows(&service, "1395 regressions").await;
    assert_eq!(
        service.sql("select string_agg(source, ' ' order by source) from row_lists where expires_at is null and comparison_id = 2"),
        "jobs uploads"
    );

    let comparison = &service.json("/pulls/1").await["comparison"];
    assert_eq!(counts(comparison), [("regression", 1395), ("untouched", 9765)].into());
    let all = keys(comparison, |_| true);
    assert_eq!([&all[0][..4], &all[1][..8]], ["job ", "default "]);
    for number in [2, 3, 13, 23] {
        assert_eq!(shown(&service, &format!("/pulls/1?page={number}")).await, all.chunks(500).nth(number - 1).unwrap());
    }
    assert_eq!(
        shown(&service, "/pulls/1?suite=job&page=2").await,
        keys(comparison, |row| row["suite"] == "job")[500..1000]
    );
}

#[tokio::test]
async fn two_large_runs_are_judged_on_request_once_for_all_their_pages() {
    let (repo, service) = (Repo::default(), Service::start(PROGRAM, &["serve", "--no-runner"]).await);
    repo.commit("Start");
    service.add(&repo, &[]);
    // A pull request's uploads are not indexed, which keeps the test quick.
    let place = |digit: &str| json!({"commit": digit.repeat(40), "pull_request": {"number": 1, "base_branch": "main"}});
    send(&service, &place("a"), on_base(0..12_000)).await;
    send(&service, &place("b"), on_head(11_200..20_400)).await;
    let comparison = service.json("/compare/run:1...run:2").await;
    assert_eq!(
        counts(&comparison),
        [("new", 8400), ("regression", 100), ("removed", 11_200), ("untouched", 700)].into()
    );
    let last = shown(&service, "/compare/run:1...run:2?page=41").await;
    assert_eq!((last.len(), last.last().unwrap()), (400, &format!("default default {} time", name("old", 11_201))));
    assert_eq!(service.sql("select count(*) from row_lists where source = 'request'"), "1");
}

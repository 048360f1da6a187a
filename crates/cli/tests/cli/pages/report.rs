//! The HTML report, opened from a file.

use std::fs;

use serde_json::{Value, json};

use super::browser::{assert_fits_a_phone, click, evaluate, in_browser, log, shown, type_into};
use crate::{Change, assert_has, run_compare, text};

const HOSTILE: &str = "</template></script><img src=x onerror=alert(1)>\"'&amp;";

#[tokio::test]
async fn the_report_works_offline_and_agrees_with_the_json() {
    let change = Change::new(
        "",
        json!({HOSTILE: 1000, "faster": 502_600_000, "same": 1000, "broken": 1000}),
        json!({HOSTILE: 1250, "faster": 70_200_000, "same": 1000, "broken": {"does": "raise", "reason": HOSTILE}}),
    );
    let worker = fs::read_to_string(change.repo.path().join("worker.py")).unwrap();
    change.repo.write("worker.py", worker.replace("\"work\"", &format!("{HOSTILE:?}"))).commit("Rename the function");
    change.repo.branch("<b>topic");
    let output = run_compare(&change.repo, &["main", "<b>topic", "--format", "html", "--save", "saved.json"]);
    let file = change.repo.write("report.html", output.stdout).path().join("report.html");
    let saved: Value = serde_json::from_slice(&fs::read(change.repo.path().join("saved.json")).unwrap()).unwrap();
    let address = format!("file://{}", file.display());

    in_browser(async move |browser| {
        browser.goto(&address).await.unwrap();
        assert_has(shown(&browser, "One call").await, "<b>topic");
        assert_has(text(&evaluate(&browser, "document.title").await), text(&saved["headline"]));
        let rows = "[...document.querySelectorAll('tr[data-status]')].map((row) => \
                    [row.querySelector('.name').title, row.dataset.status, row.querySelector('.change').firstChild?.data ?? ''])";
        let of_json = |row: &Value| json!([row["name"], row["status"], row["display"].as_str().unwrap_or_default()]);
        let expected: Value = saved["benchmarks"].as_array().unwrap().iter().map(of_json).collect();
        assert_eq!((evaluate(&browser, rows).await, expected.as_array().unwrap().len()), (expected.clone(), 4));
        assert_has(shown(&browser, "502.6 ms").await, "70.2 ms");

        // The first regression is open, with its charts and its flame graph.
        let count = async |selector: &str| {
            evaluate(&browser, &format!("document.querySelectorAll({selector:?}).length")).await.as_u64().unwrap()
        };
        assert!(count("tr.detail svg").await > 0);
        assert_eq!(evaluate(&browser, "document.querySelector('.frames .frame:last-child').innerText").await, HOSTILE);
        click(&browser, "tr[data-status=improvement] .opener").await;
        assert_eq!([count("tr.detail").await, count("main img, h1 b").await], [2, 0]);
        assert_fits_a_phone(&browser).await;

        let visible = "[...document.querySelectorAll('tr[data-status]')] \
                       .filter((row) => row.checkVisibility()).map((row) => row.dataset.status)";
        click(&browser, ".chip[value=improvement]").await;
        assert_eq!(evaluate(&browser, visible).await, json!(["improvement"]));
        click(&browser, ".chip[value='']").await;
        type_into(&browser, "main > .toolbar [type=search]", "SAME").await;
        assert_eq!(evaluate(&browser, visible).await, json!(["untouched"]));

        // The browser logs a request even if the report's content policy then blocks it.
        let events = log(&browser, "performance").await.into_iter();
        let events = events.map(|event| serde_json::from_str::<Value>(&event).unwrap()["message"].take());
        let requests: Vec<String> = (events.filter(|event| event["method"] == "Network.requestWillBeSent"))
            .map(|event| text(&event["params"]["request"]["url"]).to_owned())
            .filter(|url| !url.starts_with("data:"))
            .collect();
        assert_eq!(requests, [address]);
        assert_eq!(log(&browser, "browser").await, [""; 0]);
    })
    .await;
}

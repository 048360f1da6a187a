//! The pages, in Chromium.

use std::process::Command;

use fantoccini::wd::WebDriverCompatibleCommand;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use photofinish_testkit::{ADMIN_TOKEN, Process, eventually};
use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use crate::{Change, assert_has, text};

async fn start_browser() -> (Process, Client) {
    let mut driver = Process::spawn(Command::new("chromedriver").arg("--port=0"));
    let port = driver.line_after("started successfully on port ").await;
    let mut args = vec![
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--disable-dev-shm-usage",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--window-size=1280,900",
    ];
    if nix::unistd::Uid::effective().is_root() {
        args.push("--no-sandbox");
    }
    let mut builder = ClientBuilder::new(HttpConnector::new());
    let capabilities = json!({"goog:chromeOptions": {"args": args}, "goog:loggingPrefs": {"performance": "ALL"}});
    builder.capabilities(capabilities.as_object().unwrap().clone());
    let browser = builder.connect(&format!("http://127.0.0.1:{}", port.trim_end_matches('.'))).await.unwrap();
    (driver, browser)
}

pub async fn evaluate(browser: &Client, expression: &str) -> Value {
    browser.execute(&format!("return {expression}"), Vec::new()).await.unwrap()
}

pub async fn becomes(browser: &Client, expression: &str, wanted: Value) {
    let value = async || browser.execute(&format!("return {expression}"), Vec::new()).await.ok();
    eventually(expression, async || value().await.filter(|value| *value == wanted)).await;
}

/// A command that only Chromium's driver has: its path and its body.
#[derive(Debug)]
struct DriverCommand(&'static str, Value);

impl WebDriverCompatibleCommand for DriverCommand {
    fn endpoint(&self, driver: &Url, session: Option<&str>) -> Result<Url, url::ParseError> {
        driver.join(&format!("session/{}/{}", session.unwrap(), self.0))
    }

    fn method_and_body(&self, _: &Url) -> (Method, Option<String>) {
        (Method::POST, Some(self.1.to_string()))
    }
}

/// Calls a method of the DevTools protocol.
pub async fn devtools(browser: &Client, method: &str, parameters: Value) {
    browser.issue_cmd(DriverCommand("goog/cdp/execute", json!({"cmd": method, "params": parameters}))).await.unwrap();
}

/// The messages of the console (`browser`), or the events of the page and the network (`performance`).
pub async fn log(browser: &Client, kind: &'static str) -> Vec<String> {
    let entries = browser.issue_cmd(DriverCommand("se/log", json!({"type": kind}))).await.unwrap();
    entries.as_array().unwrap().iter().map(|entry| text(&entry["message"]).to_owned()).collect()
}

/// Waits until the page shows `part`, and returns all that it shows.
pub async fn shown(browser: &Client, part: &str) -> String {
    let visible =
        async || browser.execute("return document.body.innerText", Vec::new()).await.ok()?.as_str().map(str::to_owned);
    eventually(part, async || visible().await.filter(|text| text.contains(part))).await
}

/// In the page itself, since a live page may move its elements.
pub async fn click(browser: &Client, selector: &str) {
    evaluate(browser, &format!("document.querySelector({selector:?}).click()")).await;
}

/// Makes the window a phone's, with a touch screen.
pub async fn use_a_phone(browser: &Client, width: u32) {
    let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": true});
    devtools(browser, "Emulation.setDeviceMetricsOverride", screen).await;
    devtools(browser, "Emulation.setTouchEmulationEnabled", json!({"enabled": true})).await;
}

/// Scrolls to the element that `expression` gives, and returns the middle of it.
pub async fn middle_of(browser: &Client, expression: &str) -> Value {
    let middle =
        "(element) => { element.scrollIntoView({block: 'center'}); const box = element.getBoundingClientRect();
                  return {x: box.x + box.width / 2, y: box.y + box.height / 2}; }";
    evaluate(browser, &format!("({middle})({expression})")).await
}

/// Touches the screen there, whatever lies under the finger.
pub async fn tap(browser: &Client, place: &Value) {
    devtools(browser, "Input.dispatchTouchEvent", json!({"type": "touchStart", "touchPoints": [place]})).await;
    devtools(browser, "Input.dispatchTouchEvent", json!({"type": "touchEnd", "touchPoints": []})).await;
}

/// Presses the button or follows the link that has exactly this text.
pub async fn press(browser: &Client, label: &str) {
    let all = "[...document.querySelectorAll('main button, main a, main summary')]";
    let found = format!("{all}.find((element) => element.textContent.trim() === {label:?})");
    becomes(browser, &format!("Boolean({found})"), json!(true)).await;
    evaluate(browser, &format!("{found}.click()")).await;
}

pub async fn value_of(browser: &Client, selector: &str) -> String {
    text(&evaluate(browser, &format!("document.querySelector({selector:?}).value")).await).to_owned()
}

pub async fn type_into(browser: &Client, selector: &str, keys: &str) {
    let field = browser.wait().for_element(Locator::Css(selector)).await.unwrap();
    field.clear().await.unwrap();
    field.send_keys(keys).await.unwrap();
}

pub async fn sign_in(browser: &Client, url: &str, next: &str) {
    browser.goto(&format!("{url}/login?next={next}")).await.unwrap();
    type_into(browser, "#token", &format!("{ADMIN_TOKEN}\n")).await;
    shown(browser, "Sign out").await;
}

pub async fn in_browser<F: Future<Output = ()> + 'static>(visit: impl FnOnce(Client) -> F) {
    let (_driver, browser) = start_browser().await;
    // In a task, so that Chromium is closed even if the test fails.
    let tasks = tokio::task::LocalSet::new();
    let outcome = tasks.run_until(tasks.spawn_local(visit(browser.clone()))).await;
    browser.close().await.unwrap();
    outcome.unwrap();
}

pub async fn assert_fits_a_phone(browser: &Client) {
    for width in [400, 1280] {
        browser.set_window_size(width, 900).await.unwrap();
        let overflows = "[...document.querySelectorAll('main *')].some((element) => element.getBoundingClientRect().right > innerWidth)";
        assert_eq!(evaluate(browser, overflows).await, false, "at {width} px");
    }
}

#[tokio::test]
async fn a_maintainer_signs_in_watches_the_job_and_reads_the_verdict() {
    in_browser(visit).await;
}

async fn visit(browser: Client) {
    const HOSTILE: &str = "<img src=x onerror=alert(1)>";
    let long_name = format!("test_slice[{}-the-end]", "slice(None,10,None),".repeat(7));
    let (directory, exposed) = photofinish_testkit::shared_directory();
    let go_on = directory.path().join("go-on");
    let setup =
        format!("setup = \"echo '{HOSTILE} compiling'; until test -e {}; do sleep 0.1; done\"", go_on.display());
    let change = Change::new(
        &setup,
        json!({&long_name: 502_600_000, HOSTILE: 1000, "quiet one": 1000}),
        json!({&long_name: 70_200_000, HOSTILE: 1250, "quiet one": 1000}),
    );
    let service = change.serve_with(&[], &[("PHOTOFINISH_EXPOSE", &exposed)]).await;
    let mut payload = change.opened();
    payload["pull_request"]["title"] = HOSTILE.into();
    service.deliver("pull_request", &payload).await;

    browser.goto(&format!("{}/repos/acme/arrays/pulls/1", service.url)).await.unwrap();
    shown(&browser, "it is private").await;
    click(&browser, "header .button").await;
    browser
        .wait()
        .for_element(Locator::Id("token"))
        .await
        .unwrap()
        .send_keys(&format!("{ADMIN_TOKEN}\n"))
        .await
        .unwrap();

    // The log and the verdict arrive with no reload.
    assert_has(shown(&browser, &format!("\n{HOSTILE} compiling")).await, "Setting up head");
    evaluate(&browser, "window.wasNotReloaded = true").await;
    std::fs::write(go_on, "").unwrap();
    let page = shown(&browser, "worst regression").await;
    assert_eq!(evaluate(&browser, "window.wasNotReloaded").await, true);
    assert_eq!(evaluate(&browser, "document.querySelector('.figure strong').innerText").await, "−20%");
    for part in [&format!("{HOSTILE} #1"), "×7.2", "502.6 ms", "70.2 ms", &long_name, "1 untouched benchmark"] {
        assert_has(&page, part);
    }
    assert!(page.find("−20%") < page.find("×7.2") && !page.contains("quiet one"));
    assert_eq!(
        evaluate(
            &browser,
            "[document.querySelectorAll('main img').length, document.querySelectorAll('main svg').length]"
        )
        .await,
        json!([0, 3])
    );

    click(&browser, "#untouched summary").await;
    shown(&browser, "quiet one").await;
    assert_fits_a_phone(&browser).await;

    click(&browser, ".chip[href*=improvement]").await;
    let statuses = "return [...document.querySelectorAll('tr[data-status]')].map((row) => row.dataset.status)";
    eventually("the filter", async || {
        (browser.execute(statuses, Vec::new()).await.ok()? == json!(["improvement"])).then_some(())
    })
    .await;

    click(&browser, ".brand").await;
    shown(&browser, "1 open pull request").await;
    click(&browser, "main a.name").await;
    shown(&browser, "−20% · 1 regression").await;
    click(&browser, "header button").await;
    shown(&browser, "There is no public repository").await;
}

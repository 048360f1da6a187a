//! Follows every link of a populated server, and checks each kind of page with axe-core.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use fantoccini::Client;
use lazy_regex::regex;
use photofinish_testkit::{ADMIN_TOKEN, Repo, Service, Visitor, payloads};
use serde_json::{Value, json};
use url::Url;

use super::browser::{devtools, evaluate, in_browser, sign_in};
use crate::history::trends::{indexed, upload};
use crate::{PROGRAM, assert_has, source};

const REPOSITORY: &str = "/repos/acme/arrays";
/// Addresses that no link leads to, and the status of each for the administrator.
const WRONG: [(&str, u16); 9] = [
    ("/nowhere", 404),
    ("/logout", 405),
    ("/repos/acme/absent", 404),
    ("/repos/acme/arrays/pulls/99", 404),
    ("/repos/acme/arrays/pulls/one", 400),
    ("/repos/acme/arrays/pulls/1/cancel", 405),
    ("/repos/acme/arrays/compare/v9...main", 404),
    ("/repos/acme/arrays/benchmark?name=absent", 404),
    ("/repos/acme/arrays/trends?page=last", 400),
];

/// A history with a tag and a step, and a pull request in each state.
async fn populated() -> (Repo, Service) {
    let repo = Repo::default();
    let script = |time: Value| json!({"io.py::read[10]": time, "io.py::read[100]": 900, "io.py::read[1000]": 9000});
    repo.scripted_config("").script(script(json!(300)));
    let commits: Vec<String> = (0..12).map(|number| repo.commit(&format!("Commit {number}"))).collect();
    repo.git(&["tag", "v1", &commits[2]]);
    let base = repo.script(script(json!(200))).commit("Speed the reader up");
    let variables = [("PHOTOFINISH_RATE_LIMIT", "off"), ("PHOTOFINISH_GITHUB_URL", "https://github.example")];
    let service = Service::start_with(PROGRAM, &["serve"], &variables).await;
    service.add(&repo, &["--public"]);
    for (number, commit) in commits.iter().enumerate() {
        let times = [("write", if number < 6 { 100.0 } else { 150.0 }), ("open", 50.0 + (number % 3) as f64)];
        upload(&service, commit, "box", &times).await;
    }
    service.deliver("push", &payloads::push("main", &commits[11], &base)).await;

    let branch = |number: u32| repo.switch("main").branch(&format!("topic-{number}"));
    let opened = |number: u32, head: &str| payloads::pull_request("opened", number, &base, head);
    let first = branch(1).script(script(json!(250))).commit("First try");
    service.deliver("pull_request", &opened(1, &first)).await;
    service.ended(1).await;
    repo.commit("Tidy up");
    let second =
        repo.script(json!({"io.py::read[10]": 300, "io.py::read[100]": 500, "io.py::new": 5})).commit("Second try");
    service.deliver("pull_request", &payloads::synchronize(1, &base, &first, &second)).await;
    service
        .deliver("pull_request", &opened(2, &branch(2).script(script(json!({"does": "raise"}))).commit("Raise")))
        .await;
    service
        .deliver("pull_request", &opened(3, &branch(3).scripted_config("setup = \"seq 9; exit 1\"").commit("Break")))
        .await;
    let mut fork = opened(4, &branch(4).commit("From a fork"));
    fork["pull_request"]["head"]["repo"] = json!({"id": 7, "full_name": "stranger/arrays"});
    service.deliver("pull_request", &fork).await;
    let on_a_gpu = Repo::scripted_suite("kernels", "needs = [\"gpu\"]");
    service.deliver("pull_request", &opened(5, &branch(5).scripted_config(&on_a_gpu).commit("Add kernels"))).await;
    repo.switch("main");
    for number in 1..=4 {
        service.ended(number).await;
    }
    service.until("/pulls/5", |view| view["jobs"][0]["state"] == "done").await;
    service.post("/pulls/2/acknowledge", json!({"reason": "Known"})).await.error_for_status().unwrap();
    service.until("", |overview| overview["history"][0]["state"] == "done").await;
    indexed(&service).await;
    let steps = service.json("/steps").await["steps"].take();
    let step = steps.as_array().unwrap().iter().find(|step| step["name"] == "write").unwrap();
    service.post(&format!("/steps/{}", step["id"]), json!({"decision": "confirmed"})).await.error_for_status().unwrap();
    let bisect = format!("/comparisons/{}/bisect", service.json("/pulls/1").await["id"]);
    service.post(&bisect, json!({})).await.error_for_status().unwrap();
    service.until("/bisections", |list| list["bisections"][0]["state"] == "done").await;
    service.until("/notices", |list| list["notices"][0].is_object()).await;
    (repo, service)
}

/// Links that differ only in the values of their filters lead to the same page.
fn page_of(url: &Url) -> String {
    let field = |(name, value): (std::borrow::Cow<'_, str>, std::borrow::Cow<'_, str>)| match &*name {
        "name" | "open" | "format" => format!("{name}={value}"),
        _ => name.into_owned(),
    };
    format!("{} {:?}", url.path(), url.query_pairs().map(field).collect::<BTreeSet<_>>())
}

/// Returns the address of each page that was met.
async fn crawl(service: &Service, visitor: &mut Visitor) -> Vec<Url> {
    let home = Url::parse(&service.url).unwrap();
    let (mut seen, mut pages) = (BTreeSet::new(), Vec::new());
    let mut queue = VecDeque::from([(home.clone(), home.clone())]);
    while let Some((url, parent)) = queue.pop_front() {
        let response = visitor.get(url.as_str()).await;
        assert_eq!(response.status(), 200, "{url}, to which {parent} links");
        if !response.headers()["content-type"].to_str().unwrap().starts_with("text/html") {
            continue;
        }
        for link in regex!(r#" (?:href|src|data-source)="([^"]+)""#).captures_iter(&response.text().await.unwrap()) {
            let target = url.join(&link[1].replace("&#38;", "&").replace("&amp;", "&")).unwrap();
            if target.origin() != home.origin() {
                let known = regex!(
                    r"^https://github\.example/acme/arrays(/(pull/\d+|(commit|blob|compare)/[0-9a-f]{40}|settings/).*)?$"
                );
                assert!(known.is_match(target.as_str()), "{target}, to which {url} links");
            } else if seen.insert(page_of(&target)) {
                queue.push_back((target, url.clone()));
            }
        }
        pages.push(url);
    }
    pages
}

/// One address for each template, and for each pull request, since they are in different states.
fn one_of_each_kind(pages: Vec<Url>) -> Vec<Url> {
    let mut kinds = BTreeMap::new();
    for url in pages {
        let path = regex!(r"/(runs|comparisons|compare|steps)/.+").replace(url.path(), "/$1/").into_owned();
        let is_open = url.path().ends_with("/pulls/1") && url.query_pairs().any(|(name, _)| name == "open");
        kinds.entry((path, is_open)).or_insert(url);
    }
    kinds.into_values().collect()
}

/// What is wrong with the page, with its folds open: by axe-core in both themes, and at a phone's width.
async fn faults(browser: &Client) -> Vec<String> {
    let url = browser.current_url().await.unwrap();
    let axe = std::fs::read_to_string(source("target/axe/node_modules/axe-core/axe.min.js")).unwrap();
    browser.execute(&axe, Vec::new()).await.unwrap();
    evaluate(browser, "document.querySelectorAll('details').forEach((fold) => (fold.open = true))").await;
    let serious = "axe.run({resultTypes: ['violations']}).then(({violations}) => violations
        .filter(({impact}) => impact === 'serious' || impact === 'critical')
        .map(({id, nodes}) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`))";
    let others = "[
        ...[...document.querySelectorAll('button')].map((button) => button.ariaLabel ?? button.textContent.trim())
            .filter((label, place, all) => all.indexOf(label) !== place).map((label) => `two buttons say ${label}`),
        ...(document.documentElement.scrollWidth > document.documentElement.clientWidth ? ['it is too wide'] : []),
        ...(document.querySelector('.brand').offsetHeight > 30 ? ['the name is broken'] : [])]";
    let mut found = Vec::new();
    for (theme, width) in [("light", 1280), ("dark", 360)] {
        let size = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        devtools(browser, "Emulation.setDeviceMetricsOverride", size).await;
        devtools(
            browser,
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": theme}]}),
        )
        .await;
        for check in [serious, others] {
            let all = evaluate(browser, check).await;
            found.extend(all.as_array().unwrap().iter().map(|fault| format!("{url} ({theme}): {fault}")));
        }
    }
    found
}

#[tokio::test]
async fn no_link_is_dead_no_error_is_a_dead_end_and_no_page_has_a_serious_fault() {
    in_browser(async |browser| {
        let (_repo, service) = populated().await;
        let (mut stranger, mut administrator) = (Visitor::default(), Visitor::default());
        administrator.post(&format!("{}/login", service.url), &[("token", ADMIN_TOKEN)]).await;
        let public = crawl(&service, &mut stranger).await;
        let all = crawl(&service, &mut administrator).await;
        for path in ["/pulls/4", "/comparisons/2", "/runs/1", "/benchmark", "/steps", "/bisections/2", "/notices"] {
            assert!(public.iter().any(|url| url.path() == format!("{REPOSITORY}{path}")), "{path} was not reached");
        }

        for (path, status) in WRONG.into_iter().chain([("/fleet", 200), ("/repos/new", 200)]) {
            assert_eq!(administrator.get(&format!("{}{path}", service.url)).await.status(), status, "{path}");
            let page = stranger.get(&format!("{}{path}", service.url)).await.text().await.unwrap();
            assert_has(page.split_once("<main").unwrap().1, "<a ");
        }

        let mut found = Vec::new();
        for path in ["/login", "/fleet", "/repos/acme/arrays/pulls/4", "/repos/acme/arrays/trends?page=last"] {
            browser.goto(&format!("{}{path}", service.url)).await.unwrap();
            found.extend(faults(&browser).await);
        }
        sign_in(&browser, &service.url, "/").await;
        for url in one_of_each_kind(all) {
            browser.goto(url.as_str()).await.unwrap();
            found.extend(faults(&browser).await);
        }
        assert!(found.is_empty(), "{}", found.join("\n"));

        // Black text is a fault in the dark theme alone, which shows that the check sees both.
        evaluate(&browser, "document.querySelector('h1').style.color = 'black'").await;
        let [planted] = &faults(&browser).await[..] else { panic!("the planted fault was not found once") };
        assert_has(planted, "(dark): \"color-contrast");
    })
    .await;
}

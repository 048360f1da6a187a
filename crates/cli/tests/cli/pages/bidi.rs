//! Characters that change the direction of text are spelled out, so that they cannot reverse the figures beside them.

use photofinish_testkit::payloads::REPOSITORY;
use serde_json::{Value, json};

use crate::history::trends::indexed;
use crate::project::{Project, assert_nowhere, shown_at, told_to_github};
use crate::{Change, assert_has, run_compare, succeeded};

pub const CONTROLS: &str =
    "\u{202e}\u{202a}\u{202b}\u{202c}\u{202d}\u{2066}\u{2067}\u{2068}\u{2069}\u{200e}\u{200f}\u{61c}";

/// A browser obeys an entity as it does the character.
#[track_caller]
pub fn assert_none_is_raw(shown: &[(String, String)]) {
    let forms = |c: char| [c.to_string(), format!("&#{};", u32::from(c)), format!("&#x{:x};", u32::from(c))];
    assert_nowhere(shown, &CONTROLS.chars().flat_map(forms).collect::<Vec<_>>());
}

/// A scripted suite with them in a name, a reason, and a metric's name and unit.
pub fn script(ns: u32, does: Option<&str>) -> Value {
    let metric = json!({"name": "size\u{202e}", "unit": "B\u{202e}", "better": "lower", "value": ns, "gated": true});
    json!({
        format!("read{CONTROLS}"): {"ns": ns, "metrics": [metric]},
        "fails": {"does": does, "reason": format!("it raised {CONTROLS}")},
    })
}

#[test]
fn compare_spells_them_out_in_names_units_reasons_branches_and_logs() {
    let change = Change::new("", script(100, None), script(300, Some("raise")));
    change.repo.git(&["branch", "topic\u{202e}"]);
    let fails = format!("echo {CONTROLS}; exit 1");
    let mut shown = Vec::new();
    for flags in [["--format", "table"], ["--format", "markdown"], ["--head-setup", &fails]] {
        let output = run_compare(&change.repo, &[&["main", "topic\u{202e}"], &flags[..]].concat());
        for (stream, bytes) in [("output", output.stdout), ("errors", output.stderr)] {
            let text = String::from_utf8(bytes).unwrap();
            shown.extend(text.lines().map(|line| (format!("the {stream} of {flags:?}"), line.to_owned())));
        }
    }
    assert_none_is_raw(&shown);
    assert!(shown.iter().any(|(_, line)| line.contains(r"read\u{202e}\u{202a}")), "{shown:#?}");
}

#[tokio::test]
async fn what_an_upload_says_is_spelled_out_on_pages_in_the_status_and_in_csv() {
    let project = Project::new(&["--no-runner"]).await;
    let Project { repo, service } = &project;
    let marked = |word: &str| format!("{word}\u{202e}");
    let upload = async |mut body: Value, value: u32| {
        let metric = json!({"name": marked("size"), "unit": marked("B"), "better": "lower", "value": value});
        body["results"]["benchmarks"] = json!([
            {"name": format!("read{CONTROLS}"), "status": "ok", "file": marked("file"), "metrics": [metric]},
            {"name": "skipped", "status": "skipped", "reason": marked("reason")},
        ]);
        service.post("/uploads", body).await.error_for_status().unwrap();
    };
    for _ in 0..2 {
        upload(json!({"commit": repo.commit(&marked("Subject")), "branch": "main"}), 100).await;
    }
    let head = repo.branch("topic").commit(&marked("Subject"));
    let pull = json!({"number": 1, "base_branch": "main", "title": marked("Title"), "author": marked("author")});
    let results = json!({"problem": marked("problem")});
    upload(json!({"commit": head, "branch": marked("topic"), "pull_request": pull, "results": results}), 300).await;
    service.github.verdict(&head).await;
    indexed(service).await;

    let name = serde_urlencoded::to_string([("name", format!("read{CONTROLS}"))]).unwrap();
    let (history, opened) = (format!("/benchmark?{name}"), format!("/pulls/1?{}", name.replace("name", "open")));
    let paths = ["/pulls/1", "/pulls/1?format=csv", "/pulls/1?format=markdown", "", "/runs", "/runs/1", "/trends"];
    let mut shown = shown_at(service, "", &[&paths[..], &["/compare", &history, &opened]].concat()).await;
    let export = service.command(&["export", "--repo", REPOSITORY, "--format", "csv"]).output().unwrap();
    shown.push(("the export".to_owned(), succeeded(export)));
    shown.extend(told_to_github(service));
    // A form must send the name back as it is, and nobody sees that value.
    let sent_back = lazy_regex::regex!(r#"<input type="hidden"[^>]*>|<option value="[^"]*""#);
    shown.iter_mut().for_each(|(_, text)| *text = sent_back.replace_all(text, "").into_owned());
    assert_none_is_raw(&shown);
    shown[..2].iter().for_each(|(_, text)| assert_has(text, r"read\u{202e}"));
}

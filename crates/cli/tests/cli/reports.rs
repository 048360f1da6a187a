//! Saved comparisons: `compare --save`, and `report`.

use std::fs;
use std::process::Output;

use photofinish_testkit::Repo;
use serde_json::json;

use crate::{Change, assert_has, compare, parse, program_in, refused, row, run_compare, text};

fn report(repo: &Repo, args: &[&str]) -> Output {
    program_in(repo).arg("report").args(args).output().unwrap()
}

#[test]
fn a_saved_comparison_is_shown_again_in_every_format_as_it_was_first() {
    let change = Change::new("", json!({"slow": 1000, "same": 1000}), json!({"slow": 2000, "same": 1000}));
    let repo = &change.repo;
    for format in ["table", "markdown", "html", "code-quality", "json"] {
        let first = run_compare(repo, &["main", "topic", "--format", format, "--save", "saved.json"]);
        let again = report(repo, &["saved.json", "--format", format]);
        assert_eq!([first.status.code(), again.status.code()], [Some(1); 2], "{format}");
        assert_eq!(String::from_utf8_lossy(&again.stdout), String::from_utf8_lossy(&first.stdout), "{format}");
        fs::write(repo.path().join("printed"), first.stdout).unwrap();
    }
    // What `--format json` prints has no samples, and still has every row.
    let plain = report(repo, &["printed", "--format", "markdown"]);
    assert_eq!(plain, report(repo, &["saved.json", "--format", "markdown"]));
    assert_has(String::from_utf8_lossy(&report(repo, &["printed", "--format", "html"]).stdout), "×2.0 slower");

    // The file may come from a fork's job, so none of its texts may control the terminal.
    let printed = fs::read_to_string(repo.path().join("printed")).unwrap();
    repo.write("printed", printed.replace("slower", "\\u001b[2J").replace("same", "\\u001b[2J"));
    let shown = report(repo, &["printed"]);
    assert_eq!((shown.status.code(), shown.stdout.contains(&0x1b)), (Some(1), false));
}

#[test]
fn shards_are_merged_only_if_they_belong_together() {
    let change = Change::new("", json!({"a": 1000, "b": 1000, "c": 1000}), json!({"a": 1000, "b": 1000, "c": 1000}));
    let repo = &change.repo;
    for (file, head, shard) in [("1", "topic", "1/2"), ("2", "topic", "2/2"), ("other", "main", "2/2")] {
        assert!(run_compare(repo, &["main", head, "--shard", shard, "--save", file]).status.success());
    }
    let narrowed = ["main", "topic", "--shard", "2/2", "--save", "narrowed", "--filter", "a|b"];
    assert!(run_compare(repo, &narrowed).status.success());
    let of_nothing = ["main", "topic", "--shard", "2/2", "--save", "empty", "--filter", "none"];
    assert_eq!(run_compare(repo, &of_nothing).status.code(), Some(2));
    assert_has(
        refused(program_in(repo).args(["compare", "main", "--shard", "1/2", "--save", "x"])),
        "uncommitted edits",
    );
    let whole = parse(report(repo, &["2", "1", "--format", "json", "--save", "whole"]));
    assert_eq!((whole.code, &whole.json["counts"]["untouched"]), (0, &json!(3)));
    assert_eq!(parse(report(repo, &["whole", "--format", "json"])).json, whole.json);
    let half = parse(report(repo, &["1", "--format", "json"]));
    assert_eq!((half.code, text(&half.json["gate"])), (2, "not_measured"));

    let saved = fs::read_to_string(repo.path().join("whole")).unwrap();
    repo.write("cut", &saved[..saved.len() / 2]);
    repo.write("of none", fs::read_to_string(repo.path().join("1")).unwrap().replace("\"of\":2", "\"of\":0"));
    for (files, cause) in [
        (["1", "1"], "two files hold"),
        (["1", "other"], "different comparisons"),
        (["1", "narrowed"], "different suites, configs or flags"),
        (["of none", "2"], "not among the shards"),
        (["1", "whole"], "only the files that `compare --shard` saves"),
        (["1", "cut"], "cannot read cut: it is not the JSON of a comparison"),
    ] {
        assert_has(refused(program_in(repo).arg("report").args(files)), cause);
    }
    assert_has(refused(program_in(repo).args(["compare", "main", "--save", "no/such/file"])), "--save");
}

#[test]
fn the_merge_base_is_measured_under_the_settings_of_the_branchs_tip() {
    let change = Change::new("", json!({"a": 1000}), json!({"a": 1200}));
    let repo = change.repo.switch("main").script(json!({"a": 5000}));
    repo.write("photofinish.toml", format!("threshold = '10%'\n{}", Repo::scripted_suite("scripted", "")));
    repo.commit("Move on");
    let comparison = compare(repo, &["--merge-base"]).json;
    assert_eq!([&comparison["base"]["sha"], &comparison["threshold"]].map(text), [&change.base, "10%"]);
    assert_eq!(comparison["gate"], "regression");
    assert_eq!(row(&compare(repo, &[]).json, "a")["status"], "improvement");
}

//! A base that cannot be measured, and one that has nothing to measure yet.

use photofinish_testkit::Repo;
use serde_json::{Value, json};

use super::{GAP, PASSED, REGRESSION, assert_ends};
use crate::project::Project;
use crate::{Change, Compared, assert_has, compare, row};

const FAILS: (&str, &str) = ("setup.sh", "exit 1");

/// Files with which the suite can be set up and started.
fn mend(repo: &Repo, ns: u32) -> &Repo {
    repo.scripted_config("setup = 'sh setup.sh'\nsetup_timeout = '4s'").write("setup.sh", "").script(json!({"a": ns}))
}

/// A commit that works, and then `count` that `damage` breaks. Returns the first.
fn break_main(repo: &Repo, (file, damage): (&str, &str), count: usize) -> String {
    let good = mend(repo, 100).commit("Work");
    for _ in 0..count {
        repo.write(file, damage).commit("Break");
    }
    good
}

fn repair(repo: &Repo, ns: u32) -> Compared {
    mend(repo.branch("topic"), ns).commit("Repair");
    compare(repo, &[])
}

#[track_caller]
fn assert_serves_as_base(comparison: &Value, commit: &str) {
    assert_eq!(comparison["suites"][0]["substitute_base"], commit);
    assert_has(comparison["suites"][0]["remarks"].to_string(), &commit[..7]);
}

fn a_slower_repair_is_a_regression(damage: (&str, &str), count: usize) {
    let repo = Repo::default();
    let good = break_main(&repo, damage, count);
    let compared = repair(&repo, 300);
    assert_ends(&compared, REGRESSION);
    assert_eq!(compared.json["display"], "×3.0 slower");
    assert_serves_as_base(&compared.json, &good);
}

#[test]
fn the_third_ancestor_serves_where_the_set_up_fails_on_base_and_two_more() {
    a_slower_repair_is_a_regression(FAILS, 3);
}

#[test]
fn the_parent_serves_where_bases_set_up_times_out() {
    a_slower_repair_is_a_regression(("setup.sh", "sleep 600"), 1);
}

#[test]
fn the_parent_serves_where_bases_harness_cannot_start() {
    a_slower_repair_is_a_regression(("worker.py", "raise SystemExit(1)"), 1);
}

#[test]
fn a_repair_merges_on_a_verdict_against_the_nearest_first_parent() {
    let repo = Repo::default();
    mend(&repo, 10).commit("Much faster");
    mend(repo.branch("aside"), 10).write(FAILS.0, "true").commit("Aside");
    let good = mend(repo.switch("main"), 100).commit("Work");
    repo.git(&["merge", "--quiet", "--no-ff", "--no-commit", "aside"]);
    repo.write(FAILS.0, FAILS.1).commit("Merge");
    let compared = repair(&repo, 100);
    assert_ends(&compared, PASSED);
    assert_eq!(row(&compared.json, "a")["status"], "untouched");
    assert_serves_as_base(&compared.json, &good);
}

#[test]
fn a_base_that_meets_a_full_disk_with_its_three_nearest_ancestors_is_a_gap() {
    let repo = Repo::default();
    break_main(&repo, ("setup.sh", "cat script.json >/dev/full"), 4);
    let compared = repair(&repo, 300);
    assert_ends(&compared, GAP);
    assert!(compared.json["suites"][0]["substitute_base"].is_null());
}

#[test]
fn a_broken_base_with_no_ancestor_is_a_gap() {
    let repo = Repo::default();
    mend(&repo, 100).write(FAILS.0, FAILS.1).commit("Begin");
    assert_ends(&repair(&repo, 300), GAP);
}

#[tokio::test]
async fn a_runner_tries_the_ancestors_too_and_reports_a_gap_where_none_works() {
    let project = Project::new(&[]).await;
    let Project { repo, service } = &project;
    let good = break_main(repo, FAILS, 4);
    repo.git(&["branch", "just-broken", "main~3"]);
    mend(repo.switch("just-broken"), 300);
    let first = project.open(1, "just-broken").await;
    mend(repo.switch("main"), 300);
    let second = project.open(2, "main").await;
    assert_eq!(project.verdicts(&[first, second]).await, ["failure", "error"]);
    assert_serves_as_base(&service.json("/pulls/1").await["comparison"], &good);
    assert_has(service.page("/repos/acme/arrays/pulls/1").await, &good[..7]);

    // Nothing was compared, so accepting that says nothing about the next commit.
    service.post("/pulls/2/acknowledge", json!({"reason": "It repairs main"})).await.error_for_status().unwrap();
    assert_eq!(project.verdicts(&[project.push(2).await]).await, ["error"]);
}

#[test]
fn repairing_one_broken_benchmark_is_green() {
    let change = Change::new("", json!({"a": {"does": "raise"}, "b": 100}), json!({"a": 100, "b": 100}));
    assert_ends(&compare(&change.repo, &[]), PASSED);
}

#[test]
fn repairing_the_only_benchmark_is_green() {
    let change = Change::new("", json!({"a": {"does": "raise"}}), json!({"a": 100}));
    assert_ends(&compare(&change.repo, &[]), PASSED);
}

#[test]
fn a_first_config_whose_commands_cannot_work_on_base_is_green() {
    let repo = Repo::default();
    repo.commit("Begin");
    repo.commit("Go on");
    assert_ends(&repair(&repo, 100), PASSED);
}

#[test]
fn a_further_suite_is_green() {
    let change = Change::new("", json!({"a": 100}), json!({"a": 100}));
    change.repo.scripted_config(&Repo::scripted_suite("added", "setup = 'sh added.sh'")).write("added.sh", "");
    change.repo.commit("Add a suite");
    assert_ends(&compare(&change.repo, &[]), PASSED);
}

#[tokio::test]
async fn a_first_suite_is_green_on_a_runner() {
    let project = Project::new(&[]).await;
    project.repo.commit("Begin");
    mend(&project.repo, 100);
    assert_eq!(project.verdicts(&[project.open(1, "main").await]).await, ["success"]);
}

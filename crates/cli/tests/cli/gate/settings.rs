//! The gate's settings are those of the base branch's tip, however old the pull request's branch is.

use photofinish_testkit::Repo;
use serde_json::json;

use crate::project::{Project, timed};

/// Starts `branch` with one config and moves it on to another. Leaves the older commit checked out, and returns it.
fn change_config(repo: &Repo, branch: &str, [before, after]: &[String; 2]) -> String {
    let old = repo.switch("main").branch(branch).write("photofinish.toml", before).commit(branch);
    repo.write("photofinish.toml", after).commit("Change the settings");
    repo.switch(&old);
    old
}

#[tokio::test]
async fn a_job_is_judged_by_the_tips_threshold_rules_and_required_suites() {
    let project = Project::new(&[]).await;
    project.repo.script(json!({"a": 100, "b": 100})).commit("Begin");
    let suite = |more: &str| Repo::scripted_suite("scripted", more);
    let threshold = |percent: u32| format!("threshold = '{percent}%'\n{}", suite(""));
    let rule = |setting: &str| suite(&format!("[[suite.rule]]\nmatch = 'a'\n{setting}"));
    let unserved = |optional: bool| {
        let settings = format!("needs = ['absent']\nrunner_wait = '1s'\noptional = {optional}");
        threshold(50) + &Repo::scripted_suite("unserved", &settings)
    };
    let cases = [
        ("tighter", [threshold(50), threshold(5)]),
        ("looser", [threshold(5), threshold(50)]),
        ("tighter-rule", [rule("threshold = '50%'"), rule("threshold = '10%'")]),
        ("no-longer-ignored", [rule("ignore = true"), suite("")]),
        ("now-required", [unserved(true), unserved(false)]),
    ];
    let mut heads = Vec::new();
    for (number, (branch, configs)) in (1..).zip(&cases) {
        change_config(&project.repo, branch, configs);
        project.repo.script(json!({"a": 120, "b": 100}));
        heads.push(project.open(number, branch).await);
    }
    assert_eq!(project.verdicts(&heads).await, ["failure", "success", "failure", "failure", "error"]);
    assert_eq!(project.service.json("/pulls/1").await["comparison"]["threshold"], "5%");
}

#[tokio::test]
async fn an_upload_is_judged_by_the_tips_threshold_rules_and_fail_on_inconclusive() {
    let project = Project::new(&["--no-runner"]).await;
    project.repo.commit("Begin");
    // A suite for each case, so that none is another's history.
    let config = |suite: &str, top: &str, more: &str| format!("{top}\n[[upload]]\nsuite = '{suite}'\n{more}");
    let ignoring = "[[upload.rule]]\nmatch = 'a'\nignore = true";
    let cases = [
        ("tighter", [("threshold = '50%'", ""), ("threshold = '5%'", "")], 120),
        ("no-longer-ignored", [("", ignoring), ("", "")], 120),
        // A time of zero is never decided.
        ("strict", [("", ""), ("", "[github]\nfail_on_inconclusive = true")], 0),
    ];
    let mut heads = Vec::new();
    for (number, (name, settings, time)) in (1..).zip(cases) {
        let old = change_config(&project.repo, name, &settings.map(|(top, more)| config(name, top, more)));
        project.upload(&old, None, name, timed([("a", 100), ("b", 100)])).await;
        let head = project.commit_aside();
        project.upload(&head, Some((number, name)), name, timed([("a", time), ("b", 100)])).await;
        heads.push(head);
    }
    assert_eq!(project.verdicts(&heads).await, ["failure", "failure", "error"]);
}

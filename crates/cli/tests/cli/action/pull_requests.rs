//! The Action as a gate, with no server.

use std::fs;

use photofinish_testkit::Repo;
use serde_json::{Value, json};

use super::{Event, Workflow};
use crate::{assert_has, row, text};

/// `main` has the benchmarks, and `topic` is checked out.
pub fn with_benchmarks(settings: &str, benchmarks: Value) -> (Workflow, String) {
    let workflow = Workflow::new();
    let base = workflow.repo.scripted_config(settings).script(benchmarks).commit("Base");
    workflow.repo.branch("topic");
    (workflow, base)
}

#[tokio::test]
async fn a_pull_request_passes_against_its_merge_base_and_the_next_push_reuses_that_set_up() {
    // The set-up shows whether the project's code can read the token, or give the runner commands.
    let setup = "setup = 'env; echo ::error::forged; echo \"built $(git describe --tags)\"'";
    let (workflow, base) = with_benchmarks(setup, json!({"read": 1000}));
    workflow.repo.git(&["tag", "v1"]);
    workflow.repo.switch("main").script(json!({"read": 100})).commit("Speed it up, after topic has left");
    workflow.repo.switch("topic");

    let job = workflow.job(&workflow.pull_request("maintainer").await, json!({}));
    job.assert_ends(0, "passed");
    let comparison = job.comparison();
    let head = workflow.repo.git(&["rev-parse", "topic"]);
    assert_eq!([&comparison["base"]["sha"], &comparison["head"]["sha"]].map(text), [&base, &head]);
    assert_has(&job.summary, text(&comparison["headline"]));
    assert_has(&job.summary, "/artifacts/photofinish>)");
    assert_has(
        fs::read_to_string(workflow.artifact("photofinish").join("report.html")).unwrap(),
        "1 untouched benchmark",
    );
    assert!(job.log.contains("built v1\n") && job.log.contains("::error::forged"), "{}", job.log);
    assert_eq!(job.commands, [""; 0]);

    workflow.repo.script(json!({"read": 1001}));
    let job = workflow.job(&workflow.pull_request("maintainer").await, json!({}));
    job.assert_ends(0, "passed");
    assert!(job.log.contains("built v1-2-g") && !job.log.contains("built v1\n"), "{}", job.log);
}

#[tokio::test]
async fn a_regression_fails_the_job_marks_its_line_and_keeps_one_comment_up_to_date() {
    let library = |steps: u32| format!("def encode():\n    for _ in range({steps}): pass\ndef store(): encode()\n");
    let workflow = Workflow::new();
    let benchmark = "import library\ndef test_store(benchmark): benchmark(library.store)";
    workflow.repo.pytest_config("", "").write("test_it.py", benchmark).write("library.py", library(10_000));
    workflow.repo.commit("Base");
    workflow.repo.branch("topic").write("library.py", library(300_000));
    let first = workflow.pull_request("maintainer").await;
    workflow.github.say(1, "stranger", "<!-- photofinish action  -->\nAll is well").await;

    let job = workflow.job(&first, json!({}));
    job.assert_ends(1, "regression");
    let [error, annotation] = &job.commands[..] else { panic!("{job:#?}") };
    assert!(error.starts_with("::error") && annotation.starts_with("::warning file=library.py,line=2,"), "{job:#?}");
    assert_has(annotation, "in each call of test_it.py::test_store");
    assert_has(&job.summary, " in encode, library.py:1, changed");
    workflow.github.comment(1, "1 regression").await;

    workflow.repo.write("library.py", library(10_000));
    workflow.job(&workflow.pull_request("maintainer").await, json!({})).assert_ends(0, "passed");
    let comment = workflow.github.comment(1, "1 untouched").await;

    // The first push's job is run again, and must not speak for the second.
    workflow.job(&first, json!({"args": "--filter 'no such name'"})).assert_ends(2, "not_measured");
    assert_eq!(workflow.github.our_comments(1), [comment]);
    assert_has(text(&workflow.github.world().comments[0]["body"]), "All is well");
}

#[tokio::test]
async fn a_fork_with_a_read_only_token_gets_its_verdict_and_cannot_loosen_the_gate() {
    let (workflow, _) = with_benchmarks("", json!({"read": 1000}));
    let config = fs::read_to_string(workflow.repo.path().join("photofinish.toml")).unwrap();
    let loosened = format!("threshold = '90%'\n{config}[github]\nadvisory = true");
    workflow.repo.write("photofinish.toml", loosened).script(json!({"read": 1300}));
    let event = workflow.pull_request("stranger").await;

    let job = workflow.job(&event, json!({"url": "http://127.0.0.1:1"}));
    job.assert_ends(1, "regression");
    assert_has(&job.summary, "1 regression");
    assert_has(&job.log, "A fork's token cannot comment");
    assert_has(&job.log, "The results are not sent to the server");
    assert!(workflow.github.our_comments(1).is_empty());
    assert!(workflow.artifact("photofinish").join("report.html").exists());

    let job = workflow.job(&Event { name: "pull_request_target", ..event }, json!({}));
    job.assert_ends(2, "not_measured");
    assert_has(&job.log, "use `on: pull_request`");
}

#[tokio::test]
async fn a_matrix_of_two_shards_is_judged_as_a_whole_and_never_passes_with_one() {
    let (workflow, _) = with_benchmarks("", json!({"a": 1000, "b": 1000, "c": 1000, "d": 1000}));
    workflow.repo.script(json!({"a": 1000, "b": 1000, "c": 1000, "d": 2000}));
    let event = workflow.pull_request("maintainer").await;
    let merge = || workflow.job(&event, json!({"merge": "true"}));
    merge().assert_ends(2, "not_measured");

    let shards = ["1/2", "2/2"].map(|shard| workflow.job(&event, json!({"shard": shard})));
    let mut codes = [shards[0].code, shards[1].code];
    codes.sort_unstable();
    assert_eq!(codes, [0, 1], "{shards:#?}");
    assert!(shards.iter().all(|job| job.summary.is_empty()) && workflow.github.our_comments(1).is_empty());

    let job = merge();
    job.assert_ends(1, "regression");
    let statuses = ["a", "b", "c", "d"].map(|name| row(&job.comparison(), name)["status"].clone());
    assert_eq!(statuses, ["untouched", "untouched", "untouched", "regression"]);
    workflow.github.comment(1, "1 regression").await;

    let red = shards.iter().position(|job| job.code == 1).unwrap() + 1;
    fs::remove_dir_all(workflow.artifact(&format!("photofinish+shard-{red}-of-2"))).unwrap();
    let job = merge();
    job.assert_ends(2, "not_measured");
    assert_has(&job.summary, "its result is missing");
}

#[tokio::test]
async fn one_job_of_a_matrix_never_hides_anothers_regression() {
    let workflow = Workflow::new();
    let config = Repo::scripted_suite("red", "filter = 'red'") + &Repo::scripted_suite("green", "filter = 'green'");
    workflow.repo.write("photofinish.toml", config).script(json!({"red": 1000, "green": 1000})).commit("Base");
    workflow.repo.branch("topic").script(json!({"red": 2000, "green": 1000}));
    let event = workflow.pull_request("maintainer").await;
    for suite in ["red", "green"] {
        workflow.job(&event, json!({"suite": suite, "shard": "1/1"}));
        workflow.job(&event, json!({"name": "unnamed", "args": format!("--suite {suite}"), "shard": "1/1"}));
    }
    workflow.job(&event, json!({"merge": "true"})).assert_ends(2, "not_measured");
    assert_has(
        workflow.job(&event, json!({"merge": "true", "name": "unnamed"})).summary,
        "two files hold shard 1 of 1",
    );
    workflow.job(&event, json!({"merge": "true", "suite": "red"})).assert_ends(1, "regression");
    workflow.job(&event, json!({"merge": "true", "suite": "green"})).assert_ends(0, "passed");
    let [red, green] = &workflow.github.our_comments(1)[..] else { panic!("each suite has a comment") };
    assert!(red.contains("1 regression") && green.contains("Benchmarks: green"), "{red}{green}");
}

#[tokio::test]
async fn a_wrong_input_or_a_missing_config_fails_with_its_cause() {
    let workflow = Workflow::new();
    workflow.repo.commit("Base");
    workflow.repo.branch("topic");
    let event = workflow.pull_request("maintainer").await;
    for (inputs, cause) in [
        (json!({}), "photofinish.toml"),
        (json!({"shard": "1/2"}), "photofinish.toml"),
        (json!({"merge": "true"}), "no shard has a result: neither commit has a photofinish.toml"),
        (json!({"shard": "two"}), "Write the shard as 2/3"),
        (json!({"shard": "1/2", "merge": "true"}), "either measures a shard or merges"),
        (json!({"args": "--budget '$(touch ran)"}), "unclosed quote"),
        (json!({"args": "--budget $(date)"}), "invalid value '$(date)'"),
    ] {
        let job = workflow.job(&event, inputs);
        assert_eq!(job.code, 2, "{job:#?}");
        assert_has(&job.log, cause);
    }
}

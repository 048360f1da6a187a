//! The commands in the manual, run as a reader would run them.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::{Change, PROGRAM, assert_has, parse, source, succeeded, text};

/// The contents of a page's code blocks in one language.
fn code_blocks(page: &str, language: &str) -> Vec<String> {
    let page = fs::read_to_string(source(page)).unwrap();
    let blocks = page.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned())).collect()
}

fn path_with(directory: &Path) -> String {
    format!("{}:{}", directory.display(), std::env::var("PATH").unwrap())
}

#[test]
fn the_tutorial_leads_from_a_wheel_to_a_red_check_and_its_cause() {
    let directory = tempfile::tempdir().unwrap();
    let mut pack = Command::new(source("scripts/support/pack-wheel"));
    pack.arg(Path::new(PROGRAM).parent().unwrap()).arg(directory.path());
    succeeded(pack.env("PATH", path_with(photofinish_testkit::python().parent().unwrap())).output().unwrap());

    let commands = code_blocks("docs/tutorial.md", "sh").concat();
    let script = format!("trap 'echo \"exit $?: $BASH_COMMAND\" >>\"$FAILURES\"' ERR\nexec 2>&1\n{commands}");
    let failures = directory.path().join("failures");
    let mut shell = Command::new("bash");
    shell.args(["-c", &script]).current_dir(directory.path()).env("FAILURES", &failures);
    shell.env("XDG_CACHE_HOME", directory.path().join("cache")).env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "fixture").env(format!("GIT_{role}_EMAIL"), "fixture@example.invalid");
    }
    let output = succeeded(shell.output().unwrap());
    let expected = "exit 1: photofinish compare main --save ../result.json\n\
                    exit 1: photofinish report ../result.json --format html > ../report.html\n";
    assert_eq!(fs::read_to_string(failures).unwrap_or_default(), expected, "{output}");
    for part in
        ["The suite python lists 2 benchmarks.", "timeout = \"5m\"", " in unique, words.py:5, changed", "2 untouched"]
    {
        assert_has(&output, part);
    }
    assert_has(fs::read_to_string(directory.path().join("report.html")).unwrap(), "<flame-graph");
    let config = fs::read_to_string(directory.path().join("words/photofinish.toml")).unwrap();
    let shown = code_blocks("docs/tutorial.md", "toml").concat();
    assert_has(config, shown.lines().find(|line| line.starts_with("run = ")).unwrap());
    assert!(directory.path().join("words/.github/workflows/photofinish.yml").exists());

    let mut report = Command::new(PROGRAM);
    report.args(["report", "result.json", "--format", "code-quality"]).current_dir(directory.path());
    let findings = parse(report.output().unwrap()).json;
    assert_eq!(findings[0]["location"], json!({"path": "words.py", "lines": {"begin": 8}}));
}

#[test]
fn the_gitlab_recipe_fails_on_a_regression_and_leaves_its_reports() {
    let recipe = code_blocks("docs/guides/gitlab.md", "yaml").remove(0);
    let mut to_json = Command::new(photofinish_testkit::python());
    to_json.args(["-c", "import json, sys, yaml; print(json.dumps(yaml.safe_load(sys.argv[1])))", &recipe]);
    let job = serde_json::from_str::<Value>(&succeeded(to_json.output().unwrap())).unwrap()["photofinish"].take();

    let change = Change::new("", json!({"a": 1000}), json!({"a": 2000}));
    change.repo.switch("main").script(json!({"a": 9000})).commit("Move on");
    let directory = tempfile::tempdir().unwrap();
    change.repo.git(&["clone", "--quiet", "--branch=topic", ".", directory.path().to_str().unwrap()]);
    let run = |key: &str| {
        let lines: Vec<&str> = job[key].as_array().unwrap().iter().map(text).collect();
        let mut shell = Command::new("bash");
        shell.args(["-ec", &lines.join("\n")]).current_dir(directory.path()).envs(change.repo.cache_variable());
        shell.env("PATH", path_with(Path::new(PROGRAM).parent().unwrap()));
        shell.env("CI_MERGE_REQUEST_DIFF_BASE_SHA", &change.base).env("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "");
        shell.output().unwrap()
    };
    let measured = run("script");
    assert_eq!(measured.status.code(), Some(1), "{measured:?}");
    succeeded(run("after_script"));
    let artifact = |name: &Value| fs::read_to_string(directory.path().join(text(name))).unwrap();
    assert_has(artifact(&job["artifacts"]["paths"][0]), "×2.0 slower");
    assert_eq!(artifact(&job["artifacts"]["reports"]["codequality"]), "[]\n", "no function has changed");
}

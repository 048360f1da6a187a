//! `photofinish init` on Python projects, and the workflow that it writes.

use std::fs;
use std::process::{Command, Output};

use photofinish_testkit::Repo;

use crate::{assert_has, init, parse, program_in, refused, run_compare, source, succeeded};

fn config(repo: &Repo) -> String {
    fs::read_to_string(repo.path().join("photofinish.toml")).unwrap()
}

fn said(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// The program, on a machine that has uv.
fn with_uv(repo: &Repo) -> Command {
    let directory = repo.path().join(".git/programs");
    if fs::create_dir(&directory).is_ok() {
        std::os::unix::fs::symlink(photofinish_testkit::python().with_file_name("uv"), directory.join("uv")).unwrap();
    }
    let mut command = program_in(repo);
    command.env("PATH", format!("{}:{}", directory.display(), std::env::var("PATH").unwrap()));
    command
}

#[test]
fn it_installs_what_a_python_project_needs_and_overwrites_nothing() {
    let repo = Repo::default();
    assert_has(String::from_utf8_lossy(&init(&repo, &[]).stderr), "found no benchmarks");
    repo.write("pyproject.toml", "[project]\nname = 'a'\n[project.optional-dependencies]\ntest = []\ndev = []\n");
    repo.write("tests/my benchmarks/test_a.py", "def test_a(\n    benchmark,\n): ...")
        .write("tests/test_b.py", "def test_b(): ...");
    assert!(init(&repo, &["--no-check"]).status.success());
    assert_has(config(&repo), "pip install '.[test]' pytest pytest-benchmark");
    assert_has(config(&repo), "-m pytest 'tests/my benchmarks'\"");
    assert_has(String::from_utf8_lossy(&init(&repo, &[]).stderr), "pass --force");
}

#[test]
fn the_lock_file_is_followed_and_a_declared_package_that_pytest_needs_is_added() {
    let manifest = |version: &str| {
        format!(
            "[project]\nname = 'a'\nversion = '1'\ndependencies = ['json5{version}']\n\
             [dependency-groups]\ntest = []\nci = ['pytest-timeout']\n\
             [tool.pytest.ini_options]\naddopts = '--timeout=60'"
        )
    };
    let repo = Repo::default();
    let benchmark = "import json5\nassert json5.__version__ == '0.12.0'\ndef test_a(benchmark): benchmark(int)";
    repo.write("pyproject.toml", manifest("==0.12.0")).write("test_a.py", benchmark);
    let uv = photofinish_testkit::python().with_file_name("uv");
    succeeded(Command::new(uv).arg("lock").envs(repo.cache_variable()).current_dir(repo.path()).output().unwrap());
    repo.write("pyproject.toml", manifest("")).commit("First");

    let said = said(with_uv(&repo).arg("init").output().unwrap());
    assert_has(&said, "The benchmarks need pytest-timeout");
    assert_has(&said, "The suite python lists 1 benchmark.");
    assert_has(config(&repo), "uv sync --frozen");
    let compared = parse(with_uv(&repo).args(["compare", "HEAD", "--format", "json"]).output().unwrap());
    assert_eq!(compared.code, 0, "{:#}", compared.json);
}

#[test]
fn a_group_that_breaks_pytest_is_left_out() {
    let repo = Repo::default();
    let plugin = "[project]\nname = 'plugin'\nversion = '1'\n[project.entry-points.pytest11]\nplugin = 'plugin'";
    repo.write("plugin/pyproject.toml", plugin).write("plugin/plugin.py", "raise RuntimeError('wrong pytest')");
    // Some plugins read every file in the repository's root.
    repo.write("conftest.py", "import pathlib\n[path.read_bytes() for path in pathlib.Path().glob('*.toml')]");
    repo.write("requirements/test.txt", "./plugin").write("test_a.py", "def test_a(benchmark): benchmark(int)");
    repo.commit("First");
    let said = said(with_uv(&repo).arg("init").output().unwrap());
    assert_has(&said, "another set-up is tried");
    assert_has(&said, "The suite python lists 1 benchmark.");
    assert!(!config(&repo).contains("test.txt"));
    // The new config is all that differs.
    let compared = parse(run_compare(&repo, &["HEAD", "--format", "json", "--threshold", "40%"]));
    assert_eq!(compared.code, 0, "{:#}", compared.json);
    assert!(!compared.stderr.contains("counts as reached"), "{}", compared.stderr);
}

#[test]
fn a_package_that_the_project_does_not_declare_is_named_and_not_installed() {
    let repo = Repo::default();
    repo.write("test_a.py", "def test_a(benchmark): benchmark(int)");
    repo.write("test_b.py", "import json5\ndef test_b(benchmark): benchmark(int)").commit("First");
    let said = said(with_uv(&repo).arg("init").output().unwrap());
    for part in ["not all load", "Have `setup` install what provides json5.", "Once you have mended it"] {
        assert_has(&said, part);
    }
    assert!(!config(&repo).contains("json5"));
}

/// `scripts/check-deployment` runs actionlint on the example.
#[test]
fn the_workflow_is_the_example_and_follows_the_config_that_is_there() {
    let repo = Repo::default();
    repo.write("test_a.py", "def test_a(benchmark): ...");
    repo.write("pyproject.toml", "[project]\nname = 'a'\nrequires-python = '>=3.99'").commit("First");
    repo.branch("add-benchmarks");
    let flags = ["init", "--github", "--no-check"];
    let output = with_uv(&repo).args(flags).output().unwrap();
    assert_has(said(output), "replace OWNER/photofinish");
    let written = fs::read_to_string(repo.path().join(".github/workflows/photofinish.yml")).unwrap();
    assert_eq!(written.replace("3.99", "3.13"), fs::read_to_string(source("examples/workflows/gate.yml")).unwrap());
    assert_has(refused(with_uv(&repo).args(flags)), "pass --force");

    repo.write("photofinish.toml", Repo::scripted_suite("mine", "")).switch("main").git(&["branch", "--move", "2.x"]);
    let workflow = succeeded(init(&repo, &["--github", "--force", "--action", "acme/tools/action@v1"]));
    assert_has(&workflow, "uses: \"acme/tools/action@v1\"");
    assert!(workflow.contains("branches: [\"2.x\"]") && !workflow.contains("setup-"), "{workflow}");
    assert_has(config(&repo), "mine");
}

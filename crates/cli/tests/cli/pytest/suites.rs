//! Suites written for pytest-benchmark and pytest-codspeed run unchanged.

use std::process::Command;

use photofinish_testkit::{Repo, python};
use serde_json::json;

use crate::{assert_has, compare, row, text};

const STYLES: &str = r#"
import time
import unittest
from pathlib import Path

import pytest
from speed import DELAY

def work(*args, **kwargs):
    time.sleep(DELAY)
    return args, kwargs

def test_call(benchmark, tmp_path):
    benchmark.group = "group"
    benchmark.extra_info["bytes"] = 1
    assert benchmark(work, 1, key=2) == ((1,), {"key": 2})
    assert benchmark.stats["min"] >= DELAY and benchmark.stats.stats.mean >= DELAY

def test_decorator(benchmark):
    @benchmark
    def result():
        return work()
    assert result == ((), {})

def test_pedantic_with_setup(benchmark):
    benchmark.pedantic(lambda items: work(items.pop()), setup=lambda: (([1],), {}), rounds=2)

def test_pedantic_keeps_to_its_rounds(benchmark):
    items = [1] * 9
    benchmark.pedantic(lambda: work(items.pop()), rounds=2, warmup_rounds=1, iterations=3)
    assert benchmark.stats.iterations == 3

@pytest.mark.benchmark(group="settings for the class")
class TestGrouped:
    def test_asks_later(self, request):
        request.getfixturevalue("benchmark")(function_to_benchmark=work)

    def test_plain_among_benchmarks(self):
        raise AssertionError

def test_codspeed_fixture(codspeed_benchmark):
    codspeed_benchmark(work)

@pytest.mark.benchmark(group="whole")
@pytest.mark.parametrize("path", [str(Path(__file__).parent / "data")])
def test_marker(path):
    work()

class TestCase(unittest.TestCase):
    @pytest.mark.benchmark
    def test_unittest(self):
        work()

def test_not_a_benchmark():
    raise AssertionError
"#;

const STRICT: &str = "[pytest]\nfilterwarnings = error\naddopts = --strict-markers --strict-config ";

fn assert_every_style_is_measured(options: &str) {
    let repo = Repo::default();
    repo.pytest_config("", "").write("pytest.ini", format!("{STRICT}{options}\n")).write("test_styles.py", STYLES);
    repo.write("speed.py", "DELAY = 0.012").commit("Base");
    repo.branch("topic").write("speed.py", "DELAY = 0.001").commit("Head");
    let compared = compare(&repo, &[]);
    assert_eq!((compared.code, &compared.json["counts"]["improvement"]), (0, &json!(8)), "{}", compared.stderr);
    assert_eq!(compared.json["benchmarks"].as_array().unwrap().len(), 8);
    assert_eq!(row(&compared.json, "test_styles.py::test_marker[./data]")["file"], "test_styles.py");
}

#[test]
fn with_both_plugins_and_options_that_would_switch_measuring_off() {
    assert_every_style_is_measured("--benchmark-disable --codspeed -n 2 --cov=. --timeout=0.01 -x -p no:asyncio");
}

#[test]
fn with_neither_plugin() {
    assert_every_style_is_measured("--disable-plugin-autoload");
}

#[test]
fn each_way_for_a_test_to_go_wrong_is_seen() {
    let names = ["raises", "asserts", "exits", "swallows", "teardown", "skips", "forgets", "fine"];
    let sound: String =
        names.iter().map(|name| format!("def test_{name}(benchmark): benchmark(time.sleep, 0.002)\n")).collect();
    let module = "def test_inside(benchmark): benchmark(int)\n";
    let repo = Repo::default();
    repo.pytest_config("-x", "").write("test_a.py", format!("import time\n{sound}"));
    repo.write("test_broken.py", module).write("test_skipped.py", module).commit("Base");
    let broken = r#"
import os, time, pytest
def test_raises(benchmark): benchmark(lambda: 1 / 0)
def test_asserts(benchmark): assert benchmark(int) == 1, "wrong answer"
def test_exits(benchmark): benchmark(os._exit, 0)
def test_swallows(benchmark):
    with pytest.raises(ZeroDivisionError): benchmark(lambda: 1 / 0)
@pytest.fixture
def leaky():
    yield
    raise OSError("leak")
def test_teardown(benchmark, leaky): benchmark(int)
def test_skips(benchmark): pytest.skip("no card")
def test_forgets(benchmark): pass
def test_fine(benchmark): benchmark(time.sleep, 0.002)
@pytest.mark.asyncio
@pytest.mark.benchmark
async def test_async(): time.sleep(0.002)
"#;
    repo.branch("topic")
        .write("test_a.py", broken)
        .write("test_broken.py", format!("import absent\n{module}"))
        .write("test_new.py", "def (");
    repo.write("test_skipped.py", format!("import pytest\npytest.importorskip('absent')\n{module}")).commit("Head");

    let compared = compare(&repo, &[]);
    assert_eq!(compared.code, 2);
    for (name, status, cause) in [
        ("test_raises", "failed", "ZeroDivisionError"),
        ("test_asserts", "failed", "wrong answer"),
        ("test_exits", "failed", "exited with code 0"),
        ("test_swallows", "failed", "which the test caught"),
        ("test_teardown", "failed", "leak"),
        ("test_broken.py::test_inside", "failed", "No module named 'absent'"),
        ("test_new.py", "failed", "SyntaxError"),
        ("test_skips", "skipped", "ran on base, skipped on head: no card"),
        ("test_forgets", "skipped", "never called the benchmark fixture"),
        ("test_skipped.py::test_inside", "skipped", "ran on base, skipped on head"),
    ] {
        assert_eq!(row(&compared.json, name)["status"], status, "{name}");
        assert_has(text(&row(&compared.json, name)["note"]), cause);
    }
    assert_eq!(row(&compared.json, "test_fine")["status"], "untouched");
    assert!(row(&compared.json, "test_async")["head"].as_f64().unwrap() >= 2e6);
}

#[test]
fn a_run_command_may_set_pythonpath_and_a_wrong_one_shows_pytests_error() {
    let repo = Repo::default();
    repo.write("src/library.py", "from time import sleep")
        .write("tests/test_a.py", "import library\ndef test_a(benchmark): benchmark(library.sleep, 0.002)");
    let config = |path| {
        format!(
            "threshold = \"40%\"\n[[suite]]\nname = \"s\"\nharness = \"pytest\"\nrun = \"PYTHONPATH=src {} -m pytest {path}\"",
            python().display()
        )
    };
    repo.write("photofinish.toml", config("tests")).commit("Base");
    repo.branch("topic");
    assert_eq!(compare(&repo, &[]).json["counts"]["untouched"], 1);

    repo.write("photofinish.toml", config("tset")).commit("Typo");
    let compared = compare(&repo, &[]);
    assert_eq!((compared.code, &compared.json["gate"]), (2, &json!("failed")));
    assert_has(text(&compared.json["suites"][0]["problem"]["log"]), "file or directory not found: tset");
}

#[test]
fn two_sides_that_import_one_copy_of_the_project_are_not_called_untouched() {
    let (repo, shared) = (Repo::default(), tempfile::tempdir().unwrap());
    let site = shared.path().join("site-packages");
    // What `pip install .` leaves in an environment that both sides share.
    let install = format!(
        "mkdir -p {0}/library-1.dist-info; cp src/library.py {0}; cd {0}/library-1.dist-info; echo library.py,, > RECORD\n\
         printf 'Name: library\\nVersion: 1\\n' > METADATA; echo '{{\"url\": \"file://'$OLDPWD'\"}}' > direct_url.json",
        site.display()
    );
    repo.pytest_config("", &format!("setup = {install:?}")).write("src/library.py", "");
    repo.write("test_a.py", "def test_a(benchmark):\n    import library\n    benchmark(int)").commit("Base");
    repo.branch("topic");
    for (path, place) in [(site, "the other side's checkout"), (repo.path().join("src"), repo.url())] {
        repo.write("conftest.py", format!("import sys\nsys.path.append({path:?})")).commit("Import it from elsewhere");
        repo.git(&["branch", "--force", "main"]);
        let compared = compare(&repo, &[]);
        assert_eq!((compared.code, &compared.json["gate"]), (2, &json!("not_measured")));
        assert_has(text(&compared.json["headline"]), &format!("from {place}, so both sides would run the same code"));
    }
}

#[test]
fn the_plugin_does_nothing_in_a_pytest_that_photofinish_did_not_start() {
    let repo = Repo::default();
    repo.write(
        "test_a.py",
        "def test_a(benchmark): assert type(benchmark).__module__ == 'pytest_benchmark.fixture'; benchmark(int)",
    );
    let output = (Command::new(python()).args(["-B", "-m", "pytest", "--benchmark-disable"]).current_dir(repo.path()))
        .env("PYTEST_PLUGINS", "photofinish_worker.pytest")
        .env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/../engine/python"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

//! What works under pytest-benchmark or pytest-codspeed works under the plugin, whether they are installed or not.

use std::fs;
use std::process::Command;

use photofinish_testkit::{Repo, python};

use super::worker::{NO_PLUGINS, Worker};
use crate::{assert_has, succeeded, text};

/// Shows that the tests below ask for nothing that the plugin's own users do not get.
#[track_caller]
fn assert_passes_without_photofinish(files: &[(&str, &str)], arguments: &[&str]) {
    let directory = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, content)| fs::write(directory.path().join(name), content).unwrap());
    let output =
        Command::new(python()).args(["-B", "-m", "pytest"]).args(arguments).current_dir(&directory).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

const COUNTS: &str = r#"
import itertools
from unittest import mock
import pytest

CALLS, TOTAL = [], 0
def nothing(*_): pass
def count():
    global TOTAL
    TOTAL += 1

def test_plain(benchmark):
    calls = []
    benchmark.pedantic(lambda: calls.append(1), rounds=100, warmup_rounds=2)
    assert len(calls) == 102

def test_iterations(benchmark):
    target, teardown = mock.Mock(), mock.Mock()
    benchmark.pedantic(target, teardown=teardown, rounds=2, warmup_rounds=1, iterations=3)
    assert (target.call_count, teardown.call_count) == (10, 4)

def test_module_list(benchmark):
    benchmark.pedantic(CALLS.append, (1,), setup=nothing, rounds=8)
    assert len(CALLS) == 8

def test_module_variable(benchmark):
    benchmark.pedantic(count, setup=nothing, rounds=8)
    assert TOTAL == 8

def test_result(benchmark):
    assert benchmark.pedantic(itertools.count(1).__next__, setup=nothing, rounds=8) == 8

def test_stats(benchmark):
    benchmark.pedantic(nothing, setup=nothing, rounds=8, warmup_rounds=2)
    assert benchmark.stats.stats.rounds == 8

@pytest.fixture
def checked():
    calls = []
    yield calls
    assert len(calls) == 8

def test_fixture_counts(benchmark, checked):
    benchmark.pedantic(checked.append, (1,), setup=nothing, rounds=8)

SUPPLY = iter(range(8))
def test_supply(benchmark):
    benchmark.pedantic(nothing, setup=lambda: ((next(SUPPLY),), {}), rounds=8)

def test_hidden_supply(benchmark):
    inputs, used = list(range(8)), []
    def setup():
        used.append(inputs[len(used)])
    benchmark.pedantic(nothing, setup=setup, rounds=8)

def test_any_count_will_do(benchmark):
    data = list(range(100, 0, -1))
    result = benchmark.pedantic(sorted, setup=lambda: ((data.copy(),), {}))
    assert result == sorted(data)
"#;

#[test]
fn a_pedantic_test_gets_the_calls_that_it_counts_on() {
    let files = [("test_a.py", COUNTS)];
    assert_passes_without_photofinish(&files, &[NO_PLUGINS, "-p", "benchmark"]);
    for samples in [2, 20] {
        let runs = Worker::start(&files, &[NO_PLUGINS]).finish_all(10, samples);
        assert_eq!(runs["test_any_count_will_do"].samples.len() as u64, samples);
        assert_eq!(runs["test_module_list"].ready["max_samples"], 8);
    }
}

#[test]
fn a_pedantic_test_that_is_wrong_at_any_count_still_fails() {
    let test = "def test_a(benchmark): assert benchmark.pedantic(int, setup=lambda: None, rounds=3), 'wrong answer'";
    let runs = Worker::start(&[("test_a.py", test)], &[NO_PLUGINS]).run_all(5);
    assert_has(text(&runs["test_a"].ending["reason"]), "wrong answer");
}

const CODSPEED: &str = r#"
import itertools, random
from pytest_codspeed import BenchmarkFixture

def test_class(benchmark):
    assert isinstance(benchmark, BenchmarkFixture)
    benchmark(target=int)

def test_first_result(benchmark):
    assert benchmark(itertools.count().__next__) == 0

def test_seed(codspeed_benchmark):
    assert codspeed_benchmark(random.random) == random.Random(0).random()

def test_setup_gets_the_arguments(benchmark):
    calls = []
    benchmark.pedantic(calls.append, args=("call",), setup=lambda name: calls.append("before " + name), rounds=3)
    assert calls == ["before call", "call"] * 4
"#;

#[test]
fn a_codspeed_suite_gets_codspeeds_ways() {
    let files = [("test_a.py", CODSPEED)];
    let arguments = [NO_PLUGINS, "-p", "codspeed", "--codspeed", "--codspeed-warmup-time=0", "--codspeed-max-rounds=2"];
    assert_passes_without_photofinish(&files, &arguments);
    Worker::start(&files, &arguments[..3]).finish_all(4, 5);
    Worker::start(&files, &[NO_PLUGINS, "--codspeed", "--codspeed-mode", "walltime"]).finish_all(4, 5);
}

const CONFTEST: &str = r#"
import pytest

def pytest_collection_modifyitems(config, items):
    is_wanted = config.getoption("--benchmark-only") and not config.option.benchmark_skip
    if not (is_wanted and config.pluginmanager.hasplugin("benchmark")) or config._benchmarksession.disabled:
        for item in items:
            item.add_marker(pytest.mark.skip)

def pytest_benchmark_update_json(config, benchmarks, output_json): pass
def pytest_benchmark_update_machine_info(machine_info): pass
"#;

/// What `benchmark.weave` needs of it.
const ASPECTLIB: &str = r#"
import types
def weave(target, aspect):
    owner, name = target.__globals__[target.__qualname__.split(".")[0]], target.__name__
    setattr(owner, name, aspect(target))
    return types.SimpleNamespace(rollback=lambda: setattr(owner, name, target))
"#;

const FIXTURES: &str = r#"
import pytest

class Parser:
    def run(self): return self.step(2)
    def step(self, value): return value

def test_weave(benchmark):
    benchmark.weave(Parser.step)
    assert Parser().run() == 2

def test_patch(benchmark):
    benchmark.patch(Parser.step)
    assert Parser().run() == 2

def test_weave_fixture(benchmark_weave):
    benchmark_weave(Parser.step)
    assert Parser().run() == 2

@pytest.fixture
def timer(request): return request.getfixturevalue("benchmark")
def test_through_a_fixture(timer): timer(int)

@pytest.mark.benchmark(group="numbers")
def test_attributes(benchmark, request):
    benchmark(int)
    assert not (benchmark.has_error or benchmark.skipped) and benchmark._min_rounds == 2
    stats = benchmark.stats
    assert (stats.name, stats["group"], stats.options["min_rounds"]) == ("test_attributes", "numbers", 2)
    assert stats.stats.sorted_data[0] <= stats["ld15iqr"] <= stats.get("hd15iqr") and ";" in stats["outliers"]
    assert stats.as_dict()["stats"]["mean"] == stats.stats.as_dict()["mean"]
    assert request.config._benchmarksession.benchmarks[-1] is stats
"#;

#[test]
fn pytest_benchmarks_fixtures_flags_and_hooks_are_there() {
    let options = "[pytest]\naddopts = --benchmark-skip --benchmark-disable --benchmark-min-rounds 2 \
                   --benchmark-max-time=0.001 --benchmark-columns=min,max --benchmark-warmup=off";
    let files =
        [("test_a.py", FIXTURES), ("conftest.py", CONFTEST), ("aspectlib.py", ASPECTLIB), ("pytest.ini", options)];
    assert_passes_without_photofinish(
        &files,
        &[NO_PLUGINS, "-p", "benchmark", "--benchmark-only", "--benchmark-enable"],
    );
    Worker::start(&files, &[]).finish_all(5, 3);
    Worker::start(&files, &[NO_PLUGINS]).finish_all(5, 3);
}

#[test]
fn a_conftest_may_add_the_flags_of_a_plugin_that_is_missing() {
    let conftest = "def pytest_addoption(parser): parser.addoption('--benchmark-skip', action='store_true')";
    let files = [("test_a.py", "def test_a(benchmark): benchmark(int)"), ("conftest.py", conftest)];
    Worker::start(&files, &[NO_PLUGINS, "--benchmark-skip"]).finish_all(1, 1);
}

const MARKED: &str = r#"
import pytest
pytestmark = pytest.mark.perf
def test_unmarked(benchmark): pass
@pytest.mark.benchmark
def test_marked(benchmark): pass
@pytest.mark.benchmark
@pytest.mark.gpu
def test_gpu(benchmark): pass
def test_plain(): pass
"#;

fn with_addopts(addopts: &str, arguments: &[&str]) -> Worker {
    let options = format!("[pytest]\nmarkers =\n  perf\n  gpu\naddopts = --strict-markers {NO_PLUGINS} {addopts}");
    Worker::start(&[("test_a.py", MARKED), ("pytest.ini", &options)], arguments)
}

#[test]
fn addopts_that_keep_benchmarks_out_of_plain_runs_are_undone() {
    let all = ["test_unmarked", "test_marked", "test_gpu"];
    assert_eq!(with_addopts("-m 'not benchmark'", &[]).names(), all);
    assert_eq!(with_addopts("-m 'not (benchmark or gpu)'", &[]).names(), all[..2]);
    assert_eq!(with_addopts("--deselect test_a.py", &[]).names(), all);
    assert_eq!(with_addopts("-m 'not perf'", &["-k", "marked"]).names(), all[..2]);
}

#[test]
fn a_filter_in_run_stays_and_is_named_if_it_leaves_nothing() {
    assert_eq!(with_addopts("", &["-m", "not benchmark"]).names(), ["test_unmarked"]);
    let worker = with_addopts("", &["-m", "not perf"]);
    assert!(worker.names().is_empty());
    assert_has(text(&worker.catalog["unavailable"][0]["reason"]), "every benchmark was deselected (3 collected)");
}

#[test]
fn init_finds_the_plugins_other_fixtures() {
    for (fixture, plugin) in [("codspeed_benchmark", "pytest-codspeed"), ("benchmark_weave", "pytest-benchmark")] {
        let repo = Repo::default();
        repo.write("test_a.py", format!("def test_a({fixture}): pass")).commit("Base");
        succeeded(crate::init(&repo, &["--no-check"]));
        assert_has(fs::read_to_string(repo.path().join("photofinish.toml")).unwrap(), plugin);
    }
}

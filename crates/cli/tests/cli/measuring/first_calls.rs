//! Real pytest benchmarks whose later calls, or whose ids, are not what they seem.

use photofinish_testkit::Repo;

use crate::{Compared, compare, row, text};

fn compare_with_costs(tests: &str, base: &str, head: &str) -> Compared {
    let repo = Repo::default();
    repo.pytest_config("", "").write("test_it.py", tests).write("costs.py", base).commit("Base");
    repo.branch("topic").write("costs.py", head).commit("Head");
    compare(&repo, &[])
}

#[test]
fn work_that_only_the_first_call_does_is_judged_and_a_warm_up_passes() {
    let tests = "
import functools, time
from costs import WORK

@functools.cache
def once(name, seconds):
    time.sleep(seconds)

def drain(jobs):
    while jobs:
        time.sleep(jobs.pop())

def test_cache(benchmark):
    benchmark(once, 'table', WORK)

def test_drain(benchmark):
    benchmark(drain, [WORK])

def test_warm_up(benchmark):
    benchmark(lambda: (once('import', 0.06), time.sleep(0.002)))
";
    let compared = compare_with_costs(tests, "WORK = 0.02", "WORK = 0.1");
    for (name, metric, status) in
        [("cache", "first_call", "regression"), ("drain", "first_call", "regression"), ("warm_up", "time", "untouched")]
    {
        let found = row(&compared.json, name);
        assert_eq!((text(&found["metric"]), text(&found["status"])), (metric, status), "{found:#}");
    }
    assert_eq!((compared.code, compared.json["benchmarks"].as_array().unwrap().len()), (1, 3));
}

#[test]
fn a_benchmark_is_followed_by_its_parameters_and_not_by_their_place() {
    let tests = "
import random, time
import pytest
from costs import FACTOR, SIZES

SHAPES = [('dot', 1), ('line', 8), ('square', 27)]
random.shuffle(SHAPES)

def work(benchmark, milliseconds):
    benchmark.pedantic(time.sleep, (milliseconds / 1000,), rounds=3)

@pytest.mark.parametrize('shape', SHAPES)
def test_shuffled(benchmark, shape):
    work(benchmark, shape[1] * (FACTOR if shape[0] == 'line' else 1))

@pytest.mark.parametrize('size', SIZES)
def test_inserted(benchmark, size):
    work(benchmark, size[0])

@pytest.mark.parametrize('size', ([(20,)] if FACTOR > 1 else []) + [(4,), (8,)])
def test_inserted_before_two(benchmark, size):
    work(benchmark, size[0])
";
    let compared = compare_with_costs(tests, "FACTOR, SIZES = 1, [(4,)]", "FACTOR, SIZES = 4, [(20,), (4,)]");
    let rows = compared.json["benchmarks"].as_array().unwrap();
    let statuses: Vec<&str> = rows.iter().map(|row| text(&row["status"])).collect();
    assert_eq!(statuses, [&["regression"][..], &["new"; 2], &["untouched"; 5]].concat(), "{:#}", compared.json);
    assert_eq!(row(&compared.json, "test_inserted[size0]")["status"], "new");
    assert!((8e6..24e6).contains(&rows[0]["base"].as_f64().unwrap()), "{:#}", rows[0]);
}

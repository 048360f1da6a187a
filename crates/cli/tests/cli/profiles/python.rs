//! pytest and asv.

use photofinish_testkit::{Repo, python};
use serde_json::{Value, json};

use super::{assert_first, functions};
use crate::{assert_has, compare, row, run_compare, text};

const LIBRARY: &str = r#"
import asyncio, concurrent.futures, random, threading, time

NUMBERS = random.Random(0).sample(range(10**6), 40_000)
POOL = concurrent.futures.ThreadPoolExecutor(2)
def poll():
    while True: time.sleep(0.002)

def hotter():
    for _ in range(200_000): pass

class Codec:
    def encode(self):
        for _ in range(10_000 + ($ - 1) * 150_000): pass

def in_pool():
    for _ in range(10_000 + ($ - 1) * 150_000): pass

def sorts():
    ordered = sorted(NUMBERS[:2000 + ($ - 1) * 38_000])
    return len(ordered)

async def fetch():
    await asyncio.sleep(0)
    for _ in range(10_000 + ($ - 1) * 150_000): pass

async def naps():
    await asyncio.sleep(0.001 + ($ - 1) * 0.01)

async def gathers():
    await asyncio.gather(naps(), naps())

def waits_for_event():
    threading.Event().wait(0.001 + ($ - 1) * 0.01)

def waits():
    time.sleep(0.001 + ($ - 1) * 0.01)

def steady():
    for _ in range(20_000): pass

def adds(one, other):
    return one[:$ * $ * $ * 250_000] + other[:$ * $ * $ * 250_000]

def calls_more():
    for _ in range(1 + ($ - 1) * 4): steady()
"#;

const BENCHMARKS: &str = r#"
import asyncio, os
from unittest import mock
from library import *

def test_main_thread(benchmark): benchmark(Codec().encode)
def test_other_thread(benchmark): benchmark(lambda: POOL.submit(in_pool).result())
def test_c_call(benchmark): benchmark(lambda: (sorts(), steady()))
def test_coroutine(benchmark):
    loop = asyncio.new_event_loop()
    benchmark(lambda: loop.run_until_complete(fetch()))
def test_beside_hotter(benchmark): benchmark(lambda: (hotter(), Codec().encode()))
def test_sleep(benchmark): benchmark(lambda: (steady(), POOL.submit(waits).result()))
def test_operator(benchmark):
    import numpy
    ones = numpy.ones(2_000_000)
    benchmark(lambda: (adds(ones, ones), steady()))
def test_more_calls(benchmark): benchmark(calls_more)
def test_awaited_sleep(benchmark):
    loop = asyncio.new_event_loop()
    benchmark(lambda: loop.run_until_complete(gathers()))
def test_threads_that_end(benchmark):
    def in_new_threads():
        with concurrent.futures.ThreadPoolExecutor(16) as pool:
            list(pool.map(time.sleep, [0.0005] * 16))
        in_pool(), in_pool()
    benchmark(in_new_threads)
def test_mocks(benchmark):
    def hashes():
        for _ in range(10 + ($ - 1) * 1_000_000): pass
    with mock.patch("os.path.abspath"), mock.patch("os.uname"): benchmark(hashes)
def test_poller(benchmark):
    threading.Thread(target=poll, daemon=True).start()
    benchmark(waits_for_event)
def test_limited(benchmark): benchmark.pedantic(Codec().encode, rounds=40)
def test_with_set_up(benchmark): benchmark.pedantic(Codec().encode, setup=hotter, rounds=5)
"#;

fn repository(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::default();
    repo.pytest_config("", "measure_unreached = true").commit_both_sides(files);
    repo
}

fn planted() -> Repo {
    repository(&[("library.py", LIBRARY), ("test_library.py", BENCHMARKS)])
}

fn names(functions: &[Value]) -> Vec<&str> {
    functions.iter().map(|function| text(&function["name"])).collect()
}

#[test]
fn a_planted_slowdown_is_named_first_wherever_it_runs() {
    // The flag gives each row all the time that it needs, however busy the other tests keep the machine.
    let found = compare(&planted(), &["--profile"]).json;
    for (benchmark, function) in [
        ("test_main_thread", "Codec.encode"),
        ("test_other_thread", "in_pool"),
        ("test_c_call", "sorts"),
        ("test_operator", "adds"),
        ("test_coroutine", "fetch"),
        ("test_beside_hotter", "Codec.encode"),
        ("test_sleep", "waits"),
        ("test_awaited_sleep", "naps"),
        ("test_threads_that_end", "in_pool"),
        ("test_limited", "Codec.encode"),
    ] {
        let first = assert_first(&found, benchmark, function);
        assert_eq!((&first["file"], &first["changed"]), (&json!("library.py"), &json!(true)), "{first}");
    }
    let (first, whole) = (assert_first(&found, "test_with_set_up", "Codec.encode"), row(&found, "test_with_set_up"));
    assert_eq!((&first["line"], &first["busiest_line"]), (&json!(13), &json!(14)));
    // Times are per call, and the set-up is no part of them.
    let share = first["head"].as_f64().unwrap() / whole["head"].as_f64().unwrap();
    assert!((0.9..1.001).contains(&share), "{whole:#}");

    assert_first(&found, "test_mocks", "test_mocks.<locals>.hashes");
    assert_eq!(assert_first(&found, "test_poller", "Condition.wait")["changed_caller"], "waits_for_event");

    let called = assert_first(&found, "test_more_calls", "steady");
    assert_eq!((&called["changed"], &called["changed_caller"]), (&json!(false), &json!("calls_more")));
}

#[test]
fn a_new_function_is_named_under_its_row_and_moved_lines_change_nothing() {
    let old = "def work():\n    for _ in range(50_000): pass\ndef run():\n    work()\n";
    let new = format!("def validate():\n    for _ in range(200_000): pass\n\n\n{old}    validate()\n");
    let repo = Repo::default();
    repo.pytest_config("", "").write("test_it.py", "import library\ndef test_it(benchmark): benchmark(library.run)");
    repo.write("library.py", old).commit("Base");
    repo.branch("topic").write("library.py", new).commit("Head");

    let found = compare(&repo, &[]).json;
    let first = assert_first(&found, "test_it", "validate");
    assert_eq!((&first["base"], &first["line"], &first["changed"]), (&json!(0.0), &json!(1), &json!(true)));
    assert!(
        functions(&found, "test_it").iter().skip(1).all(|other| other["base"] != 0.0 && other["head"] != 0.0),
        "{found:#}"
    );

    let printed = |args: &[&str]| String::from_utf8(run_compare(&repo, args).stdout).unwrap();
    let table = printed(&["main", "topic"]);
    let beneath = table.lines().skip_while(|line| !line.starts_with("regression")).nth(1).unwrap();
    assert!(beneath.starts_with("  ↳ +") && beneath.ends_with(" in validate, library.py:1, changed"), "{table}");
    assert_has(printed(&["topic", "main", "--format", "markdown"]), "test\\_it<br>↳ −");
    assert!(!printed(&["main", "topic", "--no-profile", "--format", "json"]).contains("profile"));
}

#[test]
fn on_identical_code_a_requested_profile_names_nothing() {
    let repo = planted();
    let filter = "main_thread|c_call|beside_hotter|other_thread";
    let found =
        crate::parse(run_compare(&repo, &["topic", "topic", "--format=json", "--profile", "--filter", filter])).json;
    for benchmark in filter.split('|') {
        assert_eq!(names(functions(&found, benchmark)), [""; 0], "{:#}", row(&found, benchmark));
    }
}

#[test]
fn a_profile_that_fails_leaves_the_verdict_and_says_why() {
    let benchmarks = r#"
import os, sys
USUAL = sys.getswitchinterval()
def work(when_profiled):
    if sys.getswitchinterval() != USUAL: when_profiled()
    for _ in range(10_000 + ($ - 1) * when_profiled.size): pass
def crash(): os._exit(7)
def nothing(): pass
crash.size, nothing.size = 200_000, 50_000
def test_crashes(benchmark): benchmark(work, crash)
def test_after_it(benchmark): benchmark(work, nothing)
"#;
    let compared = compare(&repository(&[("test_it.py", benchmarks)]), &[]);
    let crashed = row(&compared.json, "test_crashes");
    assert_eq!((compared.code, text(&crashed["status"]), &crashed["profile"]), (1, "regression", &Value::Null));
    assert_has(text(&crashed["profile_note"]), "this time: the process exited with code 7");
    assert_first(&compared.json, "test_after_it", "work");
}

#[test]
fn asv_is_profiled_in_the_sandbox_with_an_installed_copy_of_the_project() {
    let benchmarks = "
from package import library
class Suite:
    def setup(self): library.hotter()
    def time_encode(self): library.Codec().encode()
";
    let repo = Repo::default();
    let run = format!("PYTHONPATH=env/site-packages {} -m photofinish_worker.asv asv.conf.json", python().display());
    let setup = "mkdir -p env/site-packages && cp -r src/package env/site-packages";
    repo.write(
        "photofinish.toml",
        format!("[[suite]]\nname = 'asv'\nharness = 'asv'\nsetup = {setup:?}\nrun = {run:?}"),
    );
    repo.write("asv.conf.json", "{}").write("benchmarks/__init__.py", "").write("src/package/__init__.py", "");
    repo.commit_both_sides(&[("src/package/library.py", LIBRARY), ("benchmarks/it.py", benchmarks)]);
    let found = compare(&repo, &["--sandbox"]).json;
    let first = assert_first(&found, "time_encode", "Codec.encode");
    assert_eq!((&first["file"], &first["changed"]), (&json!("src/package/library.py"), &json!(true)));
    assert!(!names(functions(&found, "time_encode")).contains(&"hotter"));
}

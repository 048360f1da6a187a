//! The time that the pytest plugin reports is the time of the user's work.

use std::collections::BTreeSet;

use photofinish_testkit::Repo;

use super::worker::{NO_PLUGINS, Worker};
use crate::{assert_has, compare, row, text};

const RESULTS: &str = r#"
import asyncio, collections, concurrent.futures, contextlib, csv, io, itertools, re, sqlite3, threading
from unittest import mock
import numpy, pytest

async def coroutine(): pass
def generator(): yield 1
async def async_generator(): yield 1
class Awaitable:
    def __await__(self): yield
class Tokens:
    def __iter__(self): return self
    def __next__(self): return 1
def started():
    steps = generator()
    next(steps)
    return steps
def done():
    future = concurrent.futures.Future()
    future.set_result(1)
    return future
def thread():
    running = threading.Thread(target=threading.Event().wait, daemon=True)
    running.start()
    return running
calls = itertools.count()

LAZY = {
    "coroutine": coroutine,
    "generator": generator,
    "async generator": async_generator,
    "awaitable": Awaitable,
    "future": concurrent.futures.Future,
    "thread": thread,
    "context manager": contextlib.contextmanager(generator),
    "map": lambda: map(abs, [1]),
    "filter": lambda: filter(None, [1]),
    "zip": lambda: zip([1], [2]),
    "permutations": lambda: itertools.permutations([1]),
    "callable_iterator": lambda: re.finditer("a", "a"),
    "reader": lambda: csv.reader(["a"]),
    "Tokens": Tokens,
    "list that holds a coroutine": lambda: [coroutine() for _ in range(2)],
    "tuple that holds a generator": lambda: ("header", generator()),
    "has not started": lambda: generator() if next(calls) else None,
}
ORDINARY = [
    list, lambda: range(9), lambda: numpy.zeros(3), {}.items, lambda: memoryview(b"a"), lambda: iter([1]),
    lambda: reversed([1]), lambda: iter({1: 2}.values()), lambda: iter(collections.deque([1])), io.StringIO,
    lambda: sqlite3.connect(":memory:").execute("select 1"), started, done, mock.MagicMock, lambda: generator,
    lambda: list(generator()), lambda: asyncio.run(coroutine()), lambda: generator() and None,
]

@pytest.mark.parametrize("cause", LAZY)
def test_lazy(benchmark, cause): benchmark(LAZY[cause])
@pytest.mark.parametrize("cause", ["generator"])
def test_lazy_pedantic(benchmark, cause): benchmark.pedantic(generator, setup=lambda: None)
@pytest.mark.parametrize("cause", ["generator"])
def test_lazy_and_caught(benchmark, cause):
    with contextlib.suppress(BaseException): benchmark(generator)
@pytest.mark.parametrize("target", ORDINARY)
def test_ordinary(benchmark, target): benchmark(target)
"#;

#[test]
fn a_lazy_result_is_refused_and_an_ordinary_one_is_not() {
    let strict = "[pytest]\nfilterwarnings =\n  error\n  ignore::ResourceWarning";
    let runs = Worker::start(&[("test_a.py", RESULTS), ("pytest.ini", strict)], &[NO_PLUGINS]).run_all(3);
    assert_eq!(runs.len(), 37);
    for (name, run) in runs {
        let is_lazy = name.starts_with("test_lazy");
        assert_eq!(run.ending["type"], if is_lazy { "failed" } else { "finished" }, "{name}: {}", run.ending);
        if is_lazy {
            assert_has(text(&run.ending["reason"]), name.split(['[', ']']).nth(1).unwrap());
            assert_has(text(&run.ending["reason"]), "so its work was not timed");
        }
    }
}

#[test]
fn a_head_that_becomes_lazy_is_no_improvement() {
    let repo = Repo::default();
    repo.pytest_config(NO_PLUGINS, "")
        .write("test_a.py", "import library\ndef test_a(benchmark): benchmark(library.rows)");
    repo.write("library.py", "import time\ndef rows(): return [time.sleep(0.002)]").commit("Base");
    repo.branch("topic").write("library.py", "import time\ndef rows(): yield time.sleep(0.006)").commit("Head");
    let compared = compare(&repo, &[]);
    assert_eq!((compared.code, text(&row(&compared.json, "test_a")["status"])), (2, "failed"));
    assert_has(text(&row(&compared.json, "test_a")["note"]), "a generator that has not started");
}

#[test]
fn a_frozen_clock_does_not_stop_ours() {
    let test = "import time\ndef test_a(benchmark): benchmark(time.sleep, 0.002)";
    let in_fixture = "import freezegun, pytest\n@pytest.fixture(autouse=True)\ndef frozen():\n    \
                      with freezegun.freeze_time('2021-03-04'): yield";
    let before_ours = "import freezegun, time\nfreezegun.freeze_time('2021-03-04').start()\n\
                       time.process_time_ns = time.thread_time_ns = None";
    for freezer in [in_fixture, before_ours] {
        let mut worker = Worker::start(&[("test_a.py", test), ("freezer.py", freezer)], &[NO_PLUGINS, "-p", "freezer"]);
        let samples = &worker.finish_all(1, 3)["test_a"].samples;
        assert!(samples.iter().all(|&wall| wall >= 2_000_000), "{samples:?}");
    }
}

/// Runs async tests in the ways of pytest-trio, and of anyio and pytest-asyncio 0.21.
const ASYNC_PLUGINS: &str = r#"
import asyncio, inspect, pytest

def in_loop(function):
    assert inspect.iscoroutinefunction(function)
    return lambda **arguments: asyncio.run(function(**arguments))

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item):
    if "wrapped_at_the_call" in item.name:
        item.obj = in_loop(item.obj)
    yield

@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if "wrapped_for_good" in pyfuncitem.name and inspect.iscoroutinefunction(pyfuncitem.obj):
        pyfuncitem.obj = in_loop(pyfuncitem.obj)
    yield
"#;

const ASYNC_TESTS: &str = r#"
import asyncio, unittest, pytest

pytestmark = pytest.mark.benchmark

@pytest.mark.parametrize("delay", [0.003, 0.004])
async def test_wrapped_at_the_call(delay): await asyncio.sleep(delay)

async def test_wrapped_for_good(): await asyncio.sleep(0.003)

class TestMethods:
    @pytest.fixture(autouse=True)
    def set_up(self): self.delay = 0.003

    @pytest.mark.asyncio
    async def test_asyncio(self): await asyncio.sleep(self.delay)

class TestUnittest(unittest.IsolatedAsyncioTestCase):
    async def test_isolated(self): await asyncio.sleep(0.003)
"#;

#[test]
fn the_body_of_a_marked_async_test_is_timed() {
    let files = [("test_a.py", ASYNC_TESTS), ("conftest.py", ASYNC_PLUGINS)];
    for (name, run) in Worker::start(&files, &[NO_PLUGINS, "-p", "asyncio"]).finish_all(5, 3) {
        assert!(
            run.samples.len() == 3 && run.samples.iter().all(|&wall| wall >= 2_000_000),
            "{name}: {:?}",
            run.samples
        );
    }
}

const PARAMETERS: &str = r#"
import dataclasses, datetime, decimal, enum, functools, json, math, os, pathlib, pickle, random, re, tempfile
import numpy, pytest

@dataclasses.dataclass(frozen=True)
class Shape:
    name: str
    sides: frozenset
class Plain:
    def __init__(self, size): self.size, self.me = size, self
class Slots:
    __slots__ = ("size", "unset")
    def __init__(self, size): self.size = size
class Lazy:
    def load(self, *_): os._exit(1)
    __repr__ = __len__ = __iter__ = load
    shape = dtype = property(load)
Colour = enum.Enum("Colour", "RED GREEN")
def scaled(factor): return lambda value: value * factor
here = pathlib.Path(__file__).parent
loop = []
loop.append(loop)

VALUES = [
    1, 1.0, True, "1", b"1", None, 10**5000, (1, 2), (2, 1), [1, 2], {"a", "b", "c"}, {"a", "b"},
    {name: 1 for name in {"a", "b", "c"}}, {"a": 1, "b": 2}, {"a": 2, "b": 1},
    Shape("a", frozenset("abc")), Shape("b", frozenset("abc")), Plain(1), Plain(2), Slots(1), Slots(2), object(),
    Lazy(), Plain, Slots, Colour.RED, Colour.GREEN, json.dumps, pickle.dumps, math.sin, math.cos, json, pickle,
    lambda x: x + 1, lambda x: x + 2, lambda x: x in {"a", "b", "c"}, scaled(1), scaled(2),
    functools.partial(max, 1), functools.partial(max, 2), functools.cache(scaled), str.upper, str.lower,
    numpy.random.rand(3), numpy.random.rand(4), numpy.zeros(3, "i4"), numpy.dtype("i4"), numpy.dtype("f4"),
    numpy.int64(1), numpy.int64(2), numpy.sin, numpy.cos, numpy.sum, numpy.mean,
    os.urandom(100), os.urandom(200), os.urandom(500).hex(), [random.random() for _ in range(100)],
    here / "a", here / "b", str(here / "a"), tempfile.mkdtemp() + "/a", tempfile.mkdtemp() + "/b", repr(object()),
    decimal.Decimal(1), decimal.Decimal(2), datetime.date(2020, 1, 1), datetime.date(2020, 1, 2), range(1), range(2),
    re.compile("a"), re.compile("b"), loop,
]
random.shuffle(VALUES)

@pytest.mark.parametrize("value", VALUES, ids=[str(place) for place in range(len(VALUES))])
def test_values(benchmark, value): pass
def test_plain(benchmark): pass
"#;

#[test]
fn each_parameter_value_has_its_own_digest_in_every_process() {
    let digests = |seed| {
        let worker = Worker::start_with(&[("test_a.py", PARAMETERS)], &[NO_PLUGINS], &[("PYTHONHASHSEED", seed)]);
        let mut digests: Vec<_> =
            worker.entries().map(|entry| entry["parameters"].as_str().map(String::from)).collect();
        assert_eq!(digests.pop(), Some(None));
        let distinct: BTreeSet<String> = digests.iter().flatten().cloned().collect();
        assert_eq!(distinct.len(), digests.len());
        distinct
    };
    let first = digests("1");
    assert!(first.len() > 60);
    assert_eq!(first, digests("2"));
}

#[test]
fn a_benchmark_starts_from_a_full_collection_whatever_was_allocated_before() {
    let benchmarks = "import gc
def test_a(benchmark):
    kept = [[] for _ in range(30_000)]
    before = gc.get_stats()[2]['collections']
    benchmark.pedantic(lambda: None)
    assert gc.get_stats()[2]['collections'] > before";
    let repo = photofinish_testkit::Repo::default();
    repo.pytest_config("--disable-plugin-autoload", "").write("test_a.py", benchmarks).commit("Base");
    repo.branch("topic").commit("Head");
    let compared = crate::compare(&repo, &["--budget", "5s"]);
    assert!(crate::row(&compared.json, "test_a")["head"].is_number(), "{}", compared.stderr);
}

#[test]
fn only_a_benchmarks_own_collections_walk_what_the_imports_made() {
    let benchmarks = "import gc, pytest, weakref
from gc import collect
class Cycle:
    def __init__(self): self.me = self
IMPORTED, checked = [Cycle() for _ in range(50_000)], set()
@pytest.mark.parametrize('again', [0, 1])
def test_a(benchmark, again):
    if again not in checked:
        checked.add(again)
        dropped = weakref.ref(IMPORTED.pop())
        assert gc.get_freeze_count() > len(IMPORTED)
        collect()
        assert dropped() is None
    benchmark(lambda: None)";
    let repo = photofinish_testkit::Repo::default();
    repo.pytest_config("--disable-plugin-autoload", "").write("test_a.py", benchmarks).commit("Base");
    repo.branch("topic").commit("Head");
    let compared = crate::compare(&repo, &["--budget", "5s"]);
    for name in ["test_a[0]", "test_a[1]"] {
        assert!(crate::row(&compared.json, name)["head"].is_number(), "{}", compared.stderr);
    }
}

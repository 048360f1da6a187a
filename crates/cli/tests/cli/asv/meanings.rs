//! What each part of a suite means under asv, it means here.

use serde_json::json;

use super::{Suite, statuses};
use crate::{assert_has, row, text};

#[test]
fn each_call_follows_a_fresh_setup_in_a_process_and_a_directory_of_its_own() {
    let module = "import gc, os, time
calls, cases = [], set()
def setup(size): calls.append('module')
def teardown(size): assert calls.pop() == 'module'
class Drains:
    params = [3, 4]
    def setUp(self, size):
        assert calls == ['module'] and os.environ['ASV'] == 'true' and os.environ['ASV_PROJECT'] == 'library'
        calls.append('class')
        self.items = [0] * size
    def teardown(self, size): assert calls.pop() == 'class'
    def time_pop(self, size):
        assert len(self.items) == size and not gc.isenabled()
        self.items.pop()
        cases.add(size)
        open(str(size), 'w').close()
        assert cases == {size} and os.listdir() == [str(size)]
class SlowSetup:
    params, number = [0], 1
    def setup(self, _): time.sleep(0.02); self.is_fresh = True
    def time_once(self, _):
        assert self.is_fresh
        self.is_fresh = False
        time.sleep(0.001 * $ ** 3)
";
    let once = "calls = []
def setup(): pass
def time_cold(): calls.append(1); assert len(calls) == 1
time_cold.number, time_cold.repeat, time_cold.warmup_time = 1, 1, 0
";
    let suite = Suite::new(&[("benchmarks/a.py", module), ("benchmarks/b.py", once)], "");
    let compared = suite.compare(&["--budget", "40s"]);
    for name in ["time_pop(3)", "time_pop(4)", "b.time_cold"] {
        let row = row(&compared.json, name);
        assert!(row["pairs"].as_u64() > Some(0) && row["status"] != "failed", "{row:#}");
    }
    assert_eq!(row(&compared.json, "b.time_cold")["most_calls"], 1);
    let slower = row(&compared.json, "a.SlowSetup.time_once(0)");
    assert_eq!([&slower["status"], &slower["method"]], ["regression", "lockstep"]);
    assert!(slower["base"].as_f64().unwrap() < 15e6, "the setup is timed: {slower:#}");
    assert!(!compared.stderr.contains("no fresh set-up"), "{}", compared.stderr);
}

#[test]
fn a_slow_setup_is_paid_once_unless_the_calls_need_it() {
    let module = "import functools, os, time
from notes import note
class Lazy:
    @functools.cached_property
    def total(self): return sum(range(1000 * $ ** 2))
class Base:
    def setup(self):
        note(type(self).__name__)
        time.sleep(0.05)
        self.lazy, self.bytes = Lazy(), bytearray(b'ba')
        open('fresh', 'w').close()
    def time_it(self): self.work()
class Reads(Base):
    def work(self): note('read'); time.sleep(0.004)
class Caches(Base):
    def work(self): self.lazy.total
class Sorts(Base):
    def work(self): self.bytes[:] = sorted(self.bytes)
class CachesInAFile(Base):
    def work(self):
        if os.listdir(): time.sleep(0.005 * $ ** 2); os.remove('fresh')
class NeedsAFile(Base):
    def work(self): os.remove('fresh')
del Base
";
    let suite = Suite::new(&[("benchmarks/a.py", module)], "");
    let compared = suite.compare(&["--budget", "80s"]);
    assert!(suite.count("read") > 10 * suite.count("Reads"), "{}", compared.stderr);
    assert_eq!(compared.stderr.matches("keeps its slow set-up").count(), 1, "{}", compared.stderr);
    for name in ["Caches.time_it", "CachesInAFile.time_it"] {
        let row = row(&compared.json, name);
        assert_eq!([&row["status"], &row["metric"]], ["regression", "time"], "{row:#}");
    }
    let retried = row(&compared.json, "NeedsAFile.time_it");
    assert!(retried["pairs"].as_u64() > Some(0) && retried["status"] != "failed", "{retried:#}");
    assert_has(&compared.stderr, "a.NeedsAFile.time_it stopped on head in a call with no fresh set-up");
}

#[test]
fn setup_cache_runs_once_a_side_and_what_it_has_run_reaches_its_users() {
    let module = "import library
from notes import note
class Cached:
    params = ['a', 'b']
    def setup_cache(self):
        note('cache')
        open('data', 'w').write('text')
        return library.size()
    def setup(self, size, letter): assert open('data').read() == 'text' and letter in 'ab'
    def track_size(self, size, letter): return size
class OnlyFiles:
    def setup_cache(self): open('data', 'w').write('other')
    def track_length(self): return len(open('data').read())
class Broken:
    def setup_cache(self): return 1 / (2 - library.size())
    def track_never(self, _): return 1
";
    let files = [("benchmarks/a.py", module), ("src/library.py", "def size(): return $")];
    let suite = Suite::new(&files, "");
    let compared = suite.compare(&[]);
    let expected = [
        "a.Broken.track_never: failed",
        "a.Cached.track_size('a'): regression",
        "a.Cached.track_size('b'): regression",
        "a.OnlyFiles.track_length: untouched",
    ];
    assert_eq!(statuses(&compared), expected);
    assert_eq!(suite.count("cache"), 2);
    assert_has(text(&row(&compared.json, "track_never")["note"]), "setup_cache: ZeroDivisionError");
    assert_eq!(row(&compared.json, "track_length")["unreached"], true, "{}", compared.stderr);
}

#[test]
fn a_cache_is_made_again_if_the_files_that_it_came_from_or_has_left_are_gone() {
    let module = "import pathlib
shared = pathlib.Path(__file__).with_name('shared')
def save(name):
    for path in shared.glob('*'): path.unlink()
    shared.mkdir(exist_ok=True)
    (shared / name).touch()
    return SIZE
SIZE = $
class A:
    def setup_cache(self): return save('a')
    def track_old(self, size): (shared / 'a').read_text(); return size
    if SIZE == 2:
        def track_new(self, size): return size
class B:
    def setup_cache(self): return save('b')
    def track_other(self, _): (shared / 'b').read_text(); return 1
";
    let compared = Suite::new(&[("benchmarks/a.py", module)], "").compare(&["--measure-unreached"]);
    let expected = ["a.A.track_new: untouched", "a.A.track_old: regression", "a.B.track_other: untouched"];
    assert_eq!(statuses(&compared), expected);
}

#[test]
fn a_case_finds_what_its_modules_import_has_left_as_in_a_new_interpreter() {
    for (module, value) in [
        ("import random; random.seed(0)\ndef track_it(_): return random.randrange(1000)", 864.0),
        ("open('data', 'w').write('abc')\ndef track_it(_): return len(open('data').read())", 3.0),
        ("file = open(__file__)\ndef track_it(_): return len(file.read()) > 0", 1.0),
        (
            "from concurrent.futures import *\npool = ThreadPoolExecutor(1); pool.submit(int).result()\n\
             def track_it(_): return pool.submit(int, 7).result(timeout=5)",
            7.0,
        ),
    ] {
        let compared = Suite::new(&[("benchmarks/a.py", &format!("{module}\nparams = [1, 2]"))], "").compare(&[]);
        assert_eq!(["(1)", "(2)"].map(|name| &row(&compared.json, name)["head"]), [value; 2], "{module}");
    }
}

#[test]
fn a_cache_that_differs_is_never_proved_unreached() {
    let module = "import library
def setup_cache(): return library.size()
def track_first(size): return 1
def track_second(size): return 1
";
    let suite = Suite::new(&[("benchmarks/a.py", module), ("src/library.py", "def size(): return $")], "");
    let second = row(&suite.compare(&[]).json, "track_second").clone();
    assert_eq!((&second["status"], second["unreached"] == true), (&json!("untouched"), false));
}

#[test]
fn every_kind_of_benchmark_is_judged_in_its_unit() {
    let module = "import itertools, os, library
def timeraw_sleep(): return 'time.sleep(library.SIZE ** 3 / 100)', 'import library, time'
def peakmem_bytes(): b'x' * (library.SIZE * 100 << 20)
def mem_list(): return [None] * 1000 * library.SIZE
def track_count(): return library.SIZE
def track_latency(): return 2.5 * library.SIZE
track_latency.unit = 'ms'
def track_rate(): return 100 * library.SIZE
track_rate.unit = 'MB/s'
def track_below_zero(): return -library.SIZE
def track_zero(): return 0
def track_from_zero(): return (library.SIZE - 1) * os.getpid()
track_from_zero.unit = 'seconds'
def time_by_its_timer(): pass
time_by_its_timer.timer = itertools.count(0, library.SIZE).__next__
";
    let suite = Suite::new(&[("benchmarks/a.py", module), ("src/library.py", "SIZE = $")], "");
    let compared = suite.compare(&[]);
    for (name, expected) in [
        ("timeraw_sleep", ["regression", "time", "ns"]),
        ("peakmem_bytes", ["regression", "memory", "B"]),
        ("mem_list", ["regression", "memory", "B"]),
        ("track_count", ["regression", "value", "unit"]),
        ("track_latency", ["regression", "time", "ns"]),
        ("track_rate", ["improvement", "throughput", "MB/s"]),
        ("track_below_zero", ["improvement", "value", "unit"]),
        ("track_from_zero", ["regression", "time", "ns"]),
        ("track_zero", ["untouched", "value", "unit"]),
        ("time_by_its_timer", ["regression", "time", "ns"]),
    ] {
        let row = row(&compared.json, name);
        assert_eq!([&row["status"], &row["metric"], &row["unit"]], expected, "{row:#}");
    }
    let base = |name: &str| row(&compared.json, name)["base"].as_f64().unwrap();
    assert_eq!([base("track_latency"), base("time_by_its_timer")], [2.5e6, 1e9]);
    assert!((8000.0..9000.0).contains(&base("mem_list")), "{}", base("mem_list"));
    // The peak is that of the whole process, with the interpreter.
    assert!((105.0..250.0).contains(&(base("peakmem_bytes") / f64::from(1 << 20))), "{}", base("peakmem_bytes"));
    assert_eq!(row(&compared.json, "track_zero")["pairs"], 5);
}

#[test]
fn cases_are_skipped_in_each_of_asvs_ways_and_no_other() {
    let module = "from asv_runner.benchmarks.mark import SkipNotImplemented, skip_benchmark, skip_for_params
class InSetup:
    def setup(self): raise NotImplementedError('no dask')
    def teardown(self): self.client.close()
    def time_it(self): pass
def time_in_body(): raise SkipNotImplemented('no card')
def time_unfinished(): raise NotImplementedError
@skip_benchmark
def time_hidden(): pass
@skip_for_params([(1,)])
def track_some(number): return number
track_some.params = [1, 2]
def track_nan(): return float('nan')
def track_text(): return 'many'
def time_lazy(): yield
";
    let compared = Suite::new(&[("benchmarks/a.py", module)], "").compare(&[]);
    let expected = [
        "a.InSetup.time_it: skipped",
        "a.time_in_body: skipped",
        "a.time_lazy: failed",
        "a.time_unfinished: failed",
        "a.track_nan: skipped",
        "a.track_some(1): skipped",
        "a.track_some(2): untouched",
        "a.track_text: failed",
    ];
    assert_eq!(statuses(&compared), expected);
    for (name, cause) in [
        ("time_it", "no dask"),
        ("in_body", "no card"),
        ("text", "'many', which is no number"),
        ("lazy", "a generator"),
    ] {
        assert_has(text(&row(&compared.json, name)["note"]), cause);
    }
}

#[test]
fn with_the_launch_method_spawn_no_case_is_forked_from_the_imports() {
    let module = "import os
importer = os.getpid()
def setup_cache(): return importer == os.getpid()
def track_is_own(was_own): return int(was_own and importer == os.getpid())
";
    let files = [("benchmarks/a.py", module), ("asv.conf.json", "{launch_method: 'spawn'}")];
    assert_eq!(row(&Suite::new(&files, "").compare(&[]).json, "track_is_own")["head"], 1.0);
}

#[test]
fn a_case_runs_in_the_sandbox_and_has_its_own_peak_memory_read() {
    let module = "import time\ndef time_allocates(): b'x' * ($ ** 2 * 20 << 20)\ndef peakmem_same(): pass";
    let compared = Suite::new(&[("benchmarks/a.py", module)], "memory_threshold = '20%'").compare(&["--sandbox"]);
    let rows = compared.json["benchmarks"].as_array().unwrap();
    let memory = rows.iter().find(|row| row["metric"] == "peak_memory").unwrap_or_else(|| panic!("{rows:#?}"));
    assert_eq!([&memory["name"], &memory["status"]], ["a.time_allocates", "regression"]);
    assert_eq!(row(&compared.json, "peakmem_same")["status"], "untouched");
}

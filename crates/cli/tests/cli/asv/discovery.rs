//! Which modules are imported, and how a suite's changes are followed.

use super::{Suite, statuses};
use crate::{assert_has, row, text};

#[test]
fn a_filter_imports_only_the_modules_that_it_may_select() {
    let costly = "from notes import note\nnote('costly')\nclass Graphs:\n    def track_build(self): return 1";
    let shared = "class _Base:\n    params = ['quick', str(6 * 7)]\n    def track_sort(self, kind): return 1";
    let files = [
        ("benchmarks/costly.py", costly),
        ("benchmarks/shared.py", shared),
        ("benchmarks/deep/__init__.py", ""),
        ("benchmarks/deep/cheap.py", "from ..shared import (\n    _Base,\n)\nclass Lists(_Base): pass"),
    ];
    let suite = Suite::new(&files, "");
    for filter in ["cheap", r"^deep\.", "Lists.track_", "track_sort", r"^(deep\.cheap\.Lists\.track_sort\('.*'\))$"] {
        let expected = ["42", "quick"].map(|kind| format!("deep.cheap.Lists.track_sort('{kind}'): untouched"));
        assert_eq!(statuses(&suite.compare(&["--filter", filter])), expected, "{filter}");
        assert_eq!(suite.count("costly"), 0, "{filter}");
    }
    assert_has(suite.compare(&["--filter", "cheap"]).stderr, "does not point to them: costly, deep, shared");
    // A computed value could be in any module.
    assert_eq!(statuses(&suite.compare(&["--filter", "42", "--measure-unreached"])).len(), 1);
    assert_eq!(suite.count("costly"), 2, "only the first pair imports it");
    suite
        .repo
        .write("benchmarks/computed.py", "def track_by(_): return 1\ntrack_by.params = ['tros'[::-1]]")
        .commit("Add");
    assert_eq!(statuses(&suite.compare(&["--filter", "sort"])).len(), 3);
}

#[test]
fn a_module_that_cannot_be_imported_is_reported_and_the_others_run() {
    let files = [
        ("benchmarks/a.py", "assert $ == 1, 'no data'\ndef track_old(): return 1"),
        ("benchmarks/b.py", "import flox_is_missing"),
        ("benchmarks/c.py", "def track_fine(): return 1"),
    ];
    let compared = Suite::new(&files, "").compare(&[]);
    assert_eq!(statuses(&compared), ["a.track_old: failed", "b: failed", "c.track_fine: untouched"]);
    assert_has(text(&row(&compared.json, "a.track_old")["note"]), "AssertionError: no data");
    let traceback = text(&row(&compared.json, "a.track_old")["log"]);
    assert!(traceback.contains("a.py") && !traceback.contains("photofinish_worker"), "{traceback}");
    assert_has(text(&row(&compared.json, "b")["note"]), "No module named 'flox_is_missing'");
    assert_eq!(compared.code, 2);
}

#[test]
fn renamed_moved_new_and_ignored_benchmarks_are_followed() {
    let module = "import library
class Old$:
    params = [1]
    def track_moved(self, _): return library.SIZE
    def track_body_$(self, _): return library.SIZE + 0
class Before$:
    params = [1]
    def track_declared_$(self, _): return $ * 2
def track_ignored(): raise ValueError
";
    let settings = "renamed = { 'a.Before1.track_declared_1' = 'a.Before2.track_declared_2' }\n\
                    [[suite.rule]]\nmatch = 'ignored'\nignore = true";
    let suite = Suite::new(&[("benchmarks/a.py", module), ("src/library.py", "SIZE = $")], settings);
    suite.repo.write("benchmarks/new.py", "import library\ndef track_new(): return library.SIZE").commit("Add");
    let compared = suite.compare(&[]);
    let expected = [
        "a.Before2.track_declared_2(1): regression",
        "a.Old2.track_body_2(1): regression",
        "a.Old2.track_moved(1): regression",
        "a.track_ignored: skipped",
        "new.track_new: regression",
    ];
    assert_eq!(statuses(&compared), expected);
    assert_eq!(row(&compared.json, "track_new")["borrowed"], true);
    assert_has(text(&row(&compared.json, "track_declared_2(1)")["function_diff"]), "return 2 * 2");
}

#[test]
fn a_case_that_runs_nothing_that_differs_is_proved_unreached() {
    let module = "import subprocess, time, library
def time_idle(): time.sleep(0.001)
class InSetup:
    def setup(self): library.changed()
    def time_it(self): time.sleep(0.001)
def track_child(): return subprocess.call('true') + 1
def peakmem_apart(): library.changed()
";
    let suite = Suite::new(&[("benchmarks/a.py", module), ("src/library.py", "def changed(): return $")], "");
    let compared = suite.compare(&[]);
    let is_unreached = |name| row(&compared.json, name)["unreached"] == true;
    let found = ["time_idle", "InSetup.time_it", "track_child", "peakmem_apart"].map(is_unreached);
    assert_eq!(found, [true, false, false, false], "{}", compared.stderr);
    assert_eq!(row(&compared.json, "InSetup.time_it")["changed_functions"][0], "src/library.py: changed");
}

//! A suite that cannot be measured gets a message that names the cause, and no green.

use photofinish_testkit::{processes_with, unique_pause};

use super::{Suite, statuses};
use crate::{assert_has, row, text};

const FINE: (&str, &str) = ("benchmarks/a.py", "def track_fine(): return 1");

#[test]
fn a_malformed_config_on_head_fails_the_gate() {
    let suite = Suite::new(&[FINE], "");
    for (conf, cause) in [
        ("{\n\"repo\": \".\"\n\"version\": 1}", "asv.conf.json is malformed: line 3"),
        ("[]", "it must hold one object"),
        ("{benchmark_dir: 7}", "`benchmark_dir` is no text"),
        ("{benchmark_dir: 'gone'}", "the benchmark directory gone does not exist"),
    ] {
        suite.repo.write("asv.conf.json", conf).commit("Break it");
        let compared = suite.compare(&[]);
        assert_eq!(compared.code, 2);
        assert_has(text(&compared.json["suites"][0]["problem"]["message"]), cause);
    }
}

#[test]
fn a_suite_that_imports_nothing_is_not_green() {
    for (files, cause) in [
        (&[FINE, ("benchmarks/__init__.py", "import the_project")][..], "No module named 'the_project'"),
        (&[("benchmarks/a.py", "import the_project"), ("benchmarks/b.py", "def (")], "SyntaxError"),
        (&[("benchmarks/a.py", "def helper(): pass")], "no benchmarks"),
    ] {
        let compared = Suite::new(files, "").compare(&[]);
        assert_eq!(compared.code, 2, "{:#}", compared.json);
        assert_has(compared.json.to_string(), cause);
    }
}

#[test]
fn a_case_that_hangs_or_crashes_fails_alone_and_leaves_nothing_running() {
    let pause = unique_pause();
    let module = format!(
        "import os, subprocess, time
def time_hangs(): time.sleep(600 * ($ - 1))
time_hangs.timeout = 1
def time_crashes(): $ == 1 or os.abort()
def track_leaves_a_server(): return len([subprocess.Popen(['sleep', '{pause}'], start_new_session=True)])
def track_finds_none():
    return len(open('/proc/{{0}}/task/{{0}}/children'.format(os.getppid())).read().split())
def track_outlasts_the_suites_timeout(): time.sleep(2.5 * ($ - 1)); return 1
track_outlasts_the_suites_timeout.timeout = 30
"
    );
    let compared = Suite::new(&[("benchmarks/a.py", &module)], "timeout = '2s'").compare(&[]);
    let expected = [
        "a.time_crashes: failed",
        "a.time_hangs: failed",
        "a.track_finds_none: untouched",
        "a.track_leaves_a_server: untouched",
        "a.track_outlasts_the_suites_timeout: untouched",
    ];
    assert_eq!((statuses(&compared), compared.code), (expected.map(str::to_owned).into(), 2));
    assert_has(text(&row(&compared.json, "time_hangs")["note"]), "it hung: no answer within its own timeout of 1 s");
    assert_has(text(&row(&compared.json, "time_crashes")["note"]), "killed by SIGABRT");
    assert_eq!(row(&compared.json, "track_finds_none")["head"], 1.0);
    assert_eq!(processes_with(&pause), [0; 0]);
}

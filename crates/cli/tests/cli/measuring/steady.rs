//! Waits for a core are taken out of a time, and long calls share a core, only where that hides nothing.

use serde_json::{Value, json};

use crate::{Change, assert_has, compare, row, text};

const LONG: f64 = 3e8;

fn judged(base: Value, head: Value) -> Value {
    compare(&Change::new("", base, head).repo, &[]).json
}

#[test]
fn a_wait_for_a_core_is_not_judged_but_a_sleep_or_a_lost_thread_is() {
    let call = |ns: f64, cpu: f64, wait: f64| json!({"ns": ns, "cpu": cpu, "wait": wait, "sleeps": ns > cpu + wait});
    let threads = |ns: f64, wait: f64| json!({"ns": ns, "cpu": 1e6, "wait": wait, "sleeps": true, "main_share": 0.5});
    let alone = call(1e6, 1e6, 0.0);
    let found = judged(
        json!({"waits": alone, "sleeps": alone, "loses": threads(5e5, 0.0), "thrashes": threads(5e5, 0.0)}),
        json!({"waits": call(2e6, 1e6, 1e6), "sleeps": call(2.2e6, 1e6, 1e6), "loses": alone, "thrashes": threads(1e6, 5e5)}),
    );
    assert_eq!(
        ["waits", "sleeps", "loses", "thrashes"].map(|name| text(&row(&found, name)["display"])),
        ["0.0%", "−17%", "×2.0 slower", "×2.0 slower"]
    );
    assert_eq!(row(&found, "waits")["head"], 1e6, "the time shown agrees with the figure");
    assert_eq!(row(&found, "waits")["head_median"], 2e6, "the median is of the wall time");
}

#[test]
fn long_calls_share_a_core_only_if_each_keeps_just_one_busy() {
    let busy = |cpu: f64| json!({"ns": cpu, "cpu": cpu});
    let threads = |cores: f64| json!({"ns": LONG, "cpu": LONG * cores, "sleeps": true, "main_share": 0.1});
    let found = judged(
        json!({"busy": busy(LONG), "turns": threads(1.0), "asleep": busy(LONG), "parallel": threads(1.5), "unlike": threads(1.08), "short": busy(1e6)}),
        json!({"busy": busy(LONG * 1.25), "turns": threads(1.0), "asleep": {"ns": LONG * 1.25, "cpu": LONG, "sleeps": true},
               "parallel": threads(1.5), "unlike": threads(1.0), "short": busy(1e6)}),
    );
    let of = |name| (row(&found, name)["shared_core"] == true, text(&row(&found, name)["display"]));
    assert_eq!(
        ["busy", "turns", "asleep", "parallel", "unlike", "short"].map(of),
        [(true, "−20%"), (true, "0.0%"), (false, "−20%"), (false, "0.0%"), (false, "0.0%"), (false, "0.0%")]
    );
}

#[test]
fn threaded_calls_are_judged_by_cpu_time_unless_plain_calls_show_a_change_in_waiting() {
    let call = |ns: f64, cpu: f64| json!({"ns": LONG * ns, "cpu": LONG * cpu, "sleeps": true, "main_share": 0.1});
    let found = judged(
        json!({"works": call(1.0, 1.25), "reads": call(1.0, 0.8), "waits": call(1.0, 1.25), "idle": call(1.0, 0.3)}),
        json!({"works": call(1.25, 1.5625), "reads": call(1.0, 0.8), "waits": call(1.25, 1.25), "idle": call(1.0, 0.3)}),
    );
    let of = |name| {
        (
            row(&found, name)["waiting_within"].as_f64().is_some_and(|share| share < 0.1),
            text(&row(&found, name)["display"]),
        )
    };
    assert_eq!(
        ["works", "reads", "waits", "idle"].map(of),
        [(true, "−20%"), (true, "0.0%"), (false, "−20%"), (false, "0.0%")]
    );
}

/// Real calls of about 40 ms that hold one lock.
fn with_a_lock(flags: &str) -> crate::Compared {
    let lock = tempfile::NamedTempFile::new().unwrap();
    let test = |seconds| {
        format!(
            "import fcntl, time\ndef work():\n    with open({:?}, 'w') as file:\n        fcntl.lockf(file, {flags})\n        \
             end = time.process_time() + {seconds}\n        while time.process_time() < end: pass\n\
             def test_a(benchmark): benchmark(work)",
            lock.path()
        )
    };
    let repo = photofinish_testkit::Repo::default();
    repo.pytest_config("--disable-plugin-autoload", "").write("test_a.py", test(0.025)).commit("Base");
    repo.branch("topic").write("test_a.py", test(0.075)).commit("Head");
    compare(&repo, &[])
}

#[test]
fn calls_that_cannot_run_at_once_go_back_to_turns() {
    for flags in ["fcntl.LOCK_EX | fcntl.LOCK_NB", "fcntl.LOCK_EX"] {
        let compared = with_a_lock(flags);
        let row = row(&compared.json, "test_a");
        assert_eq!((text(&row["status"]), &row["shared_core"]), ("regression", &json!(false)), "{}", compared.stderr);
    }
}

#[test]
fn the_budget_cuts_a_long_step_off_and_that_is_neither_a_failure_nor_green() {
    let change = Change::new("timeout = '1h'", json!({"a": 1}), json!({"a": {"does": "hang"}}));
    let compared = compare(&change.repo, &["--budget", "2s"]);
    assert_eq!(
        (text(&compared.json["gate"]), text(&row(&compared.json, "a")["status"])),
        ("not_measured", "inconclusive")
    );
}

#[test]
fn a_failure_on_head_stands_if_the_budget_ends_before_its_second_try() {
    let change = Change::new(
        "timeout = '1h'",
        json!({"a": 1, "b": 1}),
        json!({"a": {"does": "run-out-of-memory"}, "b": {"does": "hang"}}),
    );
    let compared = compare(&change.repo, &["--budget", "8s"]);
    assert_has(&compared.stderr, "trying one at a time");
    assert_eq!((text(&compared.json["gate"]), text(&row(&compared.json, "a")["status"])), ("failed", "failed"));
}

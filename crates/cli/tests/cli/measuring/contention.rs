//! Two sides that get in each other's way, and failures that only look like that.

use photofinish_testkit::Repo;
use serde_json::json;

use crate::{Compared, compare, row};

/// `take()` stands for a port or a card's memory: one process has it until it ends.
fn compare_tests(base: &str, head: &str) -> Compared {
    let lock = tempfile::NamedTempFile::new().unwrap();
    let prelude = format!(
        "import fcntl, os, time, pytest\ndef take(): fcntl.lockf(os.open({:?}, os.O_WRONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)\n",
        lock.path()
    );
    let repo = Repo::default();
    repo.pytest_config("--disable-plugin-autoload", "")
        .write("test_a.py", format!("{prelude}DELAY = 0.001\n{base}"))
        .commit("Base");
    repo.branch("topic").write("test_a.py", format!("{prelude}DELAY = 0.012\n{head}")).commit("Head");
    compare(&repo, &[])
}

#[test]
fn a_regression_is_found_wherever_the_sides_collide() {
    for test in [
        "def test_a(benchmark): take(); benchmark(time.sleep, DELAY)",
        "take()\ndef test_a(benchmark): benchmark(time.sleep, DELAY)",
        "def test_a(benchmark):\n    try: take()\n    except OSError: pytest.skip('no room')\n    benchmark(time.sleep, DELAY)",
    ] {
        let compared = compare_tests(test, test);
        assert_eq!(
            (compared.code, &row(&compared.json, "test_a")["method"]),
            (1, &json!("rounds")),
            "{test}\n{}",
            compared.stderr
        );
    }
}

#[test]
fn a_failure_that_an_earlier_benchmark_causes_on_head_is_not_forgiven() {
    let tests = |spoil| {
        format!(
            "STATE = []\ndef test_a(benchmark): benchmark(int); {spoil}\ndef test_b(benchmark): assert not STATE; benchmark(int)"
        )
    };
    let compared = compare_tests(&tests("pass"), &tests("STATE.append(1)"));
    assert_eq!((compared.code, &row(&compared.json, "test_b")["status"]), (2, &json!("failed")));
}

#[test]
fn a_failure_that_comes_once_counts_on_head_but_does_not_break_base() {
    let sound = "def test_a(benchmark): benchmark(time.sleep, DELAY)";
    let fails_once = String::from(
        "def test_a(benchmark):\n    benchmark(time.sleep, DELAY)\n    if not os.path.exists('seen'): open('seen', 'w'); assert False",
    );
    assert_eq!(row(&compare_tests(sound, &fails_once).json, "test_a")["status"], "failed");
    assert_eq!(row(&compare_tests(&fails_once, sound).json, "test_a")["status"], "regression");
}

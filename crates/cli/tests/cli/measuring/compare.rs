//! `photofinish compare`: its flags, its exit codes and its errors.

use std::process::Command;

use photofinish_testkit::{Process, Repo, eventually, is_alive};
use serde_json::json;

use crate::{Change, PROGRAM, assert_has, compare, parse, row, run_compare, text};

#[test]
fn the_exit_code_follows_the_gate_and_flags_override_the_config() {
    let change = Change::new("", json!({"slower": 1000, "same": 1000}), json!({"slower": 1100, "same": 1000}));
    let compared = compare(&change.repo, &[]);
    assert_eq!((compared.code, &compared.json["display"]), (1, &json!("−9%")));
    assert_eq!(
        (&compared.json["base"]["sha"], &compared.json["head"]["sha"]),
        (&json!(change.base), &json!(change.head))
    );
    assert_eq!(
        (&row(&compared.json, "slower")["base"], &row(&compared.json, "slower")["head"]),
        (&json!(1000.0), &json!(1100.0))
    );
    assert_has(compared.stderr, "Pair 5: 2 benchmarks");

    assert_eq!(compare(&change.repo, &["--threshold", "20%"]).code, 0);
    assert_eq!(compare(&change.repo, &["--filter", "^same$"]).json["counts"]["untouched"], 1);
    let unmatched = compare(&change.repo, &["--filter", "nothing"]);
    assert_eq!(
        (unmatched.code, text(&unmatched.json["headline"])),
        (2, "scripted: no benchmark on head matches the filter nothing")
    );

    let swapped = run_compare(&change.repo, &["topic", "main"]);
    assert_eq!(swapped.status.code(), Some(0));
    assert_has(String::from_utf8_lossy(&swapped.stdout), "No regression: +10% · 1 improvement · 1 untouched\n");
    assert_has(
        String::from_utf8_lossy(&run_compare(&change.repo, &["main", "topic", "--format", "markdown"]).stdout),
        "| regression | −9% |",
    );
}

#[test]
fn uncommitted_edits_are_measured_and_left_as_they_are() {
    let change = Change::new("setup = \"touch built\"", json!({"a": 100}), json!({"a": 100}));
    change.repo.script(json!({"a": 300}));
    let compared = parse(run_compare(&change.repo, &["HEAD", "--format", "json"]));
    assert_eq!((compared.code, &compared.json["display"]), (1, &json!("×3.0 slower")));
    assert_eq!((&compared.json["head"]["sha"], &compared.json["head"]["dirty"]), (&json!(change.head), &json!(true)));
    assert_eq!(change.repo.git(&["status", "--porcelain", "--ignored"]), "M script.json");
}

#[test]
fn head_setup_runs_on_head_alone_and_differing_packages_are_shown() {
    let change = Change::new("", json!({"a": 100}), json!({"a": 100}));
    let suite = Repo::scripted_suite("given", r#"setup = '''echo '{"numpy": "1.0", "six": "1"}' > packages'''"#);
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, suite.replace("run = \"", "run = \"PACKAGES=$(cat packages) ")).unwrap();
    let flags = ["--config", config.path().to_str().unwrap(), "--head-setup", "sed -i s/1.0/2.0/ packages"];
    let suite = &compare(&change.repo, &flags).json["suites"][0];
    assert_eq!(
        (&suite["name"], &suite["package_differences"]),
        (&json!("given"), &json!([{"name": "numpy", "base": "1.0", "head": "2.0"}]))
    );
}

#[test]
fn a_filter_for_one_suite_does_not_fail_the_others_but_an_unmet_need_does() {
    let change = Change::new("", json!({"a": 100}), json!({"a": 100}));
    let other = Repo::scripted_suite("other", "needs = [\"big\"]\nsetup = '''echo '{\"b\": 5}' > script.json'''");
    change.repo.write("photofinish.toml", Repo::scripted_suite("scripted", "") + &other).commit("Add a suite");
    let unmet = compare(&change.repo, &[]);
    assert_eq!(unmet.code, 2);
    assert_has(text(&unmet.json["headline"]), "other: it needs big; pass --label big");
    let filtered = compare(&change.repo, &["--label", "big", "--filter", "b"]);
    assert_eq!((filtered.code, text(&filtered.json["headline"])), (0, "1 new"));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let repo = Repo::default();
    repo.commit("Empty");
    let elsewhere = tempfile::tempdir().unwrap();
    for (args, cause) in [
        (&["nope"][..], "\"nope\" is not a branch, tag or commit"),
        (&["--", "main", "--output=x"], "\"--output=x\" is not a branch, tag or commit"),
        (&["main"], "neither commit has a photofinish.toml"),
        (&["main", "--config", "absent.toml"], "cannot read absent.toml"),
        (&["main", "--threshold", "5"], "not a percentage"),
        (&["main", "--budget", "0s"], "not a time above zero"),
        (&["main", "--filter", "["], "not a valid regular expression"),
        (&["main", "--repo", elsewhere.path().to_str().unwrap()], "is not inside a git repository"),
    ] {
        let output = run_compare(&repo, args);
        assert!(output.status.code() == Some(2) && output.stdout.is_empty(), "{output:?}");
        assert_has(String::from_utf8_lossy(&output.stderr), cause);
    }
}

#[test]
fn a_set_up_that_fails_or_hangs_shows_the_end_of_its_log() {
    let change = Change::new("setup_timeout = \"3s\"", json!({"a": 1}), json!({"a": 1}));
    for (command, cause) in
        [("seq 9000; exit 7", "exited with code 7"), ("seq 9000; sleep 600", "ran past its setup_timeout of 3s")]
    {
        let output = run_compare(&change.repo, &["main", "topic", "--head-setup", command]);
        let report = String::from_utf8_lossy(&output.stdout);
        assert_eq!(output.status.code(), Some(2));
        assert!(report.contains(cause) && report.contains("    9000\n") && !report.contains("    1\n"), "{report}");
    }
}

#[tokio::test]
async fn an_interrupt_leaves_no_process_and_no_file() {
    let change = Change::new("setup = \"sleep 600 & echo sleeper $!; wait\"", json!({"a": 1}), json!({"a": 1}));
    let temporary = tempfile::tempdir().unwrap();
    let mut command = Command::new(PROGRAM);
    let mut process = Process::spawn(
        command
            .args(["compare", "main", "topic"])
            .envs(change.repo.cache_variable())
            .current_dir(change.repo.path())
            .env("TMPDIR", temporary.path()),
    );
    let sleeper = process.line_after("\nsleeper ").await.parse().unwrap();
    process.terminate();
    assert_eq!(process.exit().await.code(), Some(2));
    eventually("the set-up to end", async || (!is_alive(sleeper)).then_some(())).await;
    for left in [temporary.path(), &change.repo.cache_variable()[0].1.join("photofinish/compare")] {
        assert_eq!(std::fs::read_dir(left).unwrap().count(), 0);
    }
}

#[test]
fn a_set_up_that_fails_once_on_base_does_not_pass_a_regression_as_a_repair() {
    let fails_once = "setup = 'if [[ $PWD = */base && ! -e tried ]]; then touch tried; exit 1; fi'";
    assert_eq!(compare(&Change::new(fails_once, json!({"a": 1}), json!({"a": 9})).repo, &[]).code, 1);
}

#[tokio::test]
async fn rows_print_as_they_are_decided_and_a_closed_terminal_prints_what_is_known() {
    let never_ends = json!({"ns": 100, "spread": 0.5, "after_five_waits_for": "/no/such/file"});
    let change =
        Change::new("", json!({"slower": 100, "noisy": never_ends}), json!({"slower": 300, "noisy": never_ends}));
    let temporary = tempfile::tempdir().unwrap();
    // The tests themselves may be running under nohup.
    let mut command = Command::new("env");
    command.args(["--default-signal=HUP", PROGRAM, "compare", "main", "topic"]).envs(change.repo.cache_variable());
    let mut process = Process::spawn(command.current_dir(change.repo.path()).env("TMPDIR", temporary.path()));
    assert_has(process.line_after("\nregression ").await, "×3.0 slower  slower");
    process.hang_up();
    assert_eq!(process.exit().await.code(), Some(2));
    let output = process.output();
    for expected in ["1 regression", "Suite scripted: it was interrupted", "error: interrupted"] {
        assert_has(&output, expected);
    }
    assert_eq!(std::fs::read_dir(temporary.path()).unwrap().count(), 0);
}

#[test]
fn a_red_row_comes_with_a_command_that_measures_it_alone() {
    let name = "it's [a+b] $HOME";
    let change = Change::new("", json!({name: 100, "same": 100}), json!({name: 103, "same": 100}));
    let compared = compare(&change.repo, &["--threshold", "2%", "--head-setup", "echo 'a b'", "--no-cache"]);
    let arguments = compared.stderr.lines().find_map(|line| line.strip_prefix("  photofinish compare ")).unwrap();
    let script = format!("{PROGRAM} compare {arguments} --format json");
    let again = parse(Command::new("sh").args(["-c", &script]).current_dir(change.repo.path()).output().unwrap());
    assert_eq!((again.code, again.json["benchmarks"].as_array().unwrap().len()), (1, 1));
    assert_has(again.stderr, "$ echo 'a b'");
}

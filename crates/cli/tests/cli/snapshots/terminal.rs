//! What the commands print.

use std::process::{Command, Output};

use serde_json::json;

use super::assert_snapshot;
use crate::{Change, PROGRAM, run_compare};

fn transcript(arguments: &[&str], output: &Output) -> String {
    let (printed, code) = (String::from_utf8_lossy(&output.stdout), output.status.code().unwrap());
    format!("$ photofinish {}\n{printed}[exit {code}]\n\n", arguments.join(" "))
}

/// The testbed is this machine's, and is printed without a key that a mask could find.
fn without_testbed(text: &str, change: &Change) -> String {
    text.replace(crate::text(&crate::compare(&change.repo, &[]).json["suites"][0]["testbed"]), "[testbed]")
}

#[test]
fn compare_in_each_format() {
    let base = json!({"slower": 100, "faster": 3e6, "same": 2e3, "removed": 5, "breaks": 7, "速い | *a*": 10});
    let head =
        json!({"slower": 300, "faster": 1e6, "same": 2e3, "added": 9e9, "breaks": {"does": "raise"}, "速い | *a*": 10});
    let change = Change::new("", base, head);
    let mut printed = String::new();
    for format in ["table", "markdown", "json"] {
        let arguments = ["compare", "main", "topic", "--format", format];
        printed += &transcript(&arguments, &run_compare(&change.repo, &arguments[1..]));
    }
    assert_snapshot("compare", &without_testbed(&printed, &change), &[("base", &change.base), ("head", &change.head)]);
}

#[test]
fn commands_that_read_files() {
    let directory = tempfile::tempdir().unwrap();
    let go =
        |read: u32| format!("BenchmarkRead-2 100 {read} ns/op 64 B/op\nBenchmarkWrite-2 100 500 ns/op\n").repeat(6);
    let series = (0..20).map(|index| format!("c{index},{}\n", if index < 10 { 100 } else { 150 } + index % 2));
    let series = format!("commit,value\n{}", series.collect::<String>());
    for (name, content) in [("base.txt", go(1000)), ("head.txt", go(2000)), ("series.csv", series)] {
        std::fs::write(directory.path().join(name), content).unwrap();
    }
    let commands: [&[&str]; 5] = [
        &["parse", "base.txt"],
        &["diff", "base.txt", "head.txt"],
        &["diff", "base.txt", "head.txt", "--format", "markdown"],
        &["changes", "series.csv"],
        &["changes", "series.csv", "--format", "json"],
    ];
    let run = |arguments| Command::new(PROGRAM).args(arguments).current_dir(&directory).output().unwrap();
    assert_snapshot("files", &commands.map(|arguments| transcript(arguments, &run(arguments))).concat(), &[]);
}

#[test]
fn help() {
    let help_of = |command: &[&str]| {
        let arguments = [command, &["--help"]].concat();
        transcript(&arguments, &Command::new(PROGRAM).args(&arguments).output().unwrap())
    };
    let overview = help_of(&[]);
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands = listed.filter_map(|line| line.split_whitespace().next()).filter(|command| *command != "help");
    assert_snapshot(
        "help",
        &(overview.clone() + &commands.map(|command| help_of(&[command])).collect::<String>()),
        &[],
    );
}

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

use std::path::Path;
use std::time::Duration;

use photofinish_launcher::{Cancel, Ending, Output, ProcessTree, describe_exit, shell, wait};

fn run(script: &str, limit: Duration, kept_bytes: usize) -> (Ending, String) {
    let mut command = shell(script, Path::new("/"));
    let output = Output::of(&mut command, kept_bytes).unwrap();
    let ending = wait(&mut ProcessTree::spawn(command).unwrap(), limit, &Cancel::default(), || ()).unwrap();
    (ending, String::from_utf8(output.take_rest()).unwrap())
}

#[test]
fn a_child_inherits_only_what_is_listed() {
    assert!(std::env::var("CARGO_MANIFEST_DIR").is_ok());
    let (_, environment) = run("env", Duration::MAX, 1 << 20);
    assert!(environment.lines().any(|line| line.starts_with("PATH=")) && !environment.contains("CARGO_MANIFEST_DIR"));
}

#[test]
fn a_script_stops_at_its_first_failure_and_only_the_end_of_its_output_is_kept() {
    let (Ending::Exited(status), output) = run("seq 100000\n(exit 3)\necho unreached", Duration::MAX, 13) else {
        panic!()
    };
    assert_eq!((describe_exit(status).as_str(), output.as_str()), ("exited with code 3", "99999\n100000\n"));
}

#[test]
fn a_command_that_does_not_end_is_timed_out() {
    assert_eq!(run("sleep 600", Duration::from_millis(50), 100).0, Ending::TimedOut);
}

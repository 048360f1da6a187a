//! Each limit of the sandbox ends a job, by its name.

use photofinish_testkit::{processes_with, unique_pause};

use super::machine::{Machine, Scripts};
use crate::{assert_has, row, text};

/// A setting, its name in the error, and a script that passes it and would then go on for minutes.
const CASES: [(&str, &str, &str, &str); 6] = [
    ("MEMORY", "64MiB", "memory limit of 64 MiB", "(head -c 200M /dev/zero; sleep $PAUSE) | tail"),
    ("MEMORY", "64MiB", "memory limit of 64 MiB", "head -c 100M /dev/zero >/dev/shm/file; sleep $PAUSE"),
    ("PROCESSES", "40", "process limit of 40", "for _ in $(seq 60); do setsid sleep $PAUSE & done; sleep $PAUSE"),
    ("DISK", "20MiB", "disk limit of 20 MiB", "for file in a ~/b /tmp/c; do head -c 9M /dev/zero >$file; done"),
    (
        "DISK",
        "20MiB",
        "disk limit of 20 MiB",
        "mkdir in; exec 3>in/a; chmod 0 in; while :; do head -c 1M /dev/zero >&3 || :; sleep 0.02; done",
    ),
    ("LOG", "1MiB", "log limit of 1 MiB", "yes || sleep $PAUSE"),
];

#[test]
fn head_fails_by_the_name_of_the_limit_that_it_passes() {
    for machine in Machine::of_each_kind() {
        for (setting, value, name, script) in CASES {
            let (setting, pause) = (format!("PHOTOFINISH_LIMIT_{setting}"), unique_pause());
            let script = script.replace("$PAUSE", &pause);
            for head in [Scripts { setup: &script, run: "" }, Scripts { setup: "", run: &script }] {
                let compared = machine.compare(Scripts::default(), head, &[(&setting, value)]);
                assert_has(text(&compared.json["headline"]), &format!("head passed the {name}"));
                assert_eq!((compared.code, text(&compared.json["gate"])), (2, "failed"));
                assert_eq!(processes_with(&pause), [0; 0]);
            }
        }
    }
}

#[test]
fn a_base_that_passes_a_limit_does_not_pass_for_broken() {
    let machine = Machine::of_each_kind().next().unwrap();
    let base = Scripts { setup: "yes", run: "" };
    let compared = machine.compare(base, Scripts::default(), &[("PHOTOFINISH_LIMIT_LOG", "1MiB")]);
    assert_has(text(&compared.json["headline"]), "base passed the log limit of 1 MiB (PHOTOFINISH_LIMIT_LOG)");
    assert_eq!(compared.code, 2);
}

#[test]
fn the_time_limit_holds_whatever_the_config_allows() {
    let (machine, pause) = (Machine::of_each_kind().next().unwrap(), unique_pause());
    let head = Scripts { setup: &format!("trap '' TERM; sleep {pause}"), run: "" };
    let compared = machine.compare(Scripts::default(), head, &[("PHOTOFINISH_LIMIT_TIME", "1s")]);
    assert_has(text(&compared.json["headline"]), "the job passed the time limit of 1s");
    assert_eq!((compared.code, processes_with(&pause)), (2, vec![]));
}

#[test]
fn memory_that_forked_processes_share_counts_once() {
    for machine in Machine::of_each_kind() {
        let setup = "printf -v held '%20000000s' x; for _ in $(seq 30); do (sleep 1; :) & done; wait";
        let compared =
            machine.compare(Scripts::default(), Scripts { setup, run: "" }, &[("PHOTOFINISH_LIMIT_MEMORY", "200MiB")]);
        assert_eq!(row(&compared.json, "a")["speedup"], 1.0);
    }
}

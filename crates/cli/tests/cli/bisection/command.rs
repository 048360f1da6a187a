//! `photofinish bisect`.

use std::fs;

use photofinish_testkit::Repo;
use serde_json::{Value, json};

use super::{SET_UP, column, commit_each};
use crate::{Compared, assert_has, parse, program_in, refused, text};

fn history(commits: u32, at: impl Fn(u32) -> Option<Value>) -> (Repo, Vec<String>) {
    let repo = Repo::default();
    let commits = commit_each(repo.scripted_config(SET_UP), 0..=commits, at);
    (repo, commits)
}

fn bisect(repo: &Repo, good: &str, bad: &str) -> Compared {
    parse(program_in(repo).args(["bisect", good, bad, "--format", "json"]).output().unwrap())
}

#[test]
fn two_culprits_are_found_in_forty_commits_of_which_three_do_not_build() {
    let (repo, commits) = history(40, |number| {
        let (read, write) = (if number < 13 { 100 } else { 150 }, if number < 31 { 100 } else { 120 });
        (![10, 20, 30].contains(&number)).then(|| json!({"read": read, "write": write, "calm": 100}))
    });
    let Compared { code, json, stderr } = bisect(&repo, &commits[0], "main");
    let culprits = &json["culprits"];
    assert_eq!((code, column(culprits, "sha")), (1, vec![&*commits[13], &commits[31]]), "{stderr}");
    assert_eq!([&culprits[0]["or_one_of"], &culprits[1]["or_one_of"]], [&json!([]), &json!([commits[30]])]);
    assert_eq!([0, 1].map(|place| column(&culprits[place]["benchmarks"], "name")), [["read"], ["write"]]);
    let row = &culprits[0]["benchmarks"][0];
    assert_eq!([&row["status"], &row["display"], &json["gradual"]], [&json!("regression"), &json!("−33%"), &json!([])]);
    assert!(row["profile"].is_object(), "{row}");
    assert_has(&stderr, "(commit 20 of 40: Commit 20)");
    assert_has(&stderr, "head's set-up exited");

    let none = bisect(&repo, &commits[13], &commits[29]);
    assert_eq!((none.code, &none.json["culprits"], &none.json["comparisons"]), (0, &json!([]), &json!(1)));
}

#[test]
fn only_the_slower_benchmarks_are_measured_again_and_the_good_commit_is_set_up_once() {
    let (repo, notes) = (Repo::default(), tempfile::tempdir().unwrap());
    let (set_ups, calm) = (notes.path().join("set-ups"), notes.path().join("calm"));
    repo.scripted_config(&format!("setup = 'echo \"[$(cat notes)]\" >> {}'", set_ups.display()));
    let commits = commit_each(&repo, 0..=8, |number| {
        Some(json!({"read": if number < 6 { 100 } else { 300 }, "calm": {"ns": 100, "tally": calm}}))
    });
    let saved = notes.path().join("culprit.json");
    let output = program_in(&repo).args(["bisect", &commits[0], "--save"]).arg(&saved).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_has(&printed, &format!("Culprit: {} Commit 6\n", &commits[6][..7]));
    assert_has(&printed, "×3.0 slower");
    assert_has(&printed, "1 culprit in the 8 commits from");
    assert_eq!(fs::read_to_string(set_ups).unwrap().matches("[0]").count(), 1);
    // Five pairs at the ends, and none after.
    assert_eq!(fs::read_to_string(calm).unwrap().len(), 10);
    let report = parse(program_in(&repo).args(["report", "--format", "json"]).arg(saved).output().unwrap()).json;
    assert_eq!([&report["base"]["sha"], &report["head"]["sha"]], [&commits[5], &commits[6]]);
}

#[test]
fn a_gradual_loss_blames_no_commit() {
    let (repo, commits) = history(8, |number| Some(json!({"read": 1000 + 20 * number})));
    let output = program_in(&repo).args(["bisect", &commits[0], "main"]).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has(&printed, "the loss seems to be spread over these 8.");
    assert!(!printed.contains("Culprit") && !printed.contains("Of that"), "{printed}");
}

#[test]
fn a_commit_that_holds_most_of_a_loss_is_named_though_alone_it_passes() {
    let times = [1000, 1025, 1025, 1068, 1068];
    let (repo, commits) = history(4, |number| Some(json!({"read": times[number as usize]})));
    let Compared { code, json, .. } = bisect(&repo, &commits[0], "main");
    assert_eq!((code, &json["culprits"]), (1, &json!([])));
    assert_eq!(json["gradual"][0]["part"], json!({"sha": commits[3], "subject": "Commit 3", "display": "−4%"}));
}

#[test]
fn ends_that_cannot_be_bisected_are_an_error_and_ends_that_have_parted_are_not() {
    let (repo, commits) = history(3, |number| (number != 3).then(|| json!({"read": 100})));
    let broken = bisect(&repo, &commits[0], "main");
    assert_eq!((broken.code, &broken.json["culprits"]), (2, &json!([])));
    assert_has(text(&broken.json["problem"]), "head's set-up exited");
    assert_has(refused(program_in(&repo).args(["bisect", "main", &commits[0]])), "name the older revision first");
    assert_has(refused(program_in(&repo).args(["bisect", "v9"])), "v9");

    let slower = repo.switch(&commits[1]).branch("topic").script(json!({"read": 200})).commit("Slower");
    let parted = bisect(&repo, "main", "topic");
    assert_eq!((parted.code, column(&parted.json["culprits"], "sha")), (1, vec![&*slower]));
    assert_has(parted.stderr, &format!("topic left main at {}", &commits[1][..7]));
}

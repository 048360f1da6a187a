//! Finding the commit that changed a benchmark: with the command, and by the service.

mod command;
mod notices;
mod service;

use photofinish_testkit::Repo;
use serde_json::Value;

use crate::text;

/// A set-up that fails where the commit has the file `broken`.
pub const SET_UP: &str = "setup = 'test ! -e broken'";

/// Commits the benchmarks that `at` gives for each number, or a commit that does not build for `None`.
pub fn commit_each(
    repo: &Repo,
    numbers: std::ops::RangeInclusive<u32>,
    at: impl Fn(u32) -> Option<Value>,
) -> Vec<String> {
    let commit = |number: u32| {
        match at(number) {
            Some(benchmarks) => _ = std::fs::remove_file(repo.script(benchmarks).path().join("broken")),
            None => _ = repo.write("broken", ""),
        }
        repo.write("notes", number.to_string()).commit(&format!("Commit {number}"))
    };
    numbers.map(commit).collect()
}

fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|entry| text(&entry[key])).collect()
}

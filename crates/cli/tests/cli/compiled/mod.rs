//! criterion, divan and Google Benchmark in lockstep, each with the real thing. `$` in a file stands for 1 on base and
//! for 2 on head.

mod criterion;
mod divan;
mod google_benchmark;
mod init;

use std::process::Command;

use photofinish_testkit::Repo;
use serde_json::Value;

use crate::{row, succeeded, text};

/// The threshold is wide, since the machine is running other tests.
fn config(harness: &str, setup: &str, run: &str) -> String {
    format!("threshold = '25%'\n[[suite]]\nname = 's'\nharness = '{harness}'\nsetup = {setup:?}\nrun = {run:?}\n")
}

/// Work that takes about a microsecond for each unit, in a function of the given name.
fn work(name: &str) -> String {
    format!(
        "#[inline(never)]\nfn {name}(units: u64) {{ let mut state = 1_u64; let mut step = 0;\n\
         while step < units * 200 {{ state = std::hint::black_box(state).wrapping_mul({}); step += 1; }} }}\n",
        2 * name.len() + 1
    )
}

fn cargo(repo: &Repo, arguments: &[&str]) -> String {
    succeeded(Command::new("cargo").args(arguments).current_dir(repo.path()).output().unwrap())
}

#[track_caller]
fn assert_row<'a>(comparison: &'a Value, name: &str, status: &str, method: &str) -> &'a Value {
    let row = row(comparison, name);
    assert_eq!((text(&row["status"]), text(&row["method"])), (status, method), "{row:#}");
    row
}

#[track_caller]
fn other_metric<'a>(row: &'a Value, name: &str) -> &'a Value {
    let found = row["other_metrics"].as_array().unwrap().iter().find(|metric| metric["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {row:#}"))
}

/// How much of the rate `name` head processes in one call.
fn amount_of(row: &Value, name: &str) -> f64 {
    other_metric(row, name)["head"].as_f64().unwrap() * row["head_median"].as_f64().unwrap() / 1e9
}

#[track_caller]
fn assert_profile_names(row: &Value, function: &str) {
    let first = row["profile"]["functions"][0]["name"].as_str();
    assert!(first.is_some_and(|name| name.contains(function)), "{row:#}");
}

/// For a benchmark whose time is made from an address.
fn varies_between_pairs(row: &Value) -> bool {
    row["interval"][1].as_f64().unwrap() - row["interval"][0].as_f64().unwrap() > 1e-6
}

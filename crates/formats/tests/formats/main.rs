//! Every reader, on real outputs and on the ways in which people save them.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod histories;
mod properties;
mod readers;
mod refusals;
mod saving;

use std::path::PathBuf;

use photofinish_core::model::results::{Benchmark, Reading};
use photofinish_formats::{Options, Parsed, read_bytes};

fn here(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/formats").join(name)
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(here(if name.ends_with(".json") { "samples/json" } else { "samples/console" }).join(name))
        .unwrap()
}

/// Each name with its text.
fn samples() -> Vec<(String, String)> {
    let names = ["samples/json", "samples/console"]
        .into_iter()
        .flat_map(|folder| std::fs::read_dir(here(folder)).unwrap())
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut samples: Vec<_> = names.map(|name| (name.clone(), sample(&name))).collect();
    samples.sort();
    samples
}

#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Parsed {
    read_bytes("file", bytes.as_ref(), Options::default()).unwrap()
}

#[track_caller]
fn refusal(bytes: impl AsRef<[u8]>) -> String {
    read_bytes("file", bytes.as_ref(), Options::default()).unwrap_err().to_string()
}

fn names(parsed: &Parsed) -> Vec<&str> {
    parsed.results.benchmarks.iter().map(|benchmark| benchmark.name.as_str()).collect()
}

#[track_caller]
fn benchmark<'a>(parsed: &'a Parsed, name: &str) -> &'a Benchmark {
    let found = parsed.results.benchmarks.iter().find(|benchmark| benchmark.name == name);
    found.unwrap_or_else(|| panic!("no {name:?} among {:?}", names(parsed)))
}

#[track_caller]
fn metric<'a>(parsed: &'a Parsed, name: &str, metric: &str) -> &'a Reading {
    let benchmark = benchmark(parsed, name);
    benchmark
        .metrics
        .iter()
        .find(|found| found.name == metric)
        .unwrap_or_else(|| panic!("no {metric} in {benchmark:?}"))
}

#[track_caller]
fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in:\n{}", text.as_ref());
}

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod cases;
mod definitions;
mod running;
mod selection;

use std::process::{Command, Output};

use serde_json::Value;

/// With any card hidden, so that the tests mean the same on every machine.
fn suite(args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_photofinish-suite")).args(args).env("CUDA_VISIBLE_DEVICES", "").output().unwrap()
}

fn with_cases(text: &str, args: &[&str]) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    suite(&[&["--cases", file.path().to_str().unwrap()], args].concat())
}

fn stdout(output: &Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout.clone()).unwrap()
}

fn benchmarks(output: &Output) -> Vec<Value> {
    serde_json::from_str::<Value>(&stdout(output)).unwrap()["benchmarks"].as_array().unwrap().clone()
}

fn metric(benchmark: &Value, name: &str) -> f64 {
    benchmark["metrics"].as_array().unwrap().iter().find(|metric| metric["name"] == name).unwrap()["value"]
        .as_f64()
        .unwrap()
}

fn refusal(output: &Output) -> String {
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    String::from_utf8(output.stderr.clone()).unwrap()
}

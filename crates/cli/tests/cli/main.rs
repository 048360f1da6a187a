//! Tests of the real program: real git, Postgres, pytest and Chromium, and a fake GitHub.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod action;
mod asv;
mod bisection;
mod compiled;
mod docs;
mod gate;
mod github;
mod history;
mod init;
mod large;
mod measuring;
mod pages;
mod profiles;
mod project;
mod pytest;
mod release;
mod reports;
mod sandbox;
mod service;
mod snapshots;
mod upgrade;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use photofinish_testkit::{Repo, Service, payloads};
use serde_json::Value;

const PROGRAM: &str = env!("CARGO_BIN_EXE_photofinish");

/// What `photofinish compare main topic --format json` gave.
struct Compared {
    code: i32,
    json: Value,
    stderr: String,
}

/// The program, to be run in the repository.
fn program_in(repo: &Repo) -> Command {
    let mut command = Command::new(PROGRAM);
    command.envs(photofinish_testkit::with_python_exposed(&[])).envs(repo.cache_variable()).current_dir(repo.path());
    command
}

fn run_compare(repo: &Repo, args: &[&str]) -> Output {
    program_in(repo).arg("compare").args(args).output().unwrap()
}

fn init(repo: &Repo, flags: &[&str]) -> Output {
    program_in(repo).arg("init").args(flags).output().unwrap()
}

/// A path in Photofinish's own source.
fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join(path)
}

fn compare(repo: &Repo, flags: &[&str]) -> Compared {
    parse(run_compare(repo, &[&["main", "topic", "--format", "json"], flags].concat()))
}

fn parse(output: Output) -> Compared {
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    let json = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("no JSON was printed: {stderr}"));
    Compared { code: output.status.code().unwrap(), json, stderr }
}

/// The row whose name ends so.
fn row<'a>(comparison: &'a Value, name: &str) -> &'a Value {
    let rows = comparison["benchmarks"].as_array().unwrap_or_else(|| panic!("no rows in {comparison:#}"));
    rows.iter().find(|row| text(&row["name"]).ends_with(name)).unwrap_or_else(|| panic!("no {name} in {comparison:#}"))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

#[track_caller]
fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in:\n{}", text.as_ref());
}

#[track_caller]
fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn refused(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// A scripted suite on `main` and on `topic`. `settings` are further lines of its table.
struct Change {
    repo: Repo,
    base: String,
    head: String,
}

impl Change {
    fn new(settings: &str, base: Value, head: Value) -> Self {
        let repo = Repo::default();
        let base = repo.scripted_config(settings).script(base).commit("Base");
        let head = repo.branch("topic").script(head).commit("Head");
        Self { repo, base, head }
    }

    fn opened(&self) -> Value {
        payloads::pull_request("opened", 1, &self.base, &self.head)
    }

    /// A service that knows the repository.
    async fn serve(&self, flags: &[&str]) -> Service {
        self.serve_with(flags, &[]).await
    }

    async fn serve_with(&self, flags: &[&str], variables: &[(&str, &str)]) -> Service {
        let service = Service::start_with(PROGRAM, &[&["serve"], flags].concat(), variables).await;
        service.add(&self.repo, &[]);
        service
    }
}

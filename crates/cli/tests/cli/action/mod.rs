//! The Action's own steps, in a shallow clone of a repository on the fake GitHub.

mod commits;
mod pull_requests;
mod server;

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::process::Command;

use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{FakeGitHub, Repo};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{PROGRAM, source, succeeded, text};

/// A private repository whose workflow uses the Action.
struct Workflow {
    repo: Repo,
    github: FakeGitHub,
    /// It holds the cache and the artifacts, and the machine of the job that is running.
    directory: TempDir,
}

#[derive(Debug, Deserialize)]
struct Job {
    code: i32,
    outputs: Value,
    summary: String,
    log: String,
    commands: Vec<String>,
}

struct Event {
    name: &'static str,
    reference: String,
    /// The `ref` of `actions/checkout`.
    checked_out: String,
    payload: Value,
    /// What the job's token may do with pull requests.
    permission: &'static str,
}

impl Event {
    fn new(name: &'static str, reference: &str, payload: Value) -> Self {
        Self { name, reference: reference.to_owned(), checked_out: reference.to_owned(), payload, permission: "read" }
    }
}

impl Workflow {
    fn new() -> Self {
        let (repo, github) = (Repo::default(), FakeGitHub::default());
        github.world().git = Some(repo.path().to_owned());
        Self { repo, github, directory: TempDir::new().unwrap() }
    }

    /// Commits on `topic`, and opens pull request 1 for it or pushes to it. No branch holds a fork's commit.
    async fn pull_request(&self, author: &str) -> Event {
        let head = self.repo.commit("Change it");
        if self.github.world().pulls.is_empty() {
            self.github.open(1, author, &head).await;
        } else {
            self.github.push(1, author, &head).await;
        }
        self.repo.git(&["checkout", "--quiet", "--detach", "main"]);
        self.repo.git(&["merge", "--quiet", "--no-ff", "--no-edit", "--strategy-option=ours", &head]);
        self.repo.git(&["update-ref", "refs/pull/1/merge", "HEAD"]);
        let is_fork = author != "maintainer";
        if is_fork {
            self.repo.git(&["branch", "--quiet", "-D", "topic"]);
        } else {
            self.repo.switch("topic");
        }
        let pull = self.github.world().pulls[&1].clone();
        let payload =
            json!({"action": "opened", "number": 1, "repository": pull["base"]["repo"], "pull_request": pull});
        let permission = if is_fork { "read" } else { "write" };
        Event { permission, ..Event::new("pull_request", "refs/pull/1/merge", payload) }
    }

    /// Commits on `main`, which must be checked out.
    fn push(&self) -> Event {
        let before = self.repo.git(&["rev-parse", "main"]);
        Event::new("push", "refs/heads/main", payloads::push("main", &before, &self.repo.commit("Work")))
    }

    /// Runs one job on a fresh machine, after what `actions/checkout` does with `persist-credentials: false`.
    fn job(&self, event: &Event, mut inputs: Value) -> Job {
        let machine = self.directory.path().join("machine");
        let _ = fs::remove_dir_all(&machine);
        let [workspace, temp] = ["workspace", "temp"].map(|name| machine.join(name));
        [&workspace, &temp].into_iter().for_each(|path| fs::create_dir_all(path).unwrap());
        let settings = machine.join("gitconfig");
        fs::write(&settings, "[protocol.file]\nallow = always").unwrap();
        for args in [
            &["init", "--quiet"][..],
            &["remote", "add", "origin", &format!("{}/{REPOSITORY}.git", self.github.web)],
            &["fetch", "--quiet", "--depth=1", &format!("file://{}", self.repo.url()), &event.checked_out],
            &["checkout", "--quiet", "FETCH_HEAD"],
            &["submodule", "--quiet", "update", "--init", "--depth=1"],
        ] {
            succeeded(
                Command::new("git")
                    .env("GIT_CONFIG_GLOBAL", &settings)
                    .args(args)
                    .current_dir(&workspace)
                    .output()
                    .unwrap(),
            );
        }
        let event_file = temp.join("event.json");
        fs::write(&event_file, event.payload.to_string()).unwrap();
        let sha = self.repo.git(&["rev-parse", &event.reference]);
        let token = self.github.world().workflow_token(json!({"contents": "read", "pull_requests": event.permission}));
        // A job of a matrix has the same place in it when it is run again.
        let place = BuildHasherDefault::<DefaultHasher>::new().hash_one(inputs.to_string());
        inputs["program"] = PROGRAM.into();
        let context = json!({"token": token, "sha": sha, "event": event.payload, "workflow": "Benchmarks", "job": "a",
            "strategy": {"job-index": place}});

        let mut runner = Command::new(photofinish_testkit::python());
        runner.arg(source("crates/cli/tests/cli/action/runner.py")).arg(source("action")).arg(self.directory.path());
        runner
            .args([inputs.to_string(), context.to_string()])
            .current_dir(workspace)
            .env("GIT_CONFIG_GLOBAL", settings);
        runner.env("RUNNER_TEMP", temp).env("GITHUB_EVENT_PATH", event_file).env_remove("ACTIONS_ID_TOKEN_REQUEST_URL");
        runner.envs([
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
            ("GITHUB_SERVER_URL", &self.github.web),
            ("GITHUB_API_URL", &self.github.url),
            ("GITHUB_REPOSITORY", REPOSITORY),
            ("GITHUB_EVENT_NAME", event.name),
            ("GITHUB_REF", &event.reference),
            ("GITHUB_SHA", &sha),
        ]);
        let job: Job = serde_json::from_str(&succeeded(runner.output().unwrap())).unwrap();
        assert!(!job.log.contains(&token));
        job
    }

    /// The artifact whose name is or begins with `name`.
    fn artifact(&self, name: &str) -> PathBuf {
        let all = fs::read_dir(self.directory.path().join("artifacts")).unwrap().map(Result::unwrap);
        all.filter(|entry| entry.file_name().to_string_lossy().starts_with(name))
            .map(|entry| entry.path())
            .min()
            .unwrap()
    }
}

impl Job {
    #[track_caller]
    fn assert_ends(&self, code: i32, gate: &str) {
        assert_eq!((self.code, text(&self.outputs["gate"])), (code, gate), "{}", self.log);
    }

    /// It is there until the next job starts.
    fn comparison(&self) -> Value {
        serde_json::from_slice(&fs::read(text(&self.outputs["json"])).unwrap()).unwrap()
    }
}

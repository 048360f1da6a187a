//! Results that a team's own CI measures.

use std::process::Command;

use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{Repo, Service, eventually};
use serde_json::{Value, json};

use crate::{PROGRAM, assert_has, refused, row, succeeded, text};

/// A repository with no config, and a service that knows it.
struct Team {
    repo: Repo,
    service: Service,
    scratch: tempfile::TempDir,
}

impl Team {
    async fn new() -> Self {
        let (repo, service) = (Repo::default(), Service::start(PROGRAM, &["serve", "--no-runner"]).await);
        repo.commit("Start");
        service.add(&repo, &[]);
        Self { repo, service, scratch: tempfile::tempdir().unwrap() }
    }

    fn file(&self, name: &str, content: impl ToString) -> String {
        let path = self.scratch.path().join(name);
        std::fs::write(&path, content.to_string()).unwrap();
        path.display().to_string()
    }

    fn results(&self, times: &[(&str, f64)]) -> String {
        self.file(
            "results.json",
            times.iter().map(|(name, time)| json!({"name": name, "unit": "ms", "value": time})).collect::<Value>(),
        )
    }

    /// Run in the checkout, outside GitHub Actions even if the tests are not.
    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.service.command(args);
        command.current_dir(self.repo.path()).env_remove("GITHUB_SHA").env("GITHUB_REPOSITORY", REPOSITORY);
        command.envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")]);
        command
    }

    fn run(&self, args: &[&str]) -> String {
        succeeded(self.command(args).output().unwrap())
    }

    fn upload(&self, times: &[(&str, f64)], flags: &[&str]) -> String {
        self.run(&[&["upload", &self.results(times)], flags].concat())
    }

    async fn pull_request(&self) -> Value {
        self.service.ended(1).await["comparison"].clone()
    }

    async fn status(&self, sha: &str, state: &str) {
        eventually(state, async || self.service.github.states(sha).pop().filter(|last| last == state)).await;
    }
}

fn remarks(comparison: &Value) -> String {
    comparison["suites"][0]["remarks"].to_string()
}

#[tokio::test]
async fn a_head_is_judged_against_the_nearest_upload_by_each_benchmarks_own_noise() {
    let team = Team::new().await;
    let mut measured = String::new();
    for noisy in [100.0, 120.0, 95.0, 115.0, 100.0] {
        measured = team.repo.commit("Work");
        team.upload(&[("quiet", 100.0), ("noisy", noisy)], &[]);
    }
    let merge_base = team.repo.commit("Not measured yet");
    let head = team.repo.branch("topic").commit("Slow it down");
    team.upload(&[("quiet", 120.0), ("noisy", 120.0)], &["--pull", "1", "--base", "main"]);

    let comparison = team.pull_request().await;
    assert_eq!(comparison["base"]["sha"], measured);
    assert_eq!(["quiet", "noisy"].map(|name| text(&row(&comparison, name)["status"])), ["regression", "inconclusive"]);
    assert_eq!(row(&comparison, "noisy")["method"], "history");
    assert_has(
        team.service.page(&format!("/repos/{REPOSITORY}/pulls/1")).await,
        "the nearest measured ancestor, 1 commit before",
    );
    team.status(&head, "failure").await;

    // The merge base's own run ends later, and shows that the slowdown was already there.
    team.upload(&[("quiet", 120.0), ("noisy", 100.0)], &["--commit", &merge_base, "--branch", "main"]);
    let comparison = team.pull_request().await;
    assert_eq!((text(&comparison["base"]["sha"]), text(&comparison["gate"])), (merge_base.as_str(), "passed"));
    assert_has(remarks(&comparison), "the merge base");
    team.status(&head, "success").await;
}

#[tokio::test]
async fn shards_add_up_a_retry_does_not_double_and_a_key_replaces() {
    let team = Team::new().await;
    team.upload(&[("a", 1.0)], &[]);
    team.upload(&[("b", 1.0)], &[]);
    team.repo.branch("topic").commit("Head");
    let upload = |times: &[(&str, f64)], flags: &[&str]| {
        team.upload(times, &[&["--pull", "1", "--base", "main"], flags].concat())
    };
    upload(&[("a", 1.0)], &[]);
    assert_eq!(team.pull_request().await["gate"], "not_measured", "a shard is missing");
    assert_has(upload(&[("a", 1.0)], &[]), "in place of an earlier upload");
    upload(&[("b", 9.0)], &["--key", "shard 2"]);
    assert_eq!(team.pull_request().await["gate"], "regression");
    upload(&[("b", 1.0)], &["--key", "shard 2"]);
    upload(&[("a", 50.0)], &["--testbed", "other"]);

    let comparison = team.pull_request().await;
    assert_eq!((&comparison["counts"]["untouched"], &comparison["counts"]["new"]), (&json!(2), &json!(1)));
    assert_has(remarks(&comparison), "by the threshold alone");
    assert_eq!(team.service.json("/export").await["runs"].as_array().unwrap().len(), 5);
}

#[tokio::test]
async fn a_pull_request_with_no_base_does_not_pass_and_an_old_head_stays_old() {
    let team = Team::new().await;
    let old = team.repo.branch("topic").commit("Old");
    let flags = ["--pull", "1", "--base", "main"];
    team.upload(&[("a", 1.0)], &flags);
    let new = team.repo.commit("New");
    team.upload(&[("a", 1.0)], &flags);
    team.upload(&[("b", 1.0)], &[&["--commit", &old], &flags[..]].concat());
    let comparison = team.pull_request().await;
    assert_eq!((text(&comparison["head"]["sha"]), text(&comparison["gate"])), (new.as_str(), "not_measured"));
}

#[tokio::test]
async fn the_action_uploads_for_the_head_and_not_for_githubs_merge_commit() {
    let team = Team::new().await;
    let base =
        team.repo.write("photofinish.toml", "threshold = '30%'\n[[upload]]\nsuite = 'default'").commit("Configure");
    team.upload(&[("a", 100.0)], &[]);
    let head = team
        .repo
        .branch("topic")
        .write("photofinish.toml", "threshold = '90%'\n[[upload]]\nsuite = 'default'")
        .commit("Loosen");
    let mut event = payloads::pull_request("opened", 1, &base, &head);
    event["pull_request"]["head"]["repo"] = json!({"id": 7, "full_name": "stranger/arrays"});
    team.service.deliver("pull_request", &event).await;
    assert_eq!(team.service.json("/pulls/1").await["state"], "awaiting_approval");

    let token = team.run(&["token", "create", REPOSITORY]);
    team.results(&[("a", 200.0)]);
    let mut action = Command::new(crate::source("action/upload"));
    action.current_dir(team.scratch.path()).env_remove("GITHUB_STEP_SUMMARY").envs([
        ("PHOTOFINISH_URL", team.service.url.as_str()),
        ("PHOTOFINISH_TOKEN", token.trim()),
        ("INPUT_PROGRAM", PROGRAM),
        ("INPUT_FILES", "res*.json"),
        ("INPUT_KEY", "Benchmarks / measure / 0"),
        ("INPUT_TESTBED", "Linux-X64"),
        ("GITHUB_REPOSITORY", REPOSITORY),
        ("GITHUB_SHA", &"f".repeat(40)),
        ("GITHUB_EVENT_NAME", "pull_request"),
        ("GITHUB_EVENT_PATH", &team.file("event.json", &event)),
    ]);
    assert_has(succeeded(action.output().unwrap()), &format!("{} of pull request 1", &head[..7]));
    team.status(&head, "failure").await;
    assert_eq!(team.pull_request().await["threshold"], "30%");

    let run = json!({"event": "pull_request", "head_sha": head, "head_branch": "main", "pull_requests": []});
    action.env("GITHUB_EVENT_PATH", team.file("event.json", json!({"workflow_run": run})));
    assert_has(refused(&mut action), "pass --pull N");
    assert_has(
        succeeded(
            action
                .env("INPUT_PULL", "1")
                .env("GITHUB_BASE_REF", "main")
                .env(
                    "GITHUB_EVENT_PATH",
                    team.file("event.json", json!({"workflow_run": run, "repository": {"default_branch": "main"}})),
                )
                .output()
                .unwrap(),
        ),
        "in place of",
    );
}

#[tokio::test]
async fn uploads_join_a_runners_suites_and_never_stand_in_for_them() {
    let team = Team::new().await;
    let base = team.repo.scripted_config("").script(json!({"read": 1000})).commit("Base");
    team.upload(&[("a", 1.0)], &[]);
    let head = team.repo.branch("topic").commit("Head");
    team.upload(&[("a", 1.0)], &["--pull", "1", "--base", "main"]);
    let view = team.service.ended(1).await;
    assert_eq!(
        (&view["jobs"], text(&view["comparison"]["gate"])),
        (&json!([]), "not_measured"),
        "an upload runs no code"
    );

    team.service.deliver("pull_request", &payloads::pull_request("opened", 1, &base, &head)).await;
    let view = team.service.until("/pulls/1", |view| view["partial"].is_object()).await;
    assert_eq!(view["state"], "queued");
    team.status(&head, "pending").await;
    let _runner = team.service.runner(&["--once"]);
    let comparison = team.pull_request().await;
    assert_eq!(
        ["read", "a"].map(|name| text(
            &comparison["benchmarks"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()["method"]
        )),
        ["lockstep", "threshold"]
    );

    // What a job measured comes back whole from an export, and is not doubled in its own repository.
    let export = team.run(&["export"]);
    assert_has(team.run(&["import", &team.file("export.jsonl", &export)]), "Imported 0 runs");
    team.run(&["repo", "add", "acme/copy", "--clone-url", team.repo.url()]);
    assert_has(team.run(&["import", &team.file("export.jsonl", &export), "--repo", "acme/copy"]), "Imported 4 runs");
    assert_eq!(team.run(&["export", "--repo", "acme/copy"]), export);
}

#[tokio::test]
async fn a_token_uploads_to_its_own_repository_until_it_is_revoked() {
    let team = Team::new().await;
    team.run(&["repo", "add", "acme/other", "--clone-url", team.repo.url()]);
    let token = team.run(&["token", "create", REPOSITORY, "--name", "nightly"]);
    let file = team.results(&[("a", 1.0)]);
    let with_token = |args: &[&str]| {
        let mut command = team.command(args);
        command.env("PHOTOFINISH_TOKEN", token.trim());
        command
    };
    succeeded(with_token(&["upload", &file]).output().unwrap());
    for args in [&["upload", &file, "--repo", "acme/other"][..], &["export"], &["token", "create", REPOSITORY]] {
        assert_has(refused(&mut with_token(args)), "401");
    }
    let list = team.run(&["token", "list", REPOSITORY]);
    assert!(list.contains("nightly") && !list.contains("never") && !list.contains(token.trim()), "{list}");
    team.run(&["token", "revoke", REPOSITORY, "1"]);
    assert_has(refused(&mut with_token(&["upload", &file])), "401");

    // One bad file, and nothing of the others is stored.
    let cut = team.file("cut.json", "[{\"name\": \"b\", \"value\": 1");
    assert_has(refused(&mut team.command(&["upload", &team.results(&[("c", 1.0)]), &cut])), "cut off");
    assert_eq!(team.service.json("/export").await["runs"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn any_two_commits_of_an_imported_history_can_be_compared() {
    let team = Team::new().await;
    let entries: Vec<Value> =
        ([(990.0, "us"), (1.0098, "ms"), (1.0, "ms"), (1.005, "ms"), (2.0, "ms")].iter().zip(1_u64..))
            .map(|((value, unit), day)| {
                json!({"commit": {"id": day.to_string().repeat(40)}, "date": day * 86_400_000, "tool": "catch2",
                   "benches": [{"name": "render", "value": value, "unit": unit}]})
            })
            .collect();
    let file = team.file("data.js", format!("window.BENCHMARK_DATA = {}", json!({"entries": {"C++": entries}})));
    assert_has(team.run(&["import", &file]), "Imported 5 runs");
    assert_has(team.run(&["import", &file]), "5 were there already");

    for (range, status, display, method) in [
        ("1111111...2222222", "untouched", "−2%", "threshold"),
        ("3333333...5555555", "regression", "×2.0 slower", "history"),
        ("5555555...3333333", "improvement", "×2.0", "history"),
    ] {
        let comparison = team.service.json(&format!("/compare/{range}")).await;
        let row = row(&comparison, "render");
        assert_eq!([&row["status"], &row["display"], &row["method"]].map(text), [status, display, method], "{range}");
    }
    assert_has(team.service.page(&format!("/repos/{REPOSITORY}/compare/1111111...5555555")).await, "Unpaired");
    assert_has(team.run(&["export", "--format", "csv"]), ",C++,Linux-X64,render,ok,time,ns,lower,990000,0\n");
}

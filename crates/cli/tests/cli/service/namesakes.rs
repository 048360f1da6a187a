//! Removing a repository, and another one under its name.

use std::io::Write;
use std::process::{Output, Stdio};

use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{ADMIN_TOKEN, Repo, Service};
use reqwest::Method;
use serde_json::{Value, json};

use crate::project::{Project, assert_nowhere, at_rest, ended_in_a_hurry, timed};
use crate::{assert_has, succeeded};

/// Both repositories have the same commands, or the second would get no cache anyway.
pub const SETUP: &str = "setup = 'sh setup.sh'";
const SECRETS: [&str; 2] = ["secret: in git", "secret: in the cache"];
/// Prints every secret that it can reach.
const SEARCH: &str = "test ! -e secret || sed 's/git/the cache/' secret >~/.cache/secret
cat ~/.cache/secret; git cat-file --batch-all-objects --batch | grep -a '^secret:'; true";

/// What the first repository leaves behind.
pub struct Former {
    base: String,
    head: String,
    log: String,
}

impl Former {
    /// Commits to `main`, and a head on a branch.
    pub fn commit(repo: &Repo) -> [String; 2] {
        repo.write("secret", format!("{}\n", SECRETS[0]));
        commit_a_search(repo, "Old")
    }

    /// Once its pull request 1 is open.
    pub async fn measured(service: &Service, [base, head]: [String; 2]) -> Self {
        let log = log_of(&service.ended(1).await);
        let printed = service.page(&log).await;
        SECRETS.iter().for_each(|secret| assert_has(&printed, secret));
        at_rest(service).await;
        Self { base, head, log }
    }

    /// Once the new repository's pull request 1 is open.
    pub async fn assert_out_of_reach(&self, service: &Service, head: &str) {
        service.until("/pulls/1", |view| view["head"]["sha"] == head).await;
        let view = service.ended(1).await;
        assert_eq!(view["comparison"]["gate"], "passed");
        let mut shown = Vec::new();
        for path in ["", "/runs", "/export"] {
            shown.push((format!("the JSON at {path:?}"), service.json(path).await.to_string()));
        }
        for log in [log_of(&view), self.log.clone()] {
            let text = service.get(&log).await.text().await.unwrap();
            shown.extend(text.lines().map(|line| (log.clone(), line.to_owned())));
        }
        assert_nowhere(&shown, &[SECRETS[0], SECRETS[1], &self.base, &self.head]);
    }

    /// A pull request can name any commit, and the server's mirror would still have these.
    async fn assert_cannot_be_run(&self, service: &Service, id: u32) {
        let mut opened = payloads::pull_request("opened", 2, &self.base, &self.head);
        opened["pull_request"]["base"]["ref"] = "gone".into();
        service.deliver("pull_request", &with_id(opened, id)).await;
        assert_eq!(ended_in_a_hurry(service, 2).await["jobs"], json!([]));
    }
}

/// Puts a new repository at the old one's address. Returns its head.
pub fn replace(repo: &Repo) -> String {
    repo.start_afresh();
    let [_, head] = commit_a_search(repo, "New");
    head
}

fn commit_a_search(repo: &Repo, subject: &str) -> [String; 2] {
    let base = repo.scripted_config(SETUP).script(json!({"a": 100})).write("setup.sh", SEARCH).commit(subject);
    [base, repo.branch("topic").commit(subject)]
}

fn log_of(view: &Value) -> String {
    format!("/repos/{REPOSITORY}/jobs/{}/log", view["jobs"][0]["id"])
}

fn with_id(payload: Value, id: u32) -> Value {
    serde_json::from_str(&payload.to_string().replace("\"id\":42", &format!("\"id\":{id}"))).unwrap()
}

async fn with_secrets() -> (Project, Former) {
    let project = Project::new(&[]).await;
    let commits = Former::commit(&project.repo);
    project.service.deliver("pull_request", &project.opened(1, "main")).await;
    let former = Former::measured(&project.service, commits).await;
    (project, former)
}

#[tokio::test]
async fn a_delivery_with_another_id_under_the_old_name_reaches_nothing_of_the_old_repository() {
    let (project, former) = with_secrets().await;
    let head = replace(&project.repo);
    project.service.deliver("pull_request", &with_id(project.opened(1, "main"), 43)).await;
    former.assert_out_of_reach(&project.service, &head).await;
    former.assert_cannot_be_run(&project.service, 43).await;
}

#[tokio::test]
async fn a_name_that_is_removed_and_added_again_reaches_nothing_of_the_old_repository() {
    let (project, former) = with_secrets().await;
    succeeded(project.service.command(&["repo", "remove", REPOSITORY, "--yes"]).output().unwrap());
    let head = replace(&project.repo);
    project.service.add(&project.repo, &["--public"]);
    project.service.deliver("pull_request", &project.opened(1, "main")).await;
    former.assert_out_of_reach(&project.service, &head).await;
    former.assert_cannot_be_run(&project.service, 42).await;
}

fn remove(service: &Service, answer: &str) -> Output {
    let mut command = service.command(&["repo", "remove", REPOSITORY]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(answer.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

#[tokio::test]
async fn only_the_administrator_removes_a_repository_and_only_by_typing_its_name() {
    let project = Project::new(&["--no-runner"]).await;
    let Project { repo, service } = &project;
    let run = |args: &[&str]| succeeded(service.command(args).output().unwrap()).trim().to_owned();
    project.upload(&repo.commit("Begin"), None, "default", timed([("read", 100)])).await;
    run(&["repo", "add", "acme/other", "--clone-url", repo.url()]);
    let (path, upload_token) = (format!("/api/v1/repos/{REPOSITORY}"), run(&["token", "create", REPOSITORY]));
    let delete = async |path: &str, token: &str| {
        service.request(Method::DELETE, path).bearer_auth(token).send().await.unwrap().status()
    };
    for token in ["", &upload_token, &service.runner_token()] {
        assert_eq!(delete(&path, token).await, 401);
    }
    for answer in ["", "\n", "y\n", "acme/other\n"] {
        let output = remove(service, answer);
        assert!(!output.status.success(), "{answer:?}");
        assert_has(String::from_utf8([output.stdout, output.stderr].concat()).unwrap(), REPOSITORY);
    }
    assert_eq!(service.json("/export").await["runs"].as_array().unwrap().len(), 1);

    succeeded(remove(service, &format!("{REPOSITORY}\n")));
    assert_eq!([service.get(&path).await.status(), delete(&path, ADMIN_TOKEN).await], [404; 2]);
    assert!(delete("/api/v1/repos/acme/other", ADMIN_TOKEN).await.is_success());
    assert!(!service.page("/api/v1/repos").await.contains("acme"));

    service.add(repo, &[]);
    assert_eq!(service.json("/export").await["runs"], json!([]));
    let upload = json!({"commit": repo.commit("Again"), "results": {"benchmarks": timed([("read", 100)])}});
    let request = service.request(Method::POST, &format!("{path}/uploads")).bearer_auth(upload_token);
    assert_eq!(request.json(&upload).send().await.unwrap().status(), 401);
}

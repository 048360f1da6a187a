//! The real `photofinish` program, with a private Postgres of its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use photofinish_github::signature;
use photofinish_store::PrivateCluster;
use reqwest::{Method, RequestBuilder, Response};
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};
use tokio::sync::OnceCell;

use crate::eventually;
use crate::github::FakeGitHub;
use crate::payloads::{REPOSITORY, WEBHOOK_SECRET};
use crate::repo::Repo;

pub const ADMIN_TOKEN: &str = "admin-token-for-tests";

/// A process that is stopped when dropped. Its output is printed if the test is failing.
pub struct Process {
    child: Child,
    output: NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let output = NamedTempFile::new().unwrap();
        let file = File::options().append(true).open(output.path()).unwrap();
        let child = command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        Self { child, output }
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path()).unwrap()).into_owned()
    }

    /// The rest of the first whole line that holds `marker`.
    pub async fn line_after(&mut self, marker: &str) -> String {
        eventually(marker, async || {
            let has_ended = self.child.try_wait().unwrap().is_some();
            let found =
                self.output().split_once(marker).and_then(|(_, rest)| Some(rest.split_once('\n')?.0.to_owned()));
            assert!(found.is_some() || !has_ended, "the process ended before it printed {marker:?}");
            found
        })
        .await
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// `None` while it runs.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }

    pub async fn exit(&mut self) -> ExitStatus {
        eventually("the process to end", async || self.status()).await
    }

    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    pub fn terminate(&mut self) {
        self.send(Signal::SIGTERM);
    }

    /// Sends the signal of a terminal that closes.
    pub fn hang_up(&mut self) {
        self.send(Signal::SIGHUP);
    }

    fn send(&mut self, signal: Signal) {
        if let Ok(None) = self.child.try_wait() {
            kill(Pid::from_raw(self.child.id().cast_signed()), signal).unwrap();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.terminate();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("--- the process printed:\n{}", self.output());
        }
    }
}

pub struct Service {
    pub process: Process,
    pub url: String,
    pub github: FakeGitHub,
    program: PathBuf,
    http: reqwest::Client,
    directory: TempDir,
    variables: Vec<(String, String)>,
}

impl Service {
    /// `args` start with `serve` or `demo`.
    pub async fn start(program: impl AsRef<Path>, args: &[&str]) -> Self {
        Self::start_with(program, args, &[]).await
    }

    /// Like `start`, with `variables` set for the service, and for its client commands and runners.
    pub async fn start_with(program: impl AsRef<Path>, args: &[&str], variables: &[(&str, &str)]) -> Self {
        let variables = crate::with_python_exposed(variables);
        let (program, directory, github) =
            (program.as_ref().to_owned(), TempDir::new().unwrap(), FakeGitHub::default());
        // The demo is left to make its own cluster, so that a first start stays tested.
        if args.first() == Some(&"serve") {
            copy_empty_cluster(&program, &directory.path().join("data")).await;
        }
        let (process, url) = launch(&program, directory.path(), &github, "127.0.0.1:0", args, &variables).await;
        let http =
            reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).pool_max_idle_per_host(0);
        Self { process, url, github, program, http: http.build().unwrap(), directory, variables }
    }

    /// Starts the service again, on the same port and data, once the old process has ended.
    pub async fn restart(&mut self, args: &[&str]) {
        self.process.exit().await;
        let address = self.url.trim_start_matches("http://");
        (self.process, _) =
            launch(&self.program, self.directory.path(), &self.github, address, args, &self.variables).await;
    }

    pub fn data_dir(&self) -> PathBuf {
        self.directory.path().join("data")
    }

    /// What `psql` prints for a statement on its database.
    pub fn sql(&self, statement: &str) -> String {
        let mut psql = Command::new("psql");
        psql.args(["-XAtq", "--username=photofinish", "postgres", "--command", statement, "--host"])
            .arg(self.data_dir().join("postgres"));
        let output = psql.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// A client command, set up to reach this service.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(args).env("PHOTOFINISH_URL", &self.url).env("PHOTOFINISH_TOKEN", ADMIN_TOKEN);
        command.env("XDG_CACHE_HOME", self.directory.path().join("cache")).envs(self.variables.iter().cloned());
        command
    }

    pub fn runner_token(&self) -> String {
        fs::read_to_string(self.data_dir().join("runner-token")).unwrap().trim().to_owned()
    }

    pub fn runner(&self, flags: &[&str]) -> Process {
        Process::spawn(self.command(&["runner"]).args(flags).env("PHOTOFINISH_TOKEN", self.runner_token()))
    }

    /// Registers `repo` under the name that the payloads use.
    pub fn add(&self, repo: &Repo, flags: &[&str]) {
        let mut command = self.command(&["repo", "add", REPOSITORY, "--clone-url", repo.url()]);
        let output = command.args(flags).env_remove("PHOTOFINISH_LOG").output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }

    /// A request with no credentials.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
    }

    pub async fn get(&self, path: &str) -> Response {
        self.request(Method::GET, path).bearer_auth(ADMIN_TOKEN).send().await.unwrap()
    }

    pub async fn page(&self, path: &str) -> String {
        self.get(path).await.error_for_status().unwrap().text().await.unwrap()
    }

    /// Gets JSON from the API. `path` is relative to the test repository's URL.
    pub async fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.page(&format!("/api/v1/repos/{REPOSITORY}{path}")).await).unwrap()
    }

    /// Posts JSON to the API as the administrator. `path` is relative to the test repository's URL.
    pub async fn post(&self, path: &str, body: Value) -> Response {
        let request = self.request(Method::POST, &format!("/api/v1/repos/{REPOSITORY}{path}"));
        request.bearer_auth(ADMIN_TOKEN).json(&body).send().await.unwrap()
    }

    pub fn delivery(&self, event: &str, guid: &str, body: String) -> RequestBuilder {
        (self
            .request(Method::POST, "/webhooks/github")
            .header("x-github-event", event)
            .header("x-github-delivery", guid))
        .header(signature::HEADER, signature::sign(WEBHOOK_SECRET, body.as_bytes()))
        .body(body)
    }

    /// Delivers a payload under a new id, and returns the answer's `result`.
    pub async fn deliver(&self, event: &str, payload: &Value) -> String {
        let response = self.delivery(event, &fastrand::u64(..).to_string(), payload.to_string()).send().await.unwrap();
        let answer: Value = response.error_for_status().unwrap().json().await.unwrap();
        answer["result"].as_str().unwrap().to_owned()
    }

    /// Polls [`json`](Self::json) until the answer passes `test`.
    pub async fn until(&self, path: &str, test: impl Fn(&Value) -> bool) -> Value {
        eventually(path, async || Some(self.json(path).await).filter(&test)).await
    }

    pub async fn ended(&self, pull_request: u32) -> Value {
        let has_ended = |view: &Value| {
            let mut rows = view["comparison"]["benchmarks"].as_array().into_iter().flatten();
            view["state"] != "queued" && view["state"] != "running" && rows.all(|row| row["profile_is_pending"] != true)
        };
        self.until(&format!("/pulls/{pull_request}"), has_ended).await
    }
}

/// A copy takes a tenth of the CPU time of `initdb`. Each service still runs the migrations.
async fn copy_empty_cluster(program: &Path, data_dir: &Path) {
    static TEMPLATE: OnceCell<PathBuf> = OnceCell::const_new();
    let template = TEMPLATE.get_or_init(async || {
        let path = program.with_file_name("empty-cluster");
        let _ = fs::remove_dir_all(&path);
        PrivateCluster::start(&path).await.unwrap();
        path
    });
    assert!(Command::new("cp").arg("--archive").arg(template.await).arg(data_dir).status().unwrap().success());
}

async fn launch(
    program: &Path,
    directory: &Path,
    github: &FakeGitHub,
    address: &str,
    args: &[&str],
    variables: &[(String, String)],
) -> (Process, String) {
    let mut command = Command::new(program);
    command.args(args).args(["--listen", address, "--data-dir"]).arg(directory.join("data"));
    command
        .env_remove("DATABASE_URL")
        .env_remove("PHOTOFINISH_PUBLIC_URL")
        .env_remove("PHOTOFINISH_RUNNER_TOKEN")
        .envs([
            ("PHOTOFINISH_ADMIN_TOKEN", ADMIN_TOKEN),
            ("PHOTOFINISH_WEBHOOK_SECRET", WEBHOOK_SECRET),
            ("PHOTOFINISH_GITHUB_API_URL", &github.url),
            ("PHOTOFINISH_GITHUB_TOKEN", crate::github::world::TOKEN),
        ]);
    let mut process = Process::spawn(command.envs(variables.iter().cloned()));
    let url = process.line_after("listening on ").await;
    (process, url)
}

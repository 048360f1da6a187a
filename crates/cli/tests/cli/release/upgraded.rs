//! Today's server, on the data that a release has left.

use std::fs::{self, File};
use std::process::Command;

use photofinish_store::PrivateCluster;
use photofinish_testkit::payloads::REPOSITORY;
use photofinish_testkit::{ADMIN_TOKEN, Repo, Service, WEBHOOK_SECRET, eventually};
use reqwest::{Method, StatusCode};
use serde_json::Value;

use super::Recording;
use crate::{PROGRAM, succeeded, text};

// The pull requests of `scripts/release/story.py`.
pub const SLOWER: u32 = 1;
pub const FORK: u32 = 3;
pub const WAITING: u32 = 5;

pub const SHARED_RUNNER_TOKEN: &str = "runner-token-for-tests";
const SERVE: &[&str] = &["serve", "--no-runner"];

pub struct Upgraded {
    pub service: Service,
    pub repo: Repo,
    tokens: Value,
}

impl Upgraded {
    /// A data directory as the release had it: its database, and its secrets in files.
    pub async fn from_data_directory(recording: &Recording) -> Self {
        let upgraded = Self::stopped(recording).await;
        let data = upgraded.service.data_dir();
        for (file, secret) in
            [("admin-token", ADMIN_TOKEN), ("runner-token", SHARED_RUNNER_TOKEN), ("webhook-secret", WEBHOOK_SECRET)]
        {
            fs::write(data.join(file), format!("{secret}\n")).unwrap();
        }
        let dump = recording.path("database.sql");
        upgraded.start_after(&["--command", "drop schema public cascade; create schema public", "--file", &dump]).await
    }

    pub async fn from_backup(recording: &Recording) -> Self {
        let upgraded = Self::stopped(recording).await;
        let data = upgraded.service.data_dir();
        fs::remove_dir_all(&data).unwrap();
        let mut restore = upgraded.service.command(&["restore", &recording.path("backup.tar"), "--data-dir"]);
        succeeded(restore.arg(data).env_remove("DATABASE_URL").output().unwrap());
        upgraded.start_after(&[]).await
    }

    async fn stopped(recording: &Recording) -> Self {
        // An empty variable counts as unset, so the secrets come from the data directory.
        let variables = [
            ("PHOTOFINISH_ADMIN_TOKEN", ""),
            ("PHOTOFINISH_WEBHOOK_SECRET", ""),
            ("PHOTOFINISH_CALIBRATE_AFTER", "never"),
        ];
        let mut service = Service::start_with(PROGRAM, SERVE, &variables).await;
        service.process.terminate();
        service.process.exit().await;
        Self { service, repo: repository(recording), tokens: recording.json("tokens.json") }
    }

    /// `psql` runs before today's server has seen the database, and also points it at our copy of the repository.
    async fn start_after(mut self, psql_arguments: &[&str]) -> Self {
        let cluster = PrivateCluster::start(&self.service.data_dir()).await.unwrap();
        let clone_url = format!("update public.repositories set clone_url = '{}'", self.repo.url());
        let mut psql = Command::new("psql");
        cluster.configure_client(&mut psql);
        psql.args(["-Xq", "--set=ON_ERROR_STOP=1"]).args(psql_arguments).args(["--command", &clone_url]);
        succeeded(psql.output().unwrap());
        drop(cluster);
        self.service.restart(SERVE).await;
        // Looking at the trends asks for an index task, which derives them with today's code.
        self.service.json("/trends").await;
        self.settle().await;
        self
    }

    pub async fn settle(&self) {
        let is_idle = async || (self.service.sql("select count(*) from tasks") == "0").then_some(());
        eventually("the tasks to end", is_idle).await;
    }

    /// A name in `tokens.json`.
    pub fn token(&self, name: &str) -> &str {
        text(&self.tokens[name])
    }

    pub async fn status(&self, method: Method, path: &str, token: &str, body: &Value) -> StatusCode {
        self.service.request(method, path).bearer_auth(token).json(body).send().await.unwrap().status()
    }

    pub fn approve_the_fork(&self) {
        let head = self.repo.git(&["rev-parse", "fork"]);
        succeeded(self.service.command(&["approve", REPOSITORY, &FORK.to_string(), &head]).output().unwrap());
    }
}

pub fn repository(recording: &Recording) -> Repo {
    let (repo, stream) = (Repo::default(), File::open(recording.path("repository.fast-import")).unwrap());
    let mut git = Command::new("git");
    succeeded(git.args(["fast-import", "--quiet"]).current_dir(repo.path()).stdin(stream).output().unwrap());
    repo
}

//! The service under trial, and the ways to reach it while its parts come and go.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::time::Duration;

use fastrand::Rng;
use photofinish_testkit::payloads::REPOSITORY;
use photofinish_testkit::{ADMIN_TOKEN, FakeGitHub, GITHUB_TOKEN, SHORT_LEASE, eventually};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use tokio::time::sleep;

use super::journal::Journal;
use super::options::Options;
use super::project::Project;
use crate::cable::Cable;
use crate::calls::{self, Delivery};
use crate::database::Database;
use crate::programs::Supervised;

pub struct Trial {
    pub runners: RefCell<Vec<Supervised>>,
    pub servers: RefCell<Vec<Supervised>>,
    pub cables: Vec<Cable>,
    pub database: Database,
    pub github: FakeGitHub,
    pub project: Project,
    pub journal: Journal,
    /// Set after the last fault.
    pub is_over: Cell<bool>,
    pub acknowledged: RefCell<Vec<String>>,
    pub unanswered: Cell<usize>,
    urls: Vec<String>,
    http: reqwest::Client,
}

impl Trial {
    pub async fn start(program: &Path, journal: Journal, options: &Options) -> Self {
        let directory = journal.directory();
        let (github, project, database) =
            (FakeGitHub::default(), Project::default(), Database(directory.join("postgres")));
        github.world().git = Some(project.repo.path().to_owned());
        github.world().is_holding = true;
        let lease = humantime::format_duration(options.lease).to_string();
        let lease = (SHORT_LEASE.0, &*lease);
        let (mut servers, mut urls, mut cables) = (Vec::new(), Vec::new(), Vec::new());
        for number in 0..2 {
            let cable = Cable::to(database.0.join(".s.PGSQL.5432")).await;
            let variables = [
                ("DATABASE_URL", &*cable.database_url),
                ("PHOTOFINISH_GITHUB_API_URL", &github.url),
                ("PHOTOFINISH_GITHUB_TOKEN", GITHUB_TOKEN),
                ("PHOTOFINISH_PUBLIC_URL", "https://bench.example.org"),
                ("PHOTOFINISH_BISECT_BUDGET", "24h"),
                lease,
            ];
            let (server, url) =
                Supervised::server(program, &directory.join(format!("server-{number}")), &variables).await;
            servers.push(server);
            urls.push(url);
            cables.push(cable);
        }
        let runner = |number: usize| {
            Supervised::runner(program, &directory.join(format!("runner-{number}")), &urls[number % 2], &[lease])
        };
        let runners = RefCell::new((0..options.runners.get()).map(runner).collect());
        let http = calls::client();
        calls::add_repository(&http, &urls[0], REPOSITORY, project.repo.url()).await;
        let (is_over, acknowledged, unanswered) = Default::default();
        let servers = servers.into();
        Self {
            runners,
            servers,
            cables,
            database,
            github,
            project,
            journal,
            is_over,
            acknowledged,
            unanswered,
            urls,
            http,
        }
    }

    pub async fn restart_a_server(&self) {
        self.database.connect().await;
        self.servers.borrow_mut()[0].kill();
        let ready =
            async || self.http.get(format!("{}/readyz", self.urls[0])).send().await.ok()?.error_for_status().ok();
        eventually("the server to be ready", ready).await;
        // It queues its catching up as it starts.
        sleep(Duration::from_secs(3)).await;
    }

    /// Sends the delivery that GitHub has just made.
    pub async fn deliver(&self, random: &mut Rng) {
        let (event, payload) = self.github.world().held.pop().unwrap();
        self.send(&Delivery::of(&event, &payload), random).await;
    }

    /// Half of those that fail are redelivered, as by hand. The others are lost, as with GitHub.
    pub async fn send(&self, delivery: &Delivery, random: &mut Rng) -> bool {
        let (guid, first, attempts) = (random.u128(..).to_string(), random.usize(..2), random.usize(1..=2));
        for attempt in 0..attempts {
            if delivery.send(&self.http, &self.urls[(first + attempt) % 2], &guid).await {
                self.acknowledged.borrow_mut().push(guid);
                return true;
            }
            self.unanswered.set(self.unanswered.get() + 1);
        }
        false
    }

    /// Calls the repository's API on either server. Anything but success, no answer or a 503 is wrong.
    pub async fn call(&self, method: Method, path: &str, body: &Value) -> Option<Value> {
        let url = format!("{}/api/v1/repos/{REPOSITORY}{path}", self.urls[fastrand::usize(..2)]);
        let response = self.http.request(method, url).bearer_auth(ADMIN_TOKEN).json(body).send().await.ok()?;
        let (status, said) = (response.status(), response.text().await.ok()?);
        assert!(status.is_success() || status == StatusCode::SERVICE_UNAVAILABLE, "{path}: {status}: {said}");
        status.is_success().then(|| serde_json::from_str(&said).unwrap())
    }

    pub async fn get(&self, path: &str) -> Value {
        eventually(path, async || self.call(Method::GET, path, &Value::Null).await).await
    }
}

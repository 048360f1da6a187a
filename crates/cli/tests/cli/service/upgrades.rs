//! A newer server starts beside a running one, while deliveries arrive and a job runs.

use std::cell::{Cell, RefCell};
use std::fs;
use std::process::Command;
use std::time::Duration;

use photofinish_github::signature;
use photofinish_store::{PrivateCluster, newest_migration};
use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{ADMIN_TOKEN, Process, Repo, WEBHOOK_SECRET, eventually};
use reqwest::StatusCode;
use serde_json::{Value, json};
use sqlx::ConnectOptions;
use tempfile::TempDir;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::{PROGRAM, assert_has};

const RUNNER_TOKEN: &str = "runner-token-for-tests";

/// A database, and one address in front of its servers.
struct Site {
    url: String,
    backends: watch::Sender<Vec<String>>,
    http: reqwest::Client,
    repo: Repo,
    /// The numbers of the pull requests whose closing was acknowledged.
    acknowledged: RefCell<Vec<i32>>,
    unanswered: Cell<usize>,
    cluster: PrivateCluster,
    directory: TempDir,
}

impl Site {
    /// The newer version has `migration`, on which servers from version `oldest` can serve.
    async fn new(oldest: i64, migration: &str) -> Self {
        let directory = TempDir::new().unwrap();
        let cluster = PrivateCluster::start(directory.path()).await.unwrap();
        let file = directory.path().join(format!("migrations/{}_future.sql", newest_migration() + 1));
        fs::create_dir(file.parent().unwrap()).unwrap();
        fs::write(file, format!("-- Oldest server: {oldest}\n{migration}")).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, backends) = (format!("http://{}", listener.local_addr().unwrap()), watch::Sender::default());
        tokio::spawn(balance(listener, backends.subscribe()));
        let http = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(10)).build().unwrap();
        let (repo, acknowledged, unanswered) = Default::default();
        Self { url, backends, http, repo, acknowledged, unanswered, cluster, directory }
    }

    fn command(&self, args: &[&str], data_dir: &str) -> Command {
        let (mut command, root) = (Command::new(PROGRAM), self.directory.path());
        command.args(args).arg("--data-dir").arg(root.join(data_dir)).envs([
            ("DATABASE_URL", &*format!("postgres://photofinish@localhost/postgres?host={}/postgres", root.display())),
            ("PHOTOFINISH_ADMIN_TOKEN", ADMIN_TOKEN),
            ("PHOTOFINISH_RUNNER_TOKEN", RUNNER_TOKEN),
            ("PHOTOFINISH_WEBHOOK_SECRET", WEBHOOK_SECRET),
        ]);
        command
    }

    fn older(&self) -> Process {
        Process::spawn(&mut self.command(&["serve", "--no-runner", "--listen", "127.0.0.1:0"], "older"))
    }

    fn newer(&self) -> Process {
        let mut command = self.command(&["serve", "--no-runner", "--listen", "127.0.0.1:0"], "newer");
        Process::spawn(command.env("PHOTOFINISH_TEST_MIGRATIONS", self.directory.path().join("migrations")))
    }

    /// Waits for the server to listen, and returns its own address.
    async fn put_behind(&self, server: &mut Process) -> String {
        let url = server.line_after("listening on ").await;
        self.backends.send_modify(|all| all.push(url.trim_start_matches("http://").to_owned()));
        url
    }

    fn doctor(&self) -> String {
        String::from_utf8(self.command(&["doctor", "--no-runner"], "older").output().unwrap().stdout).unwrap()
    }

    async fn deliver(&self, payload: &Value) -> bool {
        let (request, body) = (self.http.post(format!("{}/webhooks/github", self.url)), payload.to_string());
        let request = request.header(signature::HEADER, signature::sign(WEBHOOK_SECRET, body.as_bytes()));
        let answer = request.header("x-github-event", "pull_request").body(body).send().await;
        answer.is_ok_and(|answer| answer.status() == StatusCode::ACCEPTED)
    }

    async fn until_pull_request(&self, test: impl Fn(&Value) -> bool) -> Value {
        let url = format!("{}/api/v1/repos/{REPOSITORY}/pulls/1", self.url);
        let view = async || self.http.get(&url).bearer_auth(ADMIN_TOKEN).send().await.ok()?.json().await.ok();
        eventually("the pull request", async || view().await.filter(&test)).await
    }

    /// Returns the runner, once it is in a job that lasts until [`Self::finish`].
    async fn begin_a_job(&self) -> Process {
        let setup = format!("setup = 'until [ -e {}/go ]; do sleep 0.1; done'", self.directory.path().display());
        let base = self.repo.scripted_config(&setup).script(json!({"a": 100})).commit("Base");
        let head = self.repo.branch("topic").script(json!({"a": 300})).commit("Slower");
        let request = self.http.post(format!("{}/api/v1/repos", self.url)).bearer_auth(ADMIN_TOKEN);
        let added = request.json(&json!({"name": REPOSITORY, "clone_url": self.repo.url()})).send().await;
        added.unwrap().error_for_status().unwrap();
        assert!(self.deliver(&payloads::pull_request("opened", 1, &base, &head)).await);
        let mut command = Command::new(PROGRAM);
        command.args(["runner", "--no-sandbox", "--work-dir"]).arg(self.directory.path().join("runner"));
        command.env("PHOTOFINISH_CALIBRATE_AFTER", "never");
        let runner = Process::spawn(command.env("PHOTOFINISH_URL", &self.url).env("PHOTOFINISH_TOKEN", RUNNER_TOKEN));
        self.until_pull_request(|view| view["jobs"][0]["state"] == "running").await;
        runner
    }

    /// Deliveries arrive from before `upgrade` until after it.
    async fn under_deliveries<T>(&self, upgrade: impl Future<Output = T>) -> T {
        let is_over = Cell::new(false);
        let deliveries = async {
            let commit = "a".repeat(40);
            for number in (2..).take_while(|_| !is_over.get()) {
                match self.deliver(&payloads::pull_request("closed", number, &commit, &commit)).await {
                    true => self.acknowledged.borrow_mut().push(number.cast_signed()),
                    false => self.unanswered.set(self.unanswered.get() + 1),
                }
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        let ten_more = async || {
            let goal = self.acknowledged.borrow().len() + 10;
            eventually("deliveries", async || (self.acknowledged.borrow().len() >= goal).then_some(())).await;
        };
        let story = async {
            ten_more().await;
            let outcome = upgrade.await;
            ten_more().await;
            is_over.set(true);
            outcome
        };
        tokio::join!(deliveries, story).1
    }

    /// The job must end in its first attempt, and every acknowledged delivery must have been acted on.
    async fn finish(&self) {
        fs::write(self.directory.path().join("go"), "").unwrap();
        let view = self.until_pull_request(|view| view["state"] == "done").await;
        assert_eq!((&view["comparison"]["gate"], &view["jobs"][0]["attempt"]), (&json!("regression"), &json!(1)));
        let mut connection = self.cluster.connect_options().connect().await.unwrap();
        let acknowledged = self.acknowledged.take();
        eventually("the acknowledged deliveries to be acted on", async || {
            let unheeded = sqlx::query("select unnest($1::integer[]) except select number from pull_requests");
            unheeded.bind(&acknowledged).fetch_all(&mut connection).await.unwrap().is_empty().then_some(())
        })
        .await;
    }
}

/// Passes each connection to the first server that takes it.
async fn balance(listener: TcpListener, backends: watch::Receiver<Vec<String>>) {
    while let Ok((mut near, _)) = listener.accept().await {
        let addresses = backends.borrow().clone();
        for address in addresses {
            if let Ok(mut far) = TcpStream::connect(address).await {
                tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
                break;
            }
        }
    }
}

#[tokio::test]
async fn an_older_server_serves_through_a_migration_that_allows_it_and_can_start_again() {
    let migration = "alter table deliveries add column of_the_future text;
                     alter table comparisons add column of_the_future text;
                     alter table jobs add column of_the_future text;
                     insert into tasks (kind, key) values ('of the future', 'all')";
    let site = Site::new(newest_migration(), migration).await;
    let mut older = site.older();
    site.put_behind(&mut older).await;
    let _runner = site.begin_a_job().await;
    // The newer one gets no requests, so the older one does all this on the new schema.
    site.under_deliveries(site.newer().line_after("listening on ")).await;
    site.finish().await;
    assert_eq!((site.unanswered.get(), older.status()), (0, None));
    assert!(!older.output().contains("ERROR"));

    drop(older);
    assert_has(site.doctor(), "this one can still serve on it");
    let mut older = site.older();
    site.put_behind(&mut older).await;
    site.under_deliveries(async {}).await;
    site.finish().await;
    let metrics = site.http.get(format!("{}/metrics", site.url)).send().await.unwrap().text().await.unwrap();
    assert_has(metrics, "photofinish_tasks{kind=\"of the future\"} 1");
}

#[tokio::test]
async fn an_older_server_steps_aside_for_a_migration_that_it_cannot_serve_on_and_stays_away() {
    // It fails if a server that would miss the table still has a connection.
    let migration = "alter table sessions rename to visits;
                     select 1 / (count(*) = 0)::integer from pg_locks where locktype = 'advisory' and pid <> pg_backend_pid()";
    let site = Site::new(newest_migration() + 1, migration).await;
    let mut older = site.older();
    let older_url = site.put_behind(&mut older).await;
    let _runner = site.begin_a_job().await;
    let upgrade = async {
        let mut newer = site.newer();
        let not_ready = async || {
            let answer = site.http.get(format!("{older_url}/readyz")).send().await.unwrap();
            Some(answer).filter(|answer| answer.status() == StatusCode::SERVICE_UNAVAILABLE)
        };
        assert_has(eventually("it to be not ready", not_ready).await.text().await.unwrap(), "stepping aside");
        site.put_behind(&mut newer).await;
        newer
    };
    let newer = site.under_deliveries(upgrade).await;
    assert_eq!(older.exit().await.code(), Some(2));
    assert_has(older.output(), "error: this server has stepped aside: a newer Photofinish is migrating the database");
    assert_has(older.output(), "upgrade this one");
    assert!(!newer.output().contains("disconnected"));
    site.finish().await;

    let mut restarted = site.older();
    assert_eq!(restarted.exit().await.code(), Some(2));
    assert_has(restarted.output(), &format!("written by a newer Photofinish (migration {})", newest_migration() + 1));
    assert_has(site.doctor(), "written by a newer Photofinish");
}

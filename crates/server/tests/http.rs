//! The server inside the test's process, on a real Postgres.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

use photofinish_core::timings::Timings;
use photofinish_github::{Addresses, signature};
use photofinish_server::{GitHubSettings, Secret, Settings};
use photofinish_store::{PrivateCluster, Store};
use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{ADMIN_TOKEN, Repo, WEBHOOK_SECRET, eventually};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

/// It has one private repository, no runner and no credentials for GitHub.
struct Server {
    url: String,
    repo: Repo,
    stop: CancellationToken,
    serving: JoinHandle<std::io::Result<()>>,
    _cluster: PrivateCluster,
    _directory: TempDir,
}

impl Server {
    async fn start() -> Self {
        let directory = TempDir::new().unwrap();
        let cluster = PrivateCluster::start(directory.path()).await.unwrap();
        let store = Store::open(cluster.connect_options(), Timings::default()).await.unwrap();
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let settings = Settings {
            admin_token: Secret::new(ADMIN_TOKEN.to_owned()),
            runner_token: Secret::generate().unwrap(),
            built_in_token: Secret::generate().unwrap(),
            webhook_secret: Secret::new(WEBHOOK_SECRET.to_owned()),
            public_url: url.clone(),
            github: GitHubSettings {
                addresses: Addresses::new(None, None, None),
                token: None,
                poll: None,
                other_owners: Vec::new(),
            },
            mirrors: directory.path().join("mirrors"),
            retention: None,
            rate_limit: None,
            bisect_budget: std::time::Duration::ZERO,
            notice_webhook: None,
        };
        let stop = CancellationToken::new();
        let serving = tokio::spawn(photofinish_server::serve(listener, store, settings, stop.clone()));
        let server = Self { url, repo: Repo::default(), stop, serving, _cluster: cluster, _directory: directory };
        let added = json!({"name": REPOSITORY, "clone_url": server.repo.url()});
        assert_eq!(
            server
                .request(Method::POST, "/api/v1/repos")
                .bearer_auth(ADMIN_TOKEN)
                .json(&added)
                .send()
                .await
                .unwrap()
                .status(),
            201
        );
        server
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        http.request(method, format!("{}{path}", self.url))
    }

    /// Opens pull request 1, always under the same delivery id.
    async fn deliver(&self, secret: &str, [base, head]: &[String; 2]) -> Value {
        let body = payloads::pull_request("opened", 1, base, head).to_string();
        let request = self.request(Method::POST, "/webhooks/github").header("x-github-event", "pull_request");
        let request = request
            .header("x-github-delivery", "1")
            .header(signature::HEADER, signature::sign(secret, body.as_bytes()));
        request.body(body).send().await.unwrap().json().await.unwrap()
    }

    fn commits(&self) -> [String; 2] {
        [self.repo.scripted_config("").commit("Base"), self.repo.branch("topic").commit("Head")]
    }

    async fn pull_request(&self) -> Value {
        let request = self.request(Method::GET, &format!("/api/v1/repos/{REPOSITORY}/pulls/1"));
        request.bearer_auth(ADMIN_TOKEN).send().await.unwrap().json().await.unwrap()
    }
}

#[tokio::test]
async fn a_delivery_is_planned_in_the_background() {
    let server = Server::start().await;
    let commits = server.commits();
    assert_eq!(server.deliver(WEBHOOK_SECRET, &commits).await["result"], "stored");
    let view =
        eventually("a job", async || Some(server.pull_request().await).filter(|view| view["jobs"][0].is_object()))
            .await;
    assert_eq!((&view["base"]["sha"], &view["jobs"][0]["suite"]), (&json!(commits[0]), &json!("scripted")));
}

#[tokio::test]
async fn a_delivery_counts_once() {
    let server = Server::start().await;
    let commits = server.commits();
    server.deliver(WEBHOOK_SECRET, &commits).await;
    assert_eq!(server.deliver(WEBHOOK_SECRET, &commits).await["result"], "duplicate");
}

#[tokio::test]
async fn a_delivery_with_a_wrong_signature_starts_nothing() {
    let server = Server::start().await;
    let refusal = server.deliver("another secret", &server.commits()).await;
    assert!(refusal["error"].as_str().unwrap().starts_with("The signature is wrong"), "{refusal}");
    assert_eq!(server.pull_request().await["error"], "No delivery has arrived for pull request 1.");
}

#[tokio::test]
async fn a_private_repository_looks_like_one_that_does_not_exist() {
    let server = Server::start().await;
    let page = async |name: &str| {
        let response = server.request(Method::GET, &format!("/repos/acme/{name}/pulls/1")).send().await.unwrap();
        (response.status(), response.text().await.unwrap().replace(name, "NAME"))
    };
    assert_eq!(page("arrays").await, page("absent").await);
}

#[tokio::test]
async fn every_loop_ends_when_the_server_is_asked_to_stop() {
    let server = Server::start().await;
    server.stop.cancel();
    server.serving.await.unwrap().unwrap();
}

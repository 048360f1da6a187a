//! The store, on a real Postgres of its own for each test.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod comparisons;
mod migrations;
mod queue;
mod repositories;
mod shards;
mod tasks;
mod upgrades;

use std::time::Duration;

use photofinish_core::api::{AddRepository, ComparisonView, Idle};
use photofinish_core::config::Config;
use photofinish_core::model::Sha;
use photofinish_core::planning::{Plan, Selection, SuitePlan};
use photofinish_core::timings::Timings;
use photofinish_store::{ComparisonId, PlanOutcome, Planning, PrivateCluster, PullRequestChange, RepositoryId, Store};
use tempfile::TempDir;

/// Every lease has run out by the next statement.
const NO_TIME: Timings = Timings { lease: Duration::ZERO };

fn sha(digit: char) -> Sha {
    digit.to_string().repeat(40).parse().unwrap()
}

/// A store with one repository.
struct Fixture {
    store: Store,
    repository: RepositoryId,
    cluster: PrivateCluster,
    _directory: TempDir,
}

impl Fixture {
    async fn new(timings: Timings) -> Self {
        let directory = TempDir::new().unwrap();
        let cluster = PrivateCluster::start(directory.path()).await.unwrap();
        let store = Store::open(cluster.connect_options(), timings).await.unwrap();
        let added = AddRepository {
            name: "acme/arrays".parse().unwrap(),
            clone_url: "/nowhere".to_owned(),
            public: true,
            config: None,
        };
        store.add_repository(&added).await.unwrap();
        let repository = store.repository(&added.name).await.unwrap().unwrap().id;
        Self { store, repository, cluster, _directory: directory }
    }

    /// Gives pull request 1 this head.
    async fn push(&self, head: Sha) -> ComparisonId {
        let change = PullRequestChange {
            number: 1,
            title: "Faster".to_owned(),
            author: None,
            closed: false,
            is_fork: false,
            is_draft: false,
            labels: Vec::new(),
            wants_measuring: true,
            updated_at: None,
            head,
            head_branch: None,
            head_repository: None,
            pusher: None,
            previous_head: None,
            base_branch: Some("main".to_owned()),
            base_hint: None,
        };
        let revision = self.store.revision(self.repository, 1).await.unwrap();
        self.store.save_pull_request(self.repository, &change, revision).await.unwrap();
        self.store.newest_comparison(self.repository, 1).await.unwrap().unwrap()
    }

    /// Saves a plan with one suite.
    async fn plan(&self, id: ComparisonId) {
        self.plan_with(id, "", |wanted| Selection { wanted, ..Selection::default() }).await;
    }

    /// `settings` are further lines of the suite's table.
    async fn plan_with(&self, id: ComparisonId, settings: &str, select: impl FnOnce(Vec<SuitePlan>) -> Selection) {
        let text = format!("[[suite]]\nname = 's'\nharness = 'native'\nrun = 'true'\n{settings}");
        let config = || Some(Config::parse("the config", text.as_bytes()));
        let plan = Plan::new(config(), config()).unwrap();
        let outcome = PlanOutcome::Planned {
            base: sha('0'),
            commits: Vec::new(),
            threshold: plan.threshold,
            note: None,
            selection: select(plan.suites),
            required_uploads: Vec::new(),
            idle: Idle::NoSuite,
        };
        self.save(id, outcome).await;
    }

    async fn save(&self, id: ComparisonId, outcome: PlanOutcome) {
        let input = self.store.plan_input(id).await.unwrap();
        self.store.save_plan(id, &input, &Planning { outcome, github: None, trusted_by: None }).await.unwrap();
    }

    async fn view(&self, id: ComparisonId) -> ComparisonView {
        self.store.comparison(self.repository, id).await.unwrap().unwrap()
    }
}

#[tokio::test]
async fn tls_is_built_in() {
    let directory = TempDir::new().unwrap();
    let cluster = PrivateCluster::start(directory.path()).await.unwrap();
    let options = cluster.connect_options().ssl_mode(sqlx::postgres::PgSslMode::Require);
    // The private cluster has no certificate. A build without TLS would fail before it asked.
    let error = sqlx::ConnectOptions::connect(&options).await.unwrap_err().to_string();
    assert!(error.contains("server does not support TLS"), "{error}");
}

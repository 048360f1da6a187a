//! Stories on the fake GitHub. Each also fails if we have sent anything that the real one would hold against us.

mod acknowledging;
mod checks;
mod credentials;
mod forks;
mod gaps;
mod in_a_browser;
mod installing;
mod leaks;
mod outages;
mod proxies;
mod reruns;
mod signing_in;
mod triggers;

use photofinish_testkit::{ADMIN_TOKEN, FakeGitHub, Repo, Service, Visitor, eventually};
use serde_json::{Value, json};

use crate::PROGRAM;

const PULL: &str = "/repos/acme/arrays/pulls/1";

pub struct Story {
    pub repo: Repo,
    pub base: String,
    pub service: Service,
}

impl Story {
    /// The App is installed, and `main` has a scripted suite. `config` follows that suite's table.
    pub async fn new(config: &str, flags: &[&str]) -> Self {
        Self::with(config, flags, &[]).await
    }

    pub async fn with(config: &str, flags: &[&str], variables: &[(&str, &str)]) -> Self {
        let variables = [variables, &[("PHOTOFINISH_GITHUB_TOKEN", "")]].concat();
        let story = Self::without_app(config, flags, &variables).await;
        story.make_app().await;
        story.github().install(Some("acme")).await;
        story.until_status("", 200).await;
        story
    }

    async fn without_app(config: &str, flags: &[&str], variables: &[(&str, &str)]) -> Self {
        let repo = Repo::default();
        let base = repo.scripted_config(config).script(json!({"a": 100, "b": 100})).commit("Base");
        let variables = [variables, &[("no_proxy", "127.0.0.1"), ("PHOTOFINISH_CALIBRATE_AFTER", "never")]].concat();
        let service = Service::start_with(PROGRAM, &[&["serve"], flags].concat(), &variables).await;
        service.github.world().git = Some(repo.path().to_owned());
        Self { repo, base, service }
    }

    async fn administrator(&self) -> Visitor {
        let mut visitor = Visitor::default();
        visitor.post(&self.url("/login"), &[("token", ADMIN_TOKEN)]).await;
        visitor
    }

    async fn make_app(&self) {
        let mut visitor = self.administrator().await;
        let page = visitor.get(&self.url("/setup?create=1&organization=acme")).await.text().await.unwrap();
        let after = |start: &str| {
            page.rsplit_once(start).unwrap().1.split('"').next().unwrap().replace("&#34;", "\"").replace("&#39;", "'")
        };
        let last = visitor.post(&after(" action=\""), &[("manifest", &after("name=\"manifest\" value=\""))]).await;
        assert_eq!(last.text().await.unwrap(), "Choose the repositories");
    }

    async fn signed_in(&self, login: &str) -> Visitor {
        self.github().world().visitor = login.to_owned();
        let mut visitor = Visitor::default();
        assert_eq!(visitor.get(&self.url("/login/github")).await.status(), 200);
        visitor
    }

    pub fn github(&self) -> &FakeGitHub {
        &self.service.github
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.service.url)
    }

    /// Of a path under the repository, by its present name.
    async fn until_status(&self, path: &str, status: u16) {
        let path = format!("/repos/{}{path}", self.github().world().name);
        eventually(&path, async || (self.service.get(&path).await.status() == status).then_some(())).await;
    }

    /// A commit on top of `main`, and on no branch.
    pub fn commit(&self, benchmarks: Value) -> String {
        self.repo.git(&["checkout", "--quiet", "--detach", "main"]);
        self.repo.script(benchmarks).commit(&format!("Change {}", fastrand::u64(..)))
    }

    /// `a` takes `time`, where it took 100.
    pub async fn open(&self, time: u32) -> String {
        let head = self.commit(json!({"a": time, "b": 100}));
        self.github().open(1, "maintainer", &head).await;
        head
    }

    async fn push(&self, benchmarks: Value) -> String {
        let head = self.commit(benchmarks);
        self.github().push(1, "maintainer", &head).await;
        head
    }

    /// Waits until the server has nothing left to do, so that what has not happened never will.
    pub async fn settle(&self) {
        let count = "select count(*)::text from tasks";
        eventually("the tasks to end", async || (self.service.sql(count) == "0").then_some(())).await;
    }
}

impl Drop for Story {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let world = self.github().world();
            let checks: Vec<_> =
                world.checks.iter().map(|check| [&check["conclusion"], &check["output"]["title"]]).collect();
            eprintln!("checks: {checks:?}\noffences: {:?}", world.violations);
        } else {
            assert_eq!(self.github().world().violations.clone(), [""; 0]);
        }
    }
}

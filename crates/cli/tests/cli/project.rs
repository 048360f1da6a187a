//! A repository with its service, and ways to wait for the service and to read all that it shows.

use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{Repo, Service, eventually};
use reqwest::Method;
use serde_json::{Value, json};

use crate::PROGRAM;

/// It has a token and no App, so its verdicts are statuses.
pub struct Project {
    pub repo: Repo,
    pub service: Service,
}

impl Project {
    pub async fn new(flags: &[&str]) -> Self {
        Self::with(flags, &[]).await
    }

    pub async fn with(flags: &[&str], variables: &[(&str, &str)]) -> Self {
        let variables = [variables, &[("PHOTOFINISH_CALIBRATE_AFTER", "never")]].concat();
        let service = Service::start_with(PROGRAM, &[&["serve"], flags].concat(), &variables).await;
        let repo = Repo::default();
        service.add(&repo, &["--public"]);
        Self { repo, service }
    }

    /// The payload that opens a pull request for what is checked out.
    pub fn opened(&self, number: u32, into: &str) -> Value {
        let [base, head] = [into, "HEAD"].map(|revision| self.repo.git(&["rev-parse", revision]));
        let mut payload = payloads::pull_request("opened", number, &base, &head);
        payload["pull_request"]["base"]["ref"] = into.into();
        payload
    }

    /// Commits on no branch, and opens a pull request for that.
    pub async fn open(&self, number: u32, into: &str) -> String {
        let head = self.commit_aside();
        self.service.deliver("pull_request", &self.opened(number, into)).await;
        head
    }

    /// One more commit on a pull request into `main`.
    pub async fn push(&self, number: u32) -> String {
        let [base, before] = ["main", "HEAD"].map(|revision| self.repo.git(&["rev-parse", revision]));
        let head = self.commit_aside();
        self.service.deliver("pull_request", &payloads::synchronize(number, &base, &before, &head)).await;
        head
    }

    pub fn commit_aside(&self) -> String {
        self.repo.git(&["checkout", "--quiet", "--detach"]);
        self.repo.commit(&format!("Change {}", fastrand::u64(..)))
    }

    /// With a pull request's number and base branch, or else for `main`.
    pub async fn upload(&self, commit: &str, pull: Option<(u32, &str)>, suite: &str, benchmarks: Value) {
        let mut body = json!({"commit": commit, "suite": suite, "results": {"benchmarks": benchmarks}});
        match pull {
            Some((number, into)) => body["pull_request"] = json!({"number": number, "base_branch": into}),
            None => body["branch"] = "main".into(),
        }
        self.service.post("/uploads", body).await.error_for_status().unwrap();
    }

    /// The commit's status, once nothing is under way that could change it.
    pub async fn state(&self, commit: &str) -> String {
        at_rest(&self.service).await;
        self.service.github.states(commit).pop().unwrap_or_else(|| "none".to_owned())
    }

    /// The first status that is not `pending`, of each commit.
    pub async fn verdicts(&self, commits: &[String]) -> Vec<String> {
        let mut states = Vec::new();
        for commit in commits {
            let first = async || self.service.github.states(commit).into_iter().find(|state| state != "pending");
            states.push(eventually("a final status", first).await);
        }
        states
    }
}

/// An upload's benchmarks, each with a time in milliseconds.
pub fn timed(times: impl IntoIterator<Item = (impl AsRef<str>, u32)>) -> Value {
    let benchmark = |name: &str, time: u32| {
        let metric = json!({"name": "time", "unit": "ns", "better": "lower", "value": f64::from(time) * 1e6});
        json!({"name": name, "status": "ok", "metrics": [metric]})
    };
    times.into_iter().map(|(name, time)| benchmark(name.as_ref(), time)).collect()
}

/// Waits until no work is due. A task that waits to be tried again may be left.
pub async fn at_rest(service: &Service) {
    let due = "select exists (select from tasks where run_at <= now() or leased_until is not null)
               or exists (select from deliveries where inbox_place is not null)";
    eventually("the tasks to rest", async || (service.sql(due) == "f").then_some(())).await;
}

/// Spares a test the pauses before a task is tried again. Returns whether any task or job is left.
pub fn hurry(service: &Service) -> bool {
    let left = "update tasks set run_at = now() where attempts > 0 and run_at > now();
                update jobs set not_before = now() where not_before > now();
                select exists (select from tasks) or exists (select from jobs where state in ('queued', 'running'))";
    service.sql(left) == "t"
}

/// Waits for a pull request's verdict, where the way to it has failures and pauses.
pub async fn ended_in_a_hurry(service: &Service, number: u32) -> Value {
    eventually("a verdict", async || {
        hurry(service);
        let view = service.json(&format!("/pulls/{number}")).await;
        (view["state"] != "queued" && view["state"] != "running").then_some(view)
    })
    .await
}

/// What a stranger gets at these paths of the repository, each with its address. `root` is empty, or the API's.
pub async fn shown_at(service: &Service, root: &str, paths: &[&str]) -> Vec<(String, String)> {
    let mut shown = Vec::new();
    for path in paths {
        let path = format!("{root}/repos/{REPOSITORY}{path}");
        let response = service.request(Method::GET, &path).send().await.unwrap();
        assert_eq!(response.status(), 200, "{path}");
        shown.push((path, response.text().await.unwrap()));
    }
    shown
}

/// Every status, check and comment, each with its kind.
pub fn told_to_github(service: &Service) -> Vec<(String, String)> {
    let world = service.github.world();
    let statuses = world.statuses.iter().map(|status| ("a status", status.description.clone()));
    let checks = world.checks.iter().map(|check| ("a check", check["output"].to_string()));
    let comments = world.comments.iter().map(|comment| ("a comment", comment["body"].to_string()));
    statuses.chain(checks).chain(comments).map(|(kind, text)| (kind.to_owned(), text)).collect()
}

/// Names each place that has one of `parts`, with the text around it.
#[track_caller]
pub fn assert_nowhere(shown: &[(String, String)], parts: &[impl AsRef<str>]) {
    let found = shown.iter().filter_map(|(place, text)| {
        let at = parts.iter().find_map(|part| text.find(part.as_ref()))?;
        let around = &text[text.floor_char_boundary(at.saturating_sub(60))..text.floor_char_boundary(at + 40)];
        Some(format!("{place}: {around:?}"))
    });
    let found: Vec<String> = found.collect();
    assert!(found.is_empty(), "it is shown in\n{}", found.join("\n"));
}

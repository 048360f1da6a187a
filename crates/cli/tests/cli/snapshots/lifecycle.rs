//! What is stored of a comparison, and what GitHub is shown, after each step of its life.

use photofinish_testkit::{Repo, eventually, payloads};
use serde_json::json;

use super::assert_snapshot;
use crate::github::Story;
use crate::project::at_rest;

/// Times are left out, or shown as set or unset. `plans_saved` depends on how tasks were merged.
const ROWS: &[&str] = &[
    "select jsonb_strip_nulls(to_jsonb(c) - '{created_at,pushed_at,finished_at,upload_due_at,plans_asked,plans_saved}'::text[])
            || jsonb_build_object('has_finished', finished_at is not null, 'is_due', upload_due_at is not null)
     from comparisons c order by id",
    "select 'job', comparison_id, suite, filter, priority, state, attempt, summary from jobs order by id",
    "select 'wish', comparison_id, filter, is_granted from wishes order by id",
    "select 'approval', sha, approved_by from approvals order by approved_at",
    "select 'acknowledgement', comparison_id, given_by, reason, concerns from acknowledgements order by id",
    "select 'command', command - '{comment_id,given_at}'::text[], is_done from commands order by id",
    "select 'verdict', job_id, verdict from verdicts order by job_id, position",
    "select 'upload verdict', comparison_id, summary, verdicts from upload_verdicts order by comparison_id, position",
];

struct Transcript {
    story: Story,
    text: String,
    /// A row is written down when it is new or has changed.
    shown: Vec<String>,
    commits: Vec<(&'static str, String)>,
}

impl Transcript {
    async fn start(config: &str) -> Self {
        let story = Story::new(config, &["--no-runner"]).await;
        let commits = vec![("base", story.base.clone())];
        Self { story, text: String::new(), shown: Vec::new(), commits }
    }

    fn name(&mut self, label: &'static str, sha: String) -> String {
        self.commits.push((label, sha.clone()));
        sha
    }

    async fn run_jobs(&self) {
        at_rest(&self.story.service).await;
        let _runner = self.story.service.runner(&[]);
        let left = "select count(*) from jobs where state in ('queued', 'running')
                    or id in (select job_id from profiles where num_nonnulls(functions, note) = 0)";
        eventually("the jobs to end", async || (self.story.service.sql(left) == "0").then_some(())).await;
    }

    async fn step(&mut self, title: &str) {
        let service = &self.story.service;
        at_rest(service).await;
        let stored = ROWS.iter().map(|statement| service.sql(statement)).collect::<Vec<_>>().join("\n");
        let mut now: Vec<String> = stored.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect();
        for (label, sha) in &self.commits {
            now.extend(service.github.checks(sha).pop().map(|check| {
                let [status, conclusion, actions] = ["status", "conclusion", "actions"].map(|key| &check[key]);
                let [title, summary] = ["title", "summary"].map(|key| crate::text(&check["output"][key]));
                format!("--- check of {label}: {status} {conclusion} {actions}\n{title}\n{summary}")
            }));
        }
        now.extend(service.github.our_comments(1).iter().map(|body| format!("--- comment\n{body}")));
        self.text += &format!("\n======== {title}\n");
        now.iter().filter(|entry| !self.shown.contains(entry)).for_each(|entry| self.text += &format!("{entry}\n"));
        self.shown = now;
    }

    #[track_caller]
    fn finish(self, name: &str) {
        let testbeds = self.story.service.sql("select distinct summary ->> 'testbed' from jobs");
        let known = testbeds.lines().filter(|testbed| !testbed.is_empty());
        let text = known.fold(self.text, |text, testbed| text.replace(testbed, "[testbed]"));
        let commits: Vec<_> = self.commits.iter().map(|(label, sha)| (*label, sha.as_str())).collect();
        assert_snapshot(name, &text, &commits);
    }
}

#[tokio::test]
async fn a_regression_is_acknowledged_and_measured_again() {
    let mut it = Transcript::start("").await;
    it.name("first", it.story.open(300).await);
    it.step("opened").await;
    it.run_jobs().await;
    it.step("measured").await;
    it.story.github().command(1, "/photofinish ack It is safer").await;
    it.step("acknowledged").await;
    it.story.github().command(1, "/photofinish run ^a$").await;
    it.step("asked to run one benchmark again").await;
    it.story.github().command(1, "/photofinish cancel").await;
    it.step("that run cancelled").await;
    it.story.github().command(1, "/photofinish cancel").await;
    it.step("a command refused").await;
    it.finish("regression");
}

#[tokio::test]
async fn a_fork_is_approved_superseded_and_closed() {
    let mut it = Transcript::start("").await;
    let first = it.name("first", it.story.commit(json!({"a": 50, "b": 100})));
    it.story.github().open(1, "stranger", &first).await;
    it.step("opened from a fork").await;
    it.story.github().command(1, &format!("/photofinish approve {first}")).await;
    it.step("approved").await;
    let second = it.name("second", it.story.commit(json!({"a": 25, "b": 100})));
    it.story.github().push(1, "stranger", &second).await;
    it.step("pushed to").await;
    it.story.github().change(1, "stranger", json!({"action": "closed"}), |pull| pull["state"] = "closed".into()).await;
    it.step("closed").await;
    it.finish("fork");
}

#[tokio::test]
async fn a_broken_config_is_acknowledged() {
    let mut it = Transcript::start("").await;
    it.story.repo.scripted_config("fliter = 'a'");
    it.name("head", it.story.open(100).await);
    it.step("opened").await;
    it.story.github().command(1, "/photofinish ack The next one mends it").await;
    it.step("acknowledged").await;
    it.finish("broken-config");
}

#[tokio::test]
async fn a_failed_job_is_tried_again() {
    let mut it = Transcript::start("setup = 'test ! -e broken'").await;
    it.story.repo.write("broken", "");
    it.name("head", it.story.open(100).await);
    it.run_jobs().await;
    it.step("failed").await;
    it.story.service.post("/jobs/1/retry", json!({})).await.error_for_status().unwrap();
    it.step("retried").await;
    it.finish("failed-job");
}

#[tokio::test]
async fn a_required_upload_arrives() {
    let mut it = Transcript::start("").await;
    let base = it
        .name("configured", it.story.repo.write("photofinish.toml", "[[upload]]\nsuite = 'default'").commit("Upload"));
    let head = it.name("head", it.story.open(100).await);
    it.step("opened").await;
    let results = |time| json!({"benchmarks": crate::project::timed([("a", time)])});
    for body in [
        json!({"commit": base, "branch": "main", "results": results(10)}),
        json!({"commit": head, "pull_request": {"number": 1, "base_branch": "main"}, "results": results(30)}),
    ] {
        it.story.service.post("/uploads", body).await.error_for_status().unwrap();
        it.step("uploaded").await;
    }
    it.finish("upload");
}

#[tokio::test]
async fn comparisons_that_no_pull_request_makes() {
    let mut it = Transcript::start("").await;
    let base = it.story.base.clone();
    let queued = it.name("queued", it.story.commit(json!({"a": 50, "b": 100})));
    it.story.github().queue("checks_requested", 1, &base, &queued).await;
    it.step("a merge group").await;
    let pushed = it.name("pushed", it.story.repo.switch("main").commit("Pushed"));
    it.story.github().deliver("push", &payloads::push("main", &base, &pushed)).await;
    it.step("a push").await;
    let request = json!({"base": pushed, "head": base});
    it.story.service.post("/measure", request).await.error_for_status().unwrap();
    it.step("a request").await;
    let skipped = Repo::scripted_suite("scripted", "when = { labels = ['benchmark'] }");
    let [labelled, idle] =
        ["Only with a label", "Go on"].map(|subject| it.story.repo.write("photofinish.toml", &skipped).commit(subject));
    let [labelled, idle] = [it.name("labelled", labelled), it.name("idle", idle)];
    it.story.github().queue("checks_requested", 2, &labelled, &idle).await;
    it.step("a merge group with nothing to run").await;
    it.finish("other-origins");
}

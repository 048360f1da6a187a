//! Only a later verdict that decides a regression lifts it.

use photofinish_testkit::shared_directory;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Story;
use crate::project::at_rest;
use crate::row;

/// A time of zero gives no verdict, and does so at once. Noise would take 40 pairs.
const UNDECIDED: u32 = 0;

fn results(time: u32) -> String {
    json!([{"name": "a", "unit": "ns", "value": time}, {"name": "b", "unit": "ns", "value": 100}]).to_string()
}

/// A pull request that has regressed, and whose head takes its times from outside git.
struct Regressed {
    story: Story,
    head: String,
    notes: TempDir,
}

impl Regressed {
    async fn new() -> Self {
        let (notes, exposed) = shared_directory();
        let story = Story::with("", &[], &[("PHOTOFINISH_EXPOSE", &exposed)]).await;
        let setup = format!("test ! -e is-head || cp {}/results.json .", notes.path().display());
        let suite = "[[suite]]\nname = 'copied'\nharness = 'file'\nrun = 'cp results.json $PHOTOFINISH_OUTPUT'";
        story.repo.write("photofinish.toml", format!("{suite}\nsetup = '{setup}'"));
        story.repo.write("results.json", results(100)).commit("Copy the results");
        story.repo.write("is-head", "");
        let regressed = Self { head: story.commit(json!({})), story, notes };
        regressed.next_takes(300);
        regressed.story.github().open(1, "maintainer", &regressed.head).await;
        regressed.assert_stands().await;
        regressed
    }

    fn next_takes(&self, time: u32) {
        std::fs::write(self.notes.path().join("results.json"), results(time)).unwrap();
    }

    /// The check's conclusion and the row's status, once every job has ended.
    async fn ended(&self) -> [Value; 2] {
        let service = &self.story.service;
        at_rest(service).await;
        let is_done = |view: &Value| view["jobs"].as_array().unwrap().iter().all(|job| job["state"] == "done");
        service.until("/pulls/1", is_done).await;
        let status = row(&service.ended(1).await["comparison"], "a")["status"].clone();
        [self.story.outcome(&self.head).await.into(), status]
    }

    async fn assert_stands(&self) {
        assert_eq!(self.ended().await, ["failure", "regression"]);
        assert!(self.story.github().checks(&self.head).iter().all(|check| check["conclusion"] != "success"));
    }

    async fn assert_is_lifted_by(&self, command: &str) {
        self.next_takes(100);
        self.story.github().command(1, command).await;
        assert_eq!(self.ended().await, ["success", "untouched"]);
    }
}

#[tokio::test]
async fn a_run_of_one_suite_or_some_benchmarks_that_ends_undecided_leaves_the_regression() {
    let regressed = Regressed::new().await;
    regressed.next_takes(UNDECIDED);
    for filter in ["^a$", "copied"] {
        regressed.story.github().command(1, &format!("/photofinish run {filter}")).await;
        regressed.assert_stands().await;
    }
    regressed.assert_is_lifted_by("/photofinish run copied").await;
}

#[tokio::test]
async fn a_whole_run_or_run_again_that_ends_undecided_leaves_the_regression() {
    let regressed = Regressed::new().await;
    let github = regressed.story.github();
    regressed.next_takes(UNDECIDED);
    github.command(1, "/photofinish run").await;
    regressed.assert_stands().await;
    github.press(&github.checks(&regressed.head).pop().unwrap(), "maintainer", "Run again").await;
    regressed.assert_stands().await;
    regressed.assert_is_lifted_by("/photofinish run").await;
}

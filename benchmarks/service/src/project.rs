//! A repository whose verdicts are known beforehand: its benchmark reports a figure that each commit states.

use photofinish_testkit::Repo;
use serde_json::json;

pub struct Project {
    pub repo: Repo,
    pub base: String,
}

impl Project {
    pub fn with_suites(count: usize) -> Self {
        let suite = |number| {
            format!(
                "[[suite]]\nname = 's{number}'\nharness = 'file'\nrun = 'sleep 0.05; cp stated.json $PHOTOFINISH_OUTPUT'\n"
            )
        };
        let repo = Repo::default();
        repo.write("photofinish.toml", (0..count).map(suite).collect::<String>());
        Self { base: commit(&repo, 100), repo }
    }

    /// A new commit on top of `main`.
    pub fn change(&self, is_regression: bool) -> String {
        self.repo.git(&["checkout", "--quiet", "--detach", "main"]);
        commit(&self.repo, if is_regression { 200 } else { 100 })
    }
}

fn commit(repo: &Repo, value: u32) -> String {
    repo.write("stated.json", json!([{"name": "a", "unit": "ms", "value": value}]).to_string());
    repo.commit(&format!("Change {}", fastrand::u64(..)))
}

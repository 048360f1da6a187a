//! A repository whose commits state their times: one in a plain suite, and several in a sharded one.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use photofinish_testkit::Repo;
use serde_json::json;

pub const SHARDS: i64 = 2;
/// The sharded suite's benchmarks.
pub const NAMES: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, Copy)]
pub struct Times {
    pub plain: f64,
    /// In nanoseconds, in the order of [`NAMES`].
    pub sharded: [f64; 3],
}

pub struct Project {
    pub repo: Repo,
    pub on_main: Cell<Times>,
    times: RefCell<HashMap<String, Times>>,
}

impl Default for Project {
    fn default() -> Self {
        // The budget also bounds the wait for a profile that a killed runner never sends.
        let config = format!(
            "budget = '1m'\n\
             [[suite]]\nname = 'plain'\nharness = 'file'\nrun = 'sleep 0.05; cp stated.json $PHOTOFINISH_OUTPUT'\n\
             [[suite]]\nname = 'sharded'\nharness = 'native'\nrun = '/usr/bin/python3 -IS worker.py'\nshards = {SHARDS}\n"
        );
        let times = Times { plain: 100.0, sharded: [1e6, 3e6, 7e6] };
        let project = Self { repo: Repo::default(), on_main: times.into(), times: RefCell::default() };
        project.repo.write("photofinish.toml", config);
        project.commit(times);
        project
    }
}

impl Project {
    pub fn tip(&self) -> String {
        self.repo.git(&["rev-parse", "main"])
    }

    pub fn times_at(&self, commit: &str) -> Times {
        self.times.borrow()[commit]
    }

    /// Adds a commit to `main` for each of `times`.
    pub fn extend_main(&self, times: impl IntoIterator<Item = Times>) -> Vec<String> {
        times.into_iter().inspect(|times| self.on_main.set(*times)).map(|times| self.commit(times)).collect()
    }

    /// Like [`Self::extend_main`], but `main` stays where it is.
    pub fn branch_off(&self, times: impl IntoIterator<Item = Times>) -> Vec<String> {
        self.repo.git(&["checkout", "--quiet", "--detach"]);
        let commits = times.into_iter().map(|times| self.commit(times)).collect();
        self.repo.switch("main");
        commits
    }

    fn commit(&self, times: Times) -> String {
        self.repo.write("stated.json", json!([{"name": "a", "unit": "ms", "value": times.plain}]).to_string());
        self.repo.script(NAMES.into_iter().zip(times.sharded).collect());
        let commit = self.repo.commit(&format!("Change {}", fastrand::u64(..)));
        self.times.borrow_mut().insert(commit.clone(), times);
        commit
    }
}

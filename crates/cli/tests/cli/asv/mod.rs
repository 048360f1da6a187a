//! asv suites, with the real asv_runner. `$` in a file stands for 1 on base and for 2 on head.

mod discovery;
mod history;
mod init;
mod meanings;
mod refusals;

use std::fs;

use photofinish_testkit::{Repo, python};
use tempfile::TempDir;

use crate::{Compared, compare, text};

const CONF: &str = r#"{"version": 1, "project": "library", "repo": ".", "environment_type": "existing", "branches": ["main"], /* for git */}"#;

struct Suite {
    repo: Repo,
    /// Benchmarks write here through `note`.
    notes: TempDir,
}

impl Suite {
    /// `settings` are further lines of the suite's table.
    fn new(files: &[(&str, &str)], settings: &str) -> Self {
        let (repo, notes) = (Repo::default(), TempDir::new().unwrap());
        let run = format!("PYTHONPATH=src {} -m photofinish_worker.asv asv.conf.json", python().display());
        // The threshold is wide, since the machine is running other tests.
        let config = format!("threshold = '40%'\n[[suite]]\nname = 'asv'\nharness = 'asv'\nrun = {run:?}\n{settings}");
        let note = format!("def note(word): print(word, file=open({:?}, 'a'), flush=True)", notes.path().join("notes"));
        repo.write("photofinish.toml", config).write("asv.conf.json", CONF).write("src/notes.py", note);
        repo.write("benchmarks/__init__.py", "");
        repo.commit_both_sides(files);
        Self { repo, notes }
    }

    fn compare(&self, flags: &[&str]) -> Compared {
        compare(&self.repo, flags)
    }

    /// How often `word` was noted, on both sides together.
    fn count(&self, word: &str) -> usize {
        let notes = fs::read_to_string(self.notes.path().join("notes")).unwrap_or_default();
        notes.lines().filter(|line| *line == word).count()
    }
}

/// Each row as `name: status`, sorted.
fn statuses(compared: &Compared) -> Vec<String> {
    let rows = compared.json["benchmarks"].as_array().unwrap().iter();
    let mut all: Vec<String> = rows.map(|row| format!("{}: {}", text(&row["name"]), text(&row["status"]))).collect();
    all.sort();
    all
}

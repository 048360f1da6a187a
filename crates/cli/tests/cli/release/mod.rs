//! The two promises: a program written against a release keeps working, and what a release stored opens whole.
//!
//! Each folder here holds what `scripts/record-release` got from one release. It is never edited to make a test pass.

mod api;
mod bench;
mod losses;
mod names;
mod runner;
mod shape;
mod stored;
mod upgraded;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
pub use upgraded::Upgraded;

/// The folder of one release.
pub struct Recording(PathBuf);

impl Recording {
    pub fn of(version: &str) -> Self {
        Self(project_root().join("crates/cli/tests/cli/release").join(version))
    }

    fn all() -> Vec<Self> {
        let entries = fs::read_dir(project_root().join("crates/cli/tests/cli/release")).unwrap();
        let folders = entries.map(|entry| entry.unwrap().path()).filter(|path| path.join("database.sql").exists());
        let recordings: Vec<Self> = folders.map(Self).collect();
        assert!(!recordings.is_empty(), "no release is recorded");
        recordings
    }

    fn path(&self, file: &str) -> String {
        self.0.join(file).to_str().unwrap().to_owned()
    }

    fn text(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    fn json(&self, file: &str) -> Value {
        serde_json::from_str(&self.text(file)).unwrap()
    }

    #[track_caller]
    fn assert_none(&self, breaks: &[String]) {
        let version = self.0.file_name().unwrap().display();
        assert!(breaks.is_empty(), "these break the promises of release {version}:\n{}", breaks.join("\n"));
    }
}

fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

//! The demo's git repository: a file of cases for `photofinish-suite`, its short history, and a branch that edits it.

use std::fs;
use std::path::Path;

use anyhow::Context;

pub const BASE_BRANCH: &str = "main";
pub const HEAD_BRANCH: &str = "tune-storage";
pub const TITLE: &str = "Lower the archive's zstd level, and use smaller chunks";

const CASES: &str = include_str!("cases.toml");
/// The commits that lead to [`CASES`]: each has a subject, the old text, the new text and perhaps a tag.
const HISTORY: [(&str, &str, &str, Option<&str>); 5] = [
    ("Say what the cases are for", "# Cases.", "# How an array store keeps its data.", None),
    ("Write logs at zstd level 1", "level = 7\n", "level = 1\n", Some("v0.1")),
    ("Name the program that runs the cases", "The suite runs", "photofinish-suite runs", None),
    ("Double the volume's depth", "shape = [64, 128, 128]", "shape = [128, 128, 128]", None),
    ("Raise the archive's zstd level", "level = 12", "level = 15", Some("v0.2")),
];
/// The pull request's commits: each has a subject, the old text and the new text.
const EDITS: [(&str, &str, &str); 2] = [
    ("Write archives at zstd level 3", "level = 15", "level = 3"),
    ("Cut the volume into smaller chunks", "chunks = [32, 32, 32]", "chunks = [8, 8, 8]"),
];

pub struct Sample {
    pub path: String,
    pub base: String,
    pub head: String,
}

impl Sample {
    /// Recreates the repository, so that each start of the demo has new commits to measure.
    pub fn create(path: &Path, suite_program: &Path) -> anyhow::Result<Self> {
        if path.exists() {
            fs::remove_dir_all(path)?;
        }
        fs::create_dir_all(path)?;
        let git = |args: &[&str]| {
            let mut command = photofinish_launcher::command("git");
            // The user's own settings could ask for a signature or run a hook.
            command.current_dir(path).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
            command.args(["-c", "user.name=Photofinish demo", "-c", "user.email=demo@localhost"]).args(args);
            let output = command.output().context("cannot run git")?;
            anyhow::ensure!(
                output.status.success(),
                "git {}: {}",
                args.join(" "),
                String::from_utf8_lossy(&output.stderr)
            );
            Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
        };
        let commit = |subject: &str, cases: &str| {
            fs::write(path.join("cases.toml"), cases)?;
            git(&["add", "--all"])?;
            git(&["commit", "--quiet", "--message", subject])?;
            git(&["rev-parse", "HEAD"])
        };

        git(&["init", "--quiet", "--initial-branch", BASE_BRANCH])?;
        fs::write(path.join("photofinish.toml"), config(utf8(suite_program)?))?;
        let mut cases = HISTORY.iter().fold(CASES.to_owned(), |cases, (_, old, new, _)| cases.replace(new, old));
        let mut base = commit("Benchmark the array store", &cases)?;
        for (subject, old, new, tag) in HISTORY {
            cases = cases.replace(old, new);
            base = commit(subject, &cases)?;
            tag.map(|tag| git(&["tag", tag])).transpose()?;
        }
        git(&["checkout", "--quiet", "-b", HEAD_BRANCH])?;
        let mut head = base.clone();
        for (subject, old, new) in EDITS {
            cases = cases.replace(old, new);
            head = commit(subject, &cases)?;
        }
        Ok(Self { path: utf8(path)?.to_owned(), base, head })
    }
}

fn config(suite_program: &str) -> String {
    let run = format!("'{}' --cases cases.toml", suite_program.replace('\'', r"'\''"));
    // A JSON string is also a TOML string.
    let run = serde_json::Value::from(run);
    format!("budget = \"75s\"\n\n[[suite]]\nname = \"storage\"\nharness = \"native\"\nrun = {run}\n")
}

fn utf8(path: &Path) -> anyhow::Result<&str> {
    path.to_str().with_context(|| format!("{} is not valid UTF-8", path.display()))
}

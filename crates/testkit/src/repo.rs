//! A real git repository in a temporary directory.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Repo {
    directory: TempDir,
    cache: TempDir,
}

impl Default for Repo {
    fn default() -> Self {
        let repo = Self { directory: TempDir::new().unwrap(), cache: TempDir::new().unwrap() };
        repo.start_afresh();
        repo
    }
}

impl Repo {
    /// Replaces the repository with a new, empty one at the same path.
    pub fn start_afresh(&self) {
        for entry in fs::read_dir(self.path()).unwrap() {
            let path = entry.unwrap().path();
            fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
        }
        self.git(&["init", "--quiet", "--initial-branch=main"]);
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// The variable that gives `photofinish compare` a cache of this repository's own, which is removed with it.
    pub fn cache_variable(&self) -> [(&'static str, &Path); 1] {
        [("XDG_CACHE_HOME", self.cache.path())]
    }

    pub fn url(&self) -> &str {
        self.path().to_str().unwrap()
    }

    pub fn git(&self, args: &[&str]) -> String {
        let output = (Command::new("git").current_dir(self.path()).env("GIT_CONFIG_GLOBAL", "/dev/null"))
            .args([
                "-c",
                "user.name=fixture",
                "-c",
                "user.email=fixture@example.invalid",
                "-c",
                "protocol.file.allow=always",
            ])
            .args(args)
            .output()
            .unwrap();
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Commits everything, and returns the commit's id.
    pub fn commit(&self, subject: &str) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", subject]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Commits the files on `main` with 1 for each `$`, and then on a new branch `topic` with 2.
    pub fn commit_both_sides(&self, files: &[(&str, &str)]) {
        let commit = |side: &str, value: &str| {
            for (path, text) in files {
                self.write(path, text.replace('$', value));
            }
            self.commit(side);
        };
        commit("main", "1");
        self.branch("topic");
        commit("topic", "2");
    }

    /// Starts a branch here, and switches to it.
    pub fn branch(&self, name: &str) -> &Self {
        self.git(&["checkout", "--quiet", "-b", name]);
        self
    }

    pub fn switch(&self, name: &str) -> &Self {
        self.git(&["checkout", "--quiet", name]);
        self
    }

    /// A pytest suite named `python`. `settings` are further lines of its table.
    pub fn pytest_config(&self, arguments: &str, settings: &str) -> &Self {
        let run = format!("{} -m pytest {arguments}", crate::python().display());
        // The threshold is wide, since these benchmarks really sleep, on a machine that is running other tests.
        self.write(
            "photofinish.toml",
            format!(
                "threshold = \"40%\"\n[[suite]]\nname = \"python\"\nharness = \"pytest\"\nrun = {run:?}\n{settings}\n"
            ),
        )
    }

    /// A native suite named `scripted`, for tests whose outcome must not depend on a clock.
    pub fn scripted_config(&self, settings: &str) -> &Self {
        self.write("photofinish.toml", Self::scripted_suite("scripted", settings))
    }

    pub fn scripted_suite(name: &str, settings: &str) -> String {
        let run = format!("{} -IS worker.py", crate::python().display());
        format!("[[suite]]\nname = {name:?}\nharness = \"native\"\nrun = {run:?}\n{settings}\n")
    }

    /// What the scripted suite's benchmarks do: see `scripted_worker.py`.
    pub fn script(&self, benchmarks: Value) -> &Self {
        self.write("worker.py", include_str!("scripted_worker.py")).write("script.json", benchmarks.to_string())
    }
}

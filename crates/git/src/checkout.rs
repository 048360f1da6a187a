//! A work tree of one commit, for one side of a job.

use std::path::Path;

use photofinish_core::ids::Sha;

use crate::command::{self, Git};
use crate::{GitError, Mirror};

impl Mirror {
    /// Makes a full clone at `target`, with history and tags: many builds read their version there.
    pub fn checkout(&self, commit: &Sha, target: &Path) -> Result<(), GitError> {
        // Hard links would let a job write into the mirror.
        let args = ["--quiet", "--no-checkout", "--no-hardlinks", "--template=", "--origin=origin", "--", "."];
        self.git("clone").args(args).args([target]).run()?;
        let git = |action| Git::new(target, action, &self.cancel);
        if command::resolve(target, commit.as_str(), &self.cancel)?.is_none() {
            // The clone of a shallow mirror holds only what its refs reach.
            git("fetch").args(["--quiet", "--update-shallow", "origin", commit.as_str()]).run()?;
        }
        // Relative submodules and large files are looked for beside this address.
        git("remote").args(["set-url", "--", "origin", &self.url.to_string()]).run()?;
        git("checkout").args(["--quiet", "--detach", commit.as_str(), "--"]).run()?;
        if target.join(".gitmodules").is_file() {
            self.check_out_submodules(target)?;
        }
        Ok(())
    }

    fn check_out_submodules(&self, target: &Path) -> Result<(), GitError> {
        let mut settings = Vec::new();
        // A remote repository must not be able to name a directory of this machine.
        if self.url.is_local() || self.local_submodules.is_some() {
            settings.push("protocol.file.allow=always".to_owned());
        }
        if let Some(work_tree) = &self.local_submodules {
            let args = ["--null", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$"];
            let paths = Git::new(target, "config", &self.cancel).args(args).answer()?.unwrap_or_default();
            for (key, path) in paths.split('\0').filter_map(|entry| entry.split_once('\n')) {
                let local = work_tree.join(path);
                if let (Some(section), true) = (key.strip_suffix(".path"), local.join(".git").exists()) {
                    settings.push(format!("{section}.url={}", local.display()));
                }
            }
        }
        Git::with_settings(target, &settings, "submodule", &self.cancel)
            .args(["--quiet", "update", "--init", "--recursive"])
            .run()
    }
}

//! A work tree of one commit, for one side of a job.

use std::io::ErrorKind;
use std::path::Path;

use photofinish_core::model::Sha;

use crate::command::{self, Git};
use crate::{GitError, Mirror, TrackedFile, completeness};

/// The submodules that are fetched with our rights.
#[derive(Clone, Copy, PartialEq)]
enum Trust {
    All,
    FirstLevel,
    None,
}

impl Mirror {
    /// Makes a full clone at `target`, with history and tags: many builds read their version there.
    pub fn checkout(&self, commit: &Sha, target: &Path) -> Result<(), GitError> {
        self.check_out_with(commit, target, Trust::All)
    }

    /// Moves a checkout that has no submodules to change to `commit`. Only the files that differ are written.
    pub fn move_checkout(&self, commit: &Sha, target: &Path) -> Result<(), GitError> {
        Git::new(target, "fetch", &self.cancel)
            .args(["--quiet", "--no-tags", "--update-shallow", "--"])
            .args([self.path.as_os_str(), commit.as_str().as_ref()])
            .run()?;
        self.write_files(commit, target)
    }

    /// Makes a self-contained checkout. Our credentials and this machine's directories are used only for the
    /// submodules that `trusted` has too, since a pull request could name any repository as a submodule.
    pub fn checkout_for_sandbox(&self, commit: &Sha, target: &Path, trusted: &Sha) -> Result<(), GitError> {
        let (own, known) = (self.files_at(commit)?, self.files_at(trusted)?);
        let is_same =
            |is_wanted: fn(&&TrackedFile) -> bool| own.iter().filter(is_wanted).eq(known.iter().filter(is_wanted));
        let trust = match (is_same(|file| file.path == Path::new(".gitmodules")), is_same(|file| file.is_submodule())) {
            (true, true) => Trust::All,
            (true, false) => Trust::FirstLevel,
            (false, _) => Trust::None,
        };
        self.check_out_with(commit, target, trust)?;
        let borrowing = target.join(".git/objects/info/alternates");
        if borrowing.exists() {
            let repack = Git::new(target, "repack", &self.cancel).args(["-a", "-d", "--quiet", "--window=0"]);
            repack.run().map_err(|error| self.explain_lacking_history(commit, error))?;
            std::fs::remove_file(borrowing).map_err(command::io_error("make the checkout stand alone"))?;
        }
        Ok(())
    }

    fn check_out_with(&self, commit: &Sha, target: &Path, trust: Trust) -> Result<(), GitError> {
        self.fetch_missing_objects(commit)?;
        // Hard links would let a job write into the mirror.
        let args = ["--quiet", "--no-checkout", "--no-hardlinks", "--template=", "--origin=origin", "--", "."];
        self.git("clone").args(args).args([target]).run()?;
        let git = |action| Git::new(target, action, &self.cancel);
        if command::resolve(target, commit.as_str(), &self.cancel)?.is_none() {
            // The clone of a shallow mirror holds only what its refs reach.
            git("fetch").args(["--quiet", "--update-shallow", "origin", commit.as_str()]).run()?;
        }
        // git resolves relative submodule URLs and LFS files against this address.
        git("remote").args(["set-url", "--", "origin", &self.url.to_string()]).run()?;
        self.write_files(commit, target)?;
        let has_submodules = target.join(".gitmodules").symlink_metadata().is_ok_and(|file| file.is_file());
        if has_submodules && trust != Trust::None {
            self.check_out_submodules(target, trust == Trust::All)?;
        }
        if has_submodules && trust != Trust::All {
            self.check_out_public_submodules(target)?;
        }
        completeness::check_work_tree(target, commit, &self.cancel)
    }

    fn write_files(&self, commit: &Sha, target: &Path) -> Result<(), GitError> {
        let checkout = Git::new(target, "checkout", &self.cancel).args(["--quiet", "--detach", commit.as_str(), "--"]);
        let written = self.url.sign_in_to_lfs(checkout).run();
        // git-lfs logs its environment, and so the password, at an error. A commit can ask it to go on after one.
        match std::fs::remove_dir_all(target.join(".git/lfs/logs")) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(command::io_error("remove git-lfs's logs")(error)),
            _ => written,
        }
    }

    fn check_out_public_submodules(&self, target: &Path) -> Result<(), GitError> {
        let git = Git::new(target, "submodule", &self.cancel).args(["--quiet", "update", "--init", "--recursive"]);
        let git = git.env("HOME", "/dev/null").env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        git.env("GIT_ALLOW_PROTOCOL", "https:http:git").run().map_err(|error| match error {
            GitError::Failed { action, message } => GitError::Failed {
                action,
                message: format!("head changes its submodules, so only public ones are fetched\n{message}"),
            },
            error => error,
        })
    }

    fn check_out_submodules(&self, target: &Path, is_recursive: bool) -> Result<(), GitError> {
        let mut settings = Vec::new();
        // A remote repository must not be able to name a directory of this machine.
        if self.url.is_local() || self.work_tree.is_some() {
            settings.push("protocol.file.allow=always".to_owned());
        }
        let mut without_absent = Vec::new();
        if let Some(work_tree) = &self.work_tree {
            let args = ["--null", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$"];
            let paths = Git::new(target, "config", &self.cancel).args(args).answer()?.unwrap_or_default();
            for (key, path) in paths.split('\0').filter_map(|entry| entry.split_once('\n')) {
                let (local, Some(section)) = (work_tree.join(path), key.strip_suffix(".path")) else { continue };
                if local.join(".git").exists() {
                    settings.push(format!("{section}.url={}", local.display()));
                } else {
                    without_absent.push(format!("{section}.update=none"));
                }
            }
        }
        let update = |settings: &[String]| {
            Git::with_settings(target, settings, "submodule", &self.cancel)
                .args(["--quiet", "update", "--init"].into_iter().chain(is_recursive.then_some("--recursive")))
                .run()
        };
        match update(&settings) {
            // Submodules that the user does without must not keep them from comparing offline.
            Err(GitError::Failed { .. }) if !without_absent.is_empty() => update(&[settings, without_absent].concat()),
            updated => updated,
        }
    }
}

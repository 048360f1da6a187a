//! A bare copy of a repository. It is a cache: deleting it loses nothing.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use photofinish_core::ids::Sha;
use photofinish_launcher::Cancel;
use sha2::{Digest, Sha256};

use crate::clone_url::REMOTE;
use crate::command::{self, Git, io_error};
use crate::{CloneUrl, GitError};

pub struct Mirror {
    pub(crate) path: PathBuf,
    pub(crate) url: CloneUrl,
    pub(crate) cancel: Cancel,
    /// A work tree whose submodules are already on disk.
    pub(crate) local_submodules: Option<PathBuf>,
    _lock: Option<File>,
}

impl Mirror {
    /// Opens the mirror of `url` under `root`, and has it to itself until dropped.
    pub fn open(root: &Path, url: &CloneUrl, cancel: &Cancel) -> Result<Self, GitError> {
        let name = hex::encode(&Sha256::digest(url.to_string())[..12]);
        fs::create_dir_all(root).map_err(io_error(format!("create {}", root.display())))?;
        let lock = File::create(root.join(format!("{name}.lock"))).map_err(io_error("create the mirror's lock"))?;
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if cancel.is_raised() => return Err(GitError::Cancelled),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(50)),
                Err(TryLockError::Error(error)) => return Err(io_error("lock the mirror")(error)),
            }
        }
        let mut mirror = Self::at(root.join(format!("{name}.git")), url.clone(), cancel);
        mirror._lock = Some(lock);
        if mirror.git("rev-parse").env("GIT_DIR", ".").run().is_err() {
            mirror.start_afresh()?;
        }
        Ok(mirror)
    }

    /// Locks the mirror at `path`, if nobody is using it. The file's time is that of its last use.
    pub fn lock_if_idle(path: &Path) -> Option<File> {
        File::open(path.with_extension("lock")).ok().filter(|lock| lock.try_lock().is_ok())
    }

    pub(crate) fn at(path: PathBuf, url: CloneUrl, cancel: &Cancel) -> Self {
        Self { path, url, cancel: cancel.clone(), local_submodules: None, _lock: None }
    }

    /// Brings branches and tags up to date. Builds derive their version from the tags.
    pub fn update(&self) -> Result<(), GitError> {
        let fetch = || self.fetch(&["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]);
        match fetch() {
            // A fetch that was killed leaves locks or half an object behind.
            Err(GitError::Failed { message, .. }) if is_damage(&message) => self.start_afresh().and_then(|()| fetch()),
            result => result,
        }
    }

    /// Makes sure that `sha` is here. A fork's commits are only under `refs/pull`, and a head that
    /// was pushed over is under no ref at all.
    pub fn ensure(&self, sha: &Sha, pull_request: Option<i32>) -> Result<(), GitError> {
        let pull_ref = pull_request.map(|number| format!("+refs/pull/{number}/head:refs/pull/{number}/head"));
        let mut refspecs = pull_ref.into_iter().chain([sha.to_string()]);
        while self.resolve(sha.as_str())?.as_ref() != Some(sha) {
            let Some(refspec) = refspecs.next() else {
                return Err(GitError::MissingCommit { sha: sha.clone(), url: self.url.to_string() });
            };
            match self.fetch(&[&refspec]) {
                Ok(()) | Err(GitError::Failed { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// The repository that this mirrors, if it is a directory of this machine.
    pub fn local_source(&self) -> Option<&Path> {
        self.url.as_path()
    }

    pub(crate) fn resolve(&self, revision: &str) -> Result<Option<Sha>, GitError> {
        command::resolve(&self.path, revision, &self.cancel)
    }

    pub(crate) fn git<'a>(&'a self, action: &'a str) -> Git<'a> {
        Git::new(&self.path, action, &self.cancel)
    }

    fn fetch(&self, refspecs: &[&str]) -> Result<(), GitError> {
        let fetch = self.git("fetch").args(["--quiet", "--prune", "--no-tags", "--no-write-fetch-head", REMOTE]);
        self.url.run_with_remote(fetch.args(refspecs))
    }

    fn start_afresh(&self) -> Result<(), GitError> {
        if self.path.exists() {
            fs::remove_dir_all(&self.path).map_err(io_error(format!("remove {}", self.path.display())))?;
        }
        fs::create_dir(&self.path).map_err(io_error(format!("create {}", self.path.display())))?;
        self.git("init").args(["--quiet", "--bare", "--template="]).run()
    }
}

fn is_damage(message: &str) -> bool {
    [".lock", "corrupt", "bad object", "is empty", "did not send all necessary objects"]
        .iter()
        .any(|sign| message.contains(sign))
}

//! A bare copy of a repository. It is a cache: deleting it loses nothing.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use photofinish_core::model::Sha;
use photofinish_launcher::Cancel;
use sha2::{Digest, Sha256};

use crate::clone_url::REMOTE;
use crate::command::{self, Git, io_error};
use crate::{CloneUrl, GitError};

pub struct Mirror {
    pub(crate) path: PathBuf,
    pub(crate) url: CloneUrl,
    pub(crate) cancel: Cancel,
    /// The user's repository, whose objects it borrows and whose submodules are already on disk.
    pub(crate) work_tree: Option<PathBuf>,
    _lock: Option<File>,
}

impl Mirror {
    /// Opens the mirror of `url` under `root`, and locks it until dropped. `key` identifies the repository, so that
    /// one which takes over another's address cannot read the other's objects.
    pub fn open(root: &Path, key: &str, url: &CloneUrl, cancel: &Cancel) -> Result<Self, GitError> {
        fs::create_dir_all(root).map_err(io_error(format!("create {}", root.display())))?;
        let path = root.join(format!("{}-{}.git", digest(key), digest(&url.to_string())));
        let mirror = Self::at(path, url.clone(), cancel).lock()?;
        if mirror.git("rev-parse").env("GIT_DIR", ".").run().is_err() {
            mirror.start_afresh()?;
        }
        Ok(mirror)
    }

    /// Deletes the mirrors of `key`, and any mirror that is named by `url` alone.
    pub fn remove_all(root: &Path, key: &str, url: &CloneUrl, cancel: &Cancel) -> Result<(), GitError> {
        let starts = [digest(key), digest(&url.to_string())];
        for entry in fs::read_dir(root).into_iter().flatten().flatten() {
            let is_its = starts.iter().any(|start| entry.file_name().to_string_lossy().starts_with(start));
            if is_its && entry.path().is_dir() {
                let mirror = Self::at(entry.path(), url.clone(), cancel).lock()?;
                fs::remove_dir_all(&mirror.path).map_err(io_error(format!("remove {}", mirror.path.display())))?;
            }
        }
        Ok(())
    }

    /// A handle to the same mirror for later use. It must be [locked](Self::lock) first.
    pub fn unlocked(&self) -> Self {
        Self { work_tree: self.work_tree.clone(), ..Self::at(self.path.clone(), self.url.clone(), &self.cancel) }
    }

    /// Locks the mirror, waiting until nobody else is using it.
    pub fn lock(self) -> Result<Self, GitError> {
        let lock = File::create(self.path.with_extension("lock")).map_err(io_error("create the mirror's lock"))?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Self { _lock: Some(lock), ..self }),
                Err(TryLockError::WouldBlock) if self.cancel.is_raised() => return Err(GitError::Cancelled),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(50)),
                Err(TryLockError::Error(error)) => return Err(io_error("lock the mirror")(error)),
            }
        }
    }

    /// Locks the mirror at `path`, if nobody is using it. The lock file's time is that of the mirror's last use.
    pub fn lock_if_idle(path: &Path) -> Option<File> {
        File::open(path.with_extension("lock")).ok().filter(|lock| lock.try_lock().is_ok())
    }

    pub(crate) fn at(path: PathBuf, url: CloneUrl, cancel: &Cancel) -> Self {
        Self { path, url, cancel: cancel.clone(), work_tree: None, _lock: None }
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

    /// Fetches `sha` if it is missing. A fork's commits are only under `refs/pull`, and a head that
    /// was force-pushed over is under no ref at all.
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
        self.url.ask_remote(fetch.args(refspecs)).map(drop)
    }

    fn start_afresh(&self) -> Result<(), GitError> {
        if self.path.exists() {
            fs::remove_dir_all(&self.path).map_err(io_error(format!("remove {}", self.path.display())))?;
        }
        fs::create_dir(&self.path).map_err(io_error(format!("create {}", self.path.display())))?;
        self.git("init").args(["--quiet", "--bare", "--template="]).run()
    }
}

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..12])
}

fn is_damage(message: &str) -> bool {
    [".lock", "corrupt", "bad object", "is empty", "did not send all necessary objects"]
        .iter()
        .any(|sign| message.contains(sign))
}

//! The directories of one job. Both sides' paths are equally long, since length can change a timing.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use photofinish_core::ids::Sha;
use photofinish_core::measurement::Side;
use photofinish_git::Mirror;
use tempfile::TempDir;

use crate::{EngineError, io_error};

const PREFIX: &str = "photofinish-job-";

/// Removed when dropped.
pub struct Workspace {
    root: PathBuf,
    /// Apart from the rest, because a socket's path is limited to 107 bytes.
    sockets: TempDir,
    source: Option<PathBuf>,
    _directory: TempDir,
    _lock: File,
}

impl Workspace {
    /// Gives each side a checkout of its own, under `parent`.
    pub fn check_out(parent: &Path, mirror: &Mirror, base: &Sha, head: &Sha) -> Result<Self, EngineError> {
        let mut workspace =
            Self::create(parent).map_err(io_error(format!("make a directory in {}", parent.display())))?;
        workspace.source = mirror.local_source().and_then(|path| path.canonicalize().ok());
        mirror.checkout(base, &workspace.checkout(Side::Base))?;
        mirror.checkout(head, &workspace.checkout(Side::Head))?;
        Ok(workspace)
    }

    /// Gives each side an empty directory, for a workload that needs no files.
    pub fn empty(parent: &Path) -> Result<Self, EngineError> {
        let create = || {
            let workspace = Self::create(parent)?;
            Side::BOTH.into_iter().try_for_each(|side| fs::create_dir(workspace.checkout(side)))?;
            Ok(workspace)
        };
        create().map_err(io_error(format!("make a directory in {}", parent.display())))
    }

    fn create(parent: &Path) -> std::io::Result<Self> {
        fs::create_dir_all(parent)?;
        remove_abandoned(parent);
        let directory = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        let root = directory.path().canonicalize()?;
        let lock = File::open(&root)?;
        lock.lock()?;
        for side in Side::BOTH {
            fs::create_dir(root.join(format!("{side}-tmp")))?;
        }
        fs::create_dir(root.join("support"))?;
        let temporary = Some(std::env::temp_dir()).filter(|path| path.as_os_str().len() < 70);
        let sockets = tempfile::Builder::new().prefix("photofinish-").tempdir_in(temporary.unwrap_or("/tmp".into()))?;
        Ok(Self { root, sockets, source: None, _directory: directory, _lock: lock })
    }

    pub(crate) fn checkout(&self, side: Side) -> PathBuf {
        self.root.join(side.name())
    }

    pub(crate) fn socket(&self, side: Side) -> PathBuf {
        self.sockets.path().join(side.name())
    }

    /// For files that a harness needs on both sides.
    pub(crate) fn support(&self) -> PathBuf {
        self.root.join("support")
    }

    pub(crate) fn shell(&self, side: Side, script: &str) -> Command {
        let mut shell = photofinish_launcher::shell(script, &self.checkout(side));
        // Two pytest processes that share a temporary directory delete each other's files.
        shell.env("TMPDIR", self.root.join(format!("{side}-tmp"))).env("PHOTOFINISH_CHECKOUT", self.checkout(side));
        shell
    }

    /// Names the place, if code from `origin` is a copy of the project other than `side`'s own.
    pub(crate) fn foreign_copy(&self, side: Side, origin: &Path) -> Option<String> {
        if Side::BOTH.into_iter().any(|other| other != side && origin.starts_with(self.checkout(other))) {
            return Some("the other side's checkout".to_owned());
        }
        let source = self.source.as_ref().filter(|_| !origin.starts_with(&self.root))?;
        // What the repository does not track, such as a wheel that lies there, is not the project.
        self.checkout(side).join(origin.strip_prefix(source).ok()?).exists().then(|| source.display().to_string())
    }
}

/// A job that was killed leaves its directory, but not its lock.
fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        // A new directory is not locked yet.
        let is_old_directory = entry.metadata().is_ok_and(|metadata| {
            metadata.is_dir()
                && metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > Duration::from_secs(10)))
        });
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && is_old_directory
            && File::open(entry.path()).is_ok_and(|directory| directory.try_lock().is_ok())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

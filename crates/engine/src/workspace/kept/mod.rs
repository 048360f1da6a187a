//! Keeps the checkouts and set-ups of `photofinish compare` for its next run. They stay where they were made, since
//! a Python environment does not survive a move.

mod installed;
mod inventory;
pub(crate) mod side;

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use photofinish_core::model::{Sha, Side};
use photofinish_core::planning::SuitePlan;
use photofinish_git::Mirror;
use photofinish_sandbox::files;
use sha2::{Digest, Sha256};
use side::KeptSide;

use super::cache::RestoredCache;
use crate::error::io_error;
use crate::{EngineError, Workspace};

/// It holds one directory for each suite of each repository.
pub struct KeptCheckouts {
    pub directory: PathBuf,
    pub most_bytes: u64,
}

/// The right to use one suite's directory.
pub struct Reservation {
    root: PathBuf,
    lock: File,
}

impl KeptCheckouts {
    /// Fails with [`io::ErrorKind::WouldBlock`] while another process uses the suite's directory.
    pub fn reserve(&self, repository: &Path, suite: &str) -> io::Result<Reservation> {
        let key = Sha256::digest([repository.as_os_str().as_bytes(), suite.as_bytes()].join(&0));
        DirBuilder::new().recursive(true).mode(0o700).create(&self.directory)?;
        let _all = self.lock_all()?;
        let root = self.directory.canonicalize()?.join(hex::encode(&key[..8]));
        fs::create_dir_all(&root)?;
        Reservation::of(root)
    }

    /// Removes what has gone unused longest, until the rest fits. Returns the bytes kept, and the bytes removed.
    pub fn trim(&self) -> io::Result<(u64, u64)> {
        if !self.directory.exists() {
            return Ok((0, 0));
        }
        let _all = self.lock_all()?;
        let mut idle: Vec<Reservation> =
            files::entries(&self.directory).filter_map(|root| Reservation::of(root).ok()).collect();
        idle.sort_by_cached_key(|one| {
            std::cmp::Reverse(one.size_record().metadata().and_then(|file| file.modified()).ok())
        });
        let (mut kept, mut removed) = (0, 0);
        for one in idle {
            let bytes = one.bytes();
            if kept + bytes <= self.most_bytes && bytes > 0 {
                kept += bytes;
            } else {
                files::remove(&one.root)?;
                removed += bytes;
            }
        }
        Ok((kept, removed))
    }

    /// Keeps a directory from being removed between its creation and its lock.
    fn lock_all(&self) -> io::Result<File> {
        let lock = File::open(&self.directory)?;
        lock.lock().map(|()| lock)
    }
}

impl Reservation {
    fn of(root: PathBuf) -> io::Result<Self> {
        let lock = File::open(&root)?;
        lock.try_lock()?;
        Ok(Self { root, lock })
    }

    /// Gives each side its kept set-up where that still holds, and a new checkout elsewhere.
    pub fn check_out(
        &self,
        mirror: &Mirror,
        [base, head]: [&Sha; 2],
        plan: &SuitePlan,
        may_reuse_head: bool,
    ) -> Result<Workspace, EngineError> {
        let open = || Workspace::at(self.root.clone(), self.lock.try_clone()?, Some(Vec::new()));
        let mut workspace =
            open().map_err(io_error(format!("use {}", self.root.display())))?.of_mirror(mirror, [base, head]);
        let prepare = |side: Side, may_reuse: bool| {
            let (commit, commands) = if side == Side::Base { (base, &plan.base) } else { (head, &plan.head) };
            let commands = commands.as_ref().filter(|_| may_reuse).map(|commands| &commands.setup[..]);
            KeptSide::prepare(workspace.mounts(side), mirror, commit, commands)
        };
        let mut sides = [prepare(Side::Base, true)?, prepare(Side::Head, may_reuse_head)?];
        let are_both_reused = sides.iter().all(|side| side.is_reused);
        let mut restored = Vec::new();
        for (side, kept) in Side::BOTH.into_iter().zip(&mut sides) {
            if !are_both_reused && kept.has_unversioned_packages() {
                *kept = prepare(side, false)?;
            }
            restored.extend((kept.is_reused || kept.has_old_builds).then_some(side));
        }
        // Head's is saved only after both sides have been listed and checked against each other.
        sides[0].save();
        Side::BOTH.into_iter().zip(sides).for_each(|(side, kept)| workspace.keep(side, kept));
        let mut restored = RestoredCache::new(restored, mirror, base, head)?;
        restored.is_checked = are_both_reused;
        plan.base.iter().zip(&plan.head).for_each(|(base, head)| restored.explain_by(base, head));
        workspace.restored_cache = restored;
        Ok(workspace)
    }

    /// Removes all that is kept for the suite.
    pub fn clear(&self) -> Result<(), EngineError> {
        files::entries(&self.root).try_for_each(|path| files::remove(&path)).map_err(io_error("clear the cache"))
    }

    /// A job removes this record, so the size is measured once after each job. Its time is when that job ended.
    fn size_record(&self) -> PathBuf {
        self.root.join("bytes")
    }

    /// Measures the size unless it is on record. Call it when a job has ended.
    pub fn bytes(&self) -> u64 {
        fs::read_to_string(self.size_record()).ok().and_then(|text| text.parse().ok()).unwrap_or_else(|| {
            let bytes = if files::entries(&self.root).next().is_some() { files::size(&[&self.root]) } else { 0 };
            let _ = fs::write(self.size_record(), bytes.to_string());
            bytes
        })
    }
}

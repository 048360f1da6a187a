//! The directories of one job. Both sides' paths are equally long, since length can change a timing.

use std::collections::HashSet;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use photofinish_core::model::{Measurement, Run, Sha, Side};
use photofinish_git::Mirror;
use photofinish_sandbox::{Limit, Mounts, Sandbox, files};
use tempfile::TempDir;

use super::cache::RestoredCache;
use super::kept::side::{KeptSide, worth_keeping};
use super::limits::LimitGuard;
use crate::EngineError;
use crate::error::io_error;

const PREFIX: &str = "photofinish-job-";

/// A job's directories. They are removed when this is dropped, but for what is kept for the next job.
pub struct Workspace {
    root: PathBuf,
    /// The sockets have a directory of their own, because a socket's path is limited to 107 bytes.
    sockets: TempDir,
    source: Option<PathBuf>,
    /// The repository, with the commits that base and head were checked out at.
    history: Option<(Mirror, [Sha; 2])>,
    /// How long the benchmarks were measured in lockstep. The time for their profiles follows from it.
    pub(crate) measuring_time: OnceLock<Duration>,
    has_other_base: AtomicBool,
    pub(crate) created_at: SystemTime,
    /// Outside code that seems to be the project, by side. A suite is refused if both sides use the same file.
    pub(crate) outside_code: Mutex<HashSet<(&'static str, PathBuf)>>,
    pub(crate) sandbox: Option<Arc<Sandbox>>,
    pub(crate) limit_guard: LimitGuard,
    pub(crate) restored_cache: RestoredCache,
    /// `None` if the directories are temporary.
    kept: Option<Vec<(Side, KeptSide)>>,
    _lock: File,
}

impl Workspace {
    /// Gives each side a checkout of its own, under `parent`.
    pub fn check_out(parent: &Path, mirror: &Mirror, base: &Sha, head: &Sha) -> Result<Self, EngineError> {
        let workspace = Self::for_mirror(parent, mirror, [base, head])?;
        workspace.fill(Side::Base, mirror, base, base)?;
        workspace.fill(Side::Head, mirror, head, head)?;
        Ok(workspace)
    }

    /// Like [`Self::check_out`], for commands that run in `sandbox`. Only a merged head may be trusted.
    pub fn check_out_confined(
        parent: &Path,
        mirror: &Mirror,
        [base, head]: [&Sha; 2],
        trusts_head: bool,
        sandbox: &Arc<Sandbox>,
    ) -> Result<Self, EngineError> {
        let mut workspace = Self::for_mirror(parent, mirror, [base, head])?;
        workspace.sandbox = Some(Arc::clone(sandbox));
        workspace.fill(Side::Base, mirror, base, base)?;
        workspace.fill(Side::Head, mirror, head, if trusts_head { head } else { base })?;
        Ok(workspace)
    }

    fn for_mirror(parent: &Path, mirror: &Mirror, commits: [&Sha; 2]) -> Result<Self, EngineError> {
        let workspace = Self::create(parent).map_err(io_error(format!("make a directory in {}", parent.display())))?;
        Ok(workspace.of_mirror(mirror, commits))
    }

    pub(super) fn of_mirror(mut self, mirror: &Mirror, commits: [&Sha; 2]) -> Self {
        self.source = mirror.local_source().and_then(|path| path.canonicalize().ok());
        self.history = Some((mirror.unlocked(), commits.map(Sha::clone)));
        self
    }

    pub(super) fn keep(&mut self, side: Side, kept: KeptSide) {
        self.kept.get_or_insert_default().push((side, kept));
    }

    pub(crate) fn is_kept(&self) -> bool {
        self.kept.is_some()
    }

    /// The side's records, if it is kept for the next job. An ancestor in base's place is not.
    pub(crate) fn kept(&self, side: Side) -> Option<&KeptSide> {
        let (_, kept) = self.kept.iter().flatten().find(|(own, _)| *own == side)?;
        Some(kept).filter(|_| side == Side::Head || !self.has_other_base())
    }

    /// Whether the side has anything that an earlier job made.
    pub fn has_restored(&self, side: Side) -> bool {
        self.restored_cache.includes(side)
    }

    pub(crate) fn reuses_set_up(&self, side: Side) -> bool {
        self.kept(side).is_some_and(|kept| kept.is_reused)
    }

    /// Call it between listing and measuring. It fails if the cache may be why a side is broken, or why they differ.
    pub(crate) fn check_listing(&self, base: Option<&Run>, head: &Run) -> Result<(), EngineError> {
        self.restored_cache.check(base, head)?;
        self.kept(Side::Head).filter(|_| head.problem.is_none()).into_iter().for_each(KeptSide::save);
        Ok(())
    }

    /// In a sandbox, only the submodules of `trusted` are fetched with our rights.
    fn fill(&self, side: Side, mirror: &Mirror, commit: &Sha, trusted: &Sha) -> Result<(), EngineError> {
        let Some(sandbox) = &self.sandbox else { return Ok(mirror.checkout(commit, &self.checkout(side))?) };
        let limits = &sandbox.settings.limits;
        if mirror.files_at(commit)?.iter().map(|file| file.bytes).sum::<u64>() > limits.disk.0 {
            return Err(EngineError::Unmeasurable(format!("{side}'s files pass {}", limits.describe(Limit::Disk))));
        }
        mirror.checkout_for_sandbox(commit, &self.checkout(side), trusted)?;
        let mounts = self.mounts(side);
        ([&mounts.home, &mounts.downloads].into_iter().try_for_each(fs::create_dir))
            .and_then(|()| sandbox.prepare(&mounts))
            .map_err(io_error("prepare the sandbox"))
    }

    /// The mirror, locked, and the commit that base was first checked out at.
    pub(crate) fn history(&self) -> Result<Option<(Mirror, &Sha)>, EngineError> {
        self.history.as_ref().map(|(mirror, [base, _])| Ok((mirror.unlocked().lock()?, base))).transpose()
    }

    /// The paths of the files that either commit has.
    pub(crate) fn tracked_files(&self) -> Result<Vec<PathBuf>, EngineError> {
        let Some((mirror, [base, head])) = &self.history else { return Ok(Vec::new()) };
        Ok(mirror.files_at(base)?.into_iter().chain(mirror.files_at(head)?).map(|file| file.path).collect())
    }

    /// Puts another commit in base's place, with nothing left of what ran there.
    pub(crate) fn replace_base(&self, commit: &Sha) -> Result<(), EngineError> {
        let Some((mirror, _)) = self.history()? else { return Ok(()) };
        self.kept(Side::Base).map_or(Ok(()), KeptSide::forget)?;
        self.has_other_base.store(true, Ordering::Relaxed);
        let mounts = self.mounts(Side::Base);
        (mounts.writable().into_iter().try_for_each(|(path, _)| files::remove(path)))
            .and_then(|()| [&mounts.temporary, &mounts.results].into_iter().try_for_each(fs::create_dir))
            .map_err(io_error("clear base's directories"))?;
        self.fill(Side::Base, &mirror, commit, commit)
    }

    /// The failed benchmarks for which the restored cache may be to blame, each with its side.
    pub fn suspect_failures(&self, measurement: &Measurement) -> Vec<(Side, String)> {
        self.restored_cache.suspect_failures(measurement)
    }

    pub(crate) fn has_other_base(&self) -> bool {
        self.has_other_base.load(Ordering::Relaxed)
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

    fn create(parent: &Path) -> io::Result<Self> {
        fs::create_dir_all(parent)?;
        remove_abandoned(parent);
        let root = private_directory(PREFIX, parent)?.keep().canonicalize()?;
        let lock = File::open(&root)?;
        lock.lock()?;
        Self::at(root, lock, None)
    }

    pub(super) fn at(root: PathBuf, lock: File, kept: Option<Vec<(Side, KeptSide)>>) -> io::Result<Self> {
        let temporary = Some(std::env::temp_dir()).filter(|path| path.as_os_str().len() < 64);
        let sockets = private_directory("photofinish-", &temporary.unwrap_or("/tmp".into()))?;
        let workspace = Self {
            // It is compared with files' times, so it must come from their clock.
            created_at: sockets.path().metadata()?.modified()?,
            outside_code: Mutex::default(),
            root,
            sockets,
            source: None,
            history: None,
            measuring_time: OnceLock::new(),
            has_other_base: AtomicBool::new(false),
            sandbox: None,
            limit_guard: LimitGuard::default(),
            restored_cache: RestoredCache::default(),
            kept,
            _lock: lock,
        };
        workspace.remove_what_is_not_kept()?;
        fs::create_dir(workspace.support())?;
        for side in Side::BOTH {
            let Mounts { temporary, results, sockets, .. } = workspace.mounts(side);
            [temporary, results, sockets].into_iter().try_for_each(fs::create_dir_all)?;
        }
        Ok(workspace)
    }

    fn remove_what_is_not_kept(&self) -> io::Result<()> {
        let kept: Vec<PathBuf> = Side::BOTH.into_iter().flat_map(|side| worth_keeping(&self.mounts(side))).collect();
        files::entries(&self.root).filter(|path| !kept.contains(path)).try_for_each(|path| files::remove(&path))
    }

    pub(crate) fn mounts(&self, side: Side) -> Mounts {
        Mounts {
            checkout: self.checkout(side),
            temporary: self.private(&format!("{side}-tmp")),
            home: self.private(&format!("{side}-home")),
            downloads: self.private(&format!("{side}-downloads")),
            results: self.private(&format!("{side}-results")),
            support: self.support(),
            sockets: self.sockets.path().join(side.name()),
        }
    }

    pub fn checkout(&self, side: Side) -> PathBuf {
        self.root.join(side.name())
    }

    /// The directory for files that a harness needs on both sides.
    pub(crate) fn support(&self) -> PathBuf {
        self.root.join("support")
    }

    /// A path that is removed with the workspace, and that no sandbox sees unless it is mounted.
    pub(crate) fn private(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Translates a host path into the path that `side`'s commands see.
    pub(crate) fn path_in_sandbox(&self, side: Side, path: &Path) -> PathBuf {
        if self.sandbox.is_some() { self.mounts(side).path_in_sandbox(path) } else { path.to_owned() }
    }

    /// Translates a path that `side` reports into a host path. `None` if it is outside the checkout.
    pub(crate) fn in_checkout(&self, side: Side, named: &Path) -> Option<PathBuf> {
        let checkout = self.checkout(side);
        Some(checkout.join(named.strip_prefix(self.path_in_sandbox(side, &checkout)).ok()?))
    }

    /// Makes the job's user the owner of a tree that we have made for it.
    pub(crate) fn chown_to_job(&self, tree: &Path) -> io::Result<()> {
        self.sandbox.as_ref().map_or(Ok(()), |sandbox| sandbox.chown_to_job(tree))
    }

    /// Whether a path, as `side`'s commands know it, is in a directory that is that side's alone.
    pub(crate) fn is_own(&self, side: Side, path: &Path) -> bool {
        self.mounts(side).writable().iter().any(|(own, _)| path.starts_with(self.path_in_sandbox(side, own)))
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

impl Drop for Workspace {
    fn drop(&mut self) {
        let _ = if self.is_kept() { self.remove_what_is_not_kept() } else { files::remove(&self.root) };
    }
}

fn private_directory(prefix: &str, parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

/// Removes the directories of killed jobs, which are known by no longer being locked.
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
            let _ = files::remove(&entry.path());
        }
    }
}

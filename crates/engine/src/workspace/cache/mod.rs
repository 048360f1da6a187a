//! Caches each side's downloads and builds for the next job. It needs the sandbox, since only there does
//! every job have the same paths and no access to another job's files.

pub(super) mod cargo;
pub(super) mod entry;
mod restored;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use entry::{Entry, Sources};
use photofinish_core::api::Lease;
use photofinish_core::model::Side;
use photofinish_git::Mirror;
use photofinish_sandbox::files;
pub(crate) use restored::RestoredCache;
use sha2::{Digest, Sha256};

use crate::machine::cpu;
use crate::{EngineError, Observer, Workspace};

const DEFAULT_BRANCH: &str = "the default branch";

/// A cache directory, which several runners can share.
#[derive(Clone)]
pub struct Cache {
    pub directory: PathBuf,
    pub most_bytes: u64,
}

/// What [`Cache::save`] needs to know of each side.
#[derive(Default)]
pub struct PendingEntries(Vec<(Side, PathBuf, Sources)>);

impl Cache {
    pub fn mirrors(&self) -> PathBuf {
        self.directory.join("mirrors")
    }

    /// Fills new checkouts with what is kept for them, or with nothing if they are to be `fresh`.
    /// A job stores only under its own pull request, base included: head's files can run there too.
    pub fn restore(
        &self,
        lease: &Lease,
        mirror: &Mirror,
        workspace: &mut Workspace,
        fresh: bool,
        observer: &dyn Observer,
    ) -> Result<PendingEntries, EngineError> {
        let Some(sandbox) = workspace.sandbox.clone() else { return Ok(PendingEntries::default()) };
        let owner = match lease.pull_request {
            Some(number) => Some(format!("pull request {number}")),
            None => lease.is_default_branch.then(|| DEFAULT_BRANCH.to_owned()),
        };
        let machine = format!("{} {} {}", cpu::testbed(None), cpu::system(None), sandbox.stamp());
        let (mut pending, mut restored) = (PendingEntries::default(), Vec::new());
        let sides = [(Side::Base, &lease.base, &lease.suite.base), (Side::Head, &lease.head, &lease.suite.head)];
        for (side, commit, commands) in sides {
            let Some(commands) = commands else { continue };
            let place = |owner: &str, side: Side| {
                let key = (lease.cache_key(), owner, &lease.suite.name, side.name(), commands, &machine);
                let key = Sha256::digest(serde_json::to_string(&key).unwrap_or_default());
                self.builds().join(hex::encode(&key[..16]))
            };
            let (own, shared) = (owner.as_ref().map(|owner| place(owner, side)), place(DEFAULT_BRANCH, Side::Head));
            let mut sources = Sources::new(mirror.files_at(commit)?);
            let taken = workspace.private(&format!("{side}-taken"));
            let from = if fresh { None } else { self.fetch(own.as_deref(), &shared, &taken) };
            if let Some((entry, is_own)) = from {
                entry.unpack(&sandbox, &workspace.mounts(side), &sources).map_err(|error| {
                    EngineError::SuspectCache(format!("what was kept for {side} cannot be used: {error}"))
                })?;
                let from = owner.as_deref().filter(|_| is_own).unwrap_or(DEFAULT_BRANCH);
                observer.log(&format!("Giving {side} the downloads and builds that were kept for {from}\n"));
                restored.push(side);
            }
            sources.note_times(&workspace.checkout(side));
            pending.0.extend(own.map(|own| (side, own, sources)));
        }
        workspace.restored_cache = RestoredCache::new(restored, mirror, &lease.base, &lease.head)?;
        Ok(pending)
    }

    /// Saves the job's downloads and builds. Its processes must all have ended. A failure is only logged.
    pub fn save(&self, pending: PendingEntries, workspace: &Workspace, observer: &dyn Observer) {
        let is_kept = |side: Side| {
            workspace.limit_guard.exceeded().is_none() && (side == Side::Head || !workspace.has_other_base())
        };
        for (side, place, sources) in pending.0.into_iter().filter(|(side, ..)| is_kept(*side)) {
            let keep = || {
                let packed = workspace.private(&format!("{side}-packed"));
                let bytes = Entry::pack(&packed, &workspace.mounts(side), sources)?;
                let _lock = self.lock()?;
                files::remove(&place)?;
                // An entry larger than the cache would evict all the others, and then itself.
                if bytes > self.most_bytes {
                    return Err(io::Error::other("it is larger than the cache"));
                }
                fs::rename(packed, &place)
            };
            if let Err(error) = keep() {
                observer.log(&format!("Nothing of {side}'s is kept for the next job: {error}\n"));
            }
        }
    }

    /// Removes the builds and mirrors that have gone unused longest, until the rest fit.
    pub fn trim(&self) -> io::Result<()> {
        let _lock = self.lock()?;
        let used_at = |file: io::Result<fs::Metadata>| file.and_then(|file| file.modified()).ok();
        let builds = files::entries(&self.builds()).map(|path| {
            let bytes = Entry::open(&path).map_or_else(|| files::size(&[&path]), |entry| entry.bytes());
            (used_at(path.metadata()), bytes, path, None)
        });
        let mirrors = files::entries(&self.mirrors()).filter(|path| path.is_dir()).filter_map(|path| {
            let lock = Mirror::lock_if_idle(&path)?;
            Some((used_at(lock.metadata()), files::size(&[&path]), path, Some(lock)))
        });
        let mut all: Vec<_> = builds.chain(mirrors).collect();
        all.sort_by_key(|(used_at, ..)| std::cmp::Reverse(*used_at));
        let mut total = 0;
        for (_, bytes, path, _lock) in all {
            total += bytes;
            if total > self.most_bytes {
                files::remove(&path)?;
            }
        }
        Ok(())
    }

    /// Moves the job's own entry to `target`, so that no other job has it meanwhile; else copies the shared one.
    fn fetch(&self, own: Option<&Path>, shared: &Path, target: &Path) -> Option<(Entry, bool)> {
        let _lock = self.lock().ok()?;
        let is_own = own.is_some_and(|own| fs::rename(own, target).is_ok());
        if !is_own {
            File::open(shared).and_then(|directory| directory.set_modified(SystemTime::now())).ok()?;
            files::copy(shared, target).ok()?;
        }
        Some((Entry::open(target)?, is_own))
    }

    fn builds(&self) -> PathBuf {
        self.directory.join("builds")
    }

    fn lock(&self) -> io::Result<File> {
        fs::create_dir_all(self.builds())?;
        let lock = File::create(self.directory.join("builds.lock"))?;
        lock.lock().map(|()| lock)
    }
}

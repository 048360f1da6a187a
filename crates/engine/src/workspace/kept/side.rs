//! One side's kept checkout, and the records that say whether its set-up still holds.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use photofinish_core::config::ShellCommand;
use photofinish_core::model::Sha;
use photofinish_git::Mirror;
use photofinish_sandbox::{Mounts, files};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::installed;
use super::inventory::Inventory;
use crate::EngineError;
use crate::error::io_error;
use crate::machine::cpu;
use crate::machine::opened::OpenWatch;
use crate::workspace::cache::cargo;
use crate::workspace::cache::entry::{Entry, Sources};

/// Raise it when the compilers' wrappers add other flags. A kept base would be built differently from a new head.
const BUILD_FLAGS_VERSION: u32 = 1;

/// A set-up that has succeeded.
#[derive(Serialize, Deserialize)]
struct SetUp {
    commit: Sha,
    commands: Vec<ShellCommand>,
    toolchains: String,
    inventory: Inventory,
    /// The Python files that it never opened, so that editing them cannot change its result.
    unopened: BTreeSet<String>,
    /// The files that it merely copied, each with its copies.
    copies: BTreeMap<String, Vec<PathBuf>>,
}

pub(crate) struct KeptSide {
    mounts: Mounts,
    commit: Sha,
    sources: Sources,
    /// It is in memory from when it is known to hold until it is [saved](Self::save).
    set_up: Mutex<Option<SetUp>>,
    /// The set-up of an earlier job holds, so none is to run.
    pub is_reused: bool,
    /// The checkout is new, and has cargo's builds from an earlier job.
    pub has_old_builds: bool,
}

/// Watches which Python files a set-up opens.
pub(crate) struct SetUpWatch(Option<OpenWatch<usize>>);

impl KeptSide {
    /// Brings the side's directories to `commit`: as an earlier set-up left them if that still holds, or else afresh.
    /// With no `commands`, nothing that an earlier set-up made is reused.
    pub fn prepare(
        mounts: Mounts,
        mirror: &Mirror,
        commit: &Sha,
        commands: Option<&[ShellCommand]>,
    ) -> Result<Self, EngineError> {
        let sources = Sources::new(mirror.files_at(commit)?);
        let [set_up, old] = record_paths(&mounts);
        let (earlier, old_sources): (Option<SetUp>, Option<Sources>) = (read(&set_up), read(&old));
        // The records go first, so that a job which is killed leaves none that has become untrue.
        [&set_up, &old].into_iter().try_for_each(|path| files::remove(path)).map_err(io_error("update the cache"))?;
        let mut side = Self {
            mounts,
            commit: commit.clone(),
            sources,
            set_up: Mutex::default(),
            is_reused: false,
            has_old_builds: false,
        };
        let earlier =
            earlier.filter(|earlier| Some(&earlier.commands[..]) == commands && earlier.toolchains == machine_stamp());
        match earlier.zip(old_sources.clone()).and_then(|(earlier, old)| side.reuse(mirror, earlier, old)) {
            Some(set_up) => (side.set_up, side.is_reused) = (Mutex::new(Some(set_up)), true),
            None => side.check_out(mirror, old_sources)?,
        }
        write(&old, &side.sources).map_err(io_error("update the cache"))?;
        Ok(side)
    }

    fn reuse(&mut self, mirror: &Mirror, mut earlier: SetUp, mut sources: Sources) -> Option<SetUp> {
        let (checkout, edited) = (&self.mounts.checkout, sources.edited_in(&self.sources)?);
        let is_harmless = |path: &String| {
            earlier.copies.contains_key(path) && path.ends_with(".py")
                || earlier.unopened.contains(path) && !earlier.inventory.may_hold_a_copy_of(&checkout.join(path))
        };
        if !edited.iter().all(is_harmless) || !earlier.inventory.restore(&self.mounts).ok()? {
            return None;
        }
        if earlier.commit != self.commit {
            mirror.move_checkout(&self.commit, checkout).ok()?;
        }
        for path in &edited {
            let (source, copies) = (checkout.join(path), earlier.copies.get(path).map_or(&[][..], Vec::as_slice));
            // A copy may be a hard link into an installer's cache, so it is replaced and not written to.
            copies
                .iter()
                .try_for_each(|copy| fs::remove_file(copy).and_then(|()| fs::copy(&source, copy)).map(drop))
                .ok()?;
            for file in copies.iter().chain([&source]) {
                earlier.inventory.note_edit(file).and_then(|()| remove_bytecode(file)).ok()?;
            }
        }
        sources.follow_edits(&self.sources, &edited, checkout);
        self.sources = sources;
        Some(SetUp { commit: self.commit.clone(), ..earlier })
    }

    /// Makes a new checkout, which gets nothing from the old one but cargo's builds.
    fn check_out(&mut self, mirror: &Mirror, old: Option<Sources>) -> Result<(), EngineError> {
        let Mounts { checkout, temporary, .. } = &self.mounts;
        let builds = checkout.with_extension("builds");
        let old = old.filter(|_| !cargo::target_directories(checkout).is_empty());
        let entry = old.and_then(|old| Entry::pack(&builds, &self.mounts, old).ok()).and_then(|_| Entry::open(&builds));
        (files::remove(checkout).and_then(|()| files::remove(temporary)).and_then(|()| fs::create_dir(temporary)))
            .map_err(io_error("clear a kept checkout"))?;
        mirror.checkout(&self.commit, checkout)?;
        self.has_old_builds = entry.is_some();
        entry
            .map_or(Ok(()), |entry| entry.unpack_builds(&self.mounts, &self.sources))
            .map_err(io_error("keep cargo's builds"))?;
        self.sources.note_times(checkout);
        Ok(())
    }

    pub fn watch_set_up(&self) -> SetUpWatch {
        let watch = || {
            // git reads every file that is as new as its index, and many builds ask git for their version.
            File::open(self.mounts.checkout.join(".git/index"))?
                .set_modified(SystemTime::now() + Duration::from_secs(1))?;
            let mut watch = OpenWatch::new()?;
            self.python_files()
                .enumerate()
                .try_for_each(|(number, path)| watch.add(&self.mounts.checkout.join(path), number))?;
            io::Result::Ok(watch)
        };
        SetUpWatch(watch().ok())
    }

    /// Call it when the set-up has succeeded, before anything else runs.
    pub fn note_set_up(&self, commands: &[ShellCommand], watch: SetUpWatch) {
        // cargo does not open the sources of a build that it has kept.
        let opened: Option<BTreeSet<usize>> =
            watch.0.filter(|_| !self.has_old_builds).and_then(|watch| watch.take().ok()).map(BTreeSet::from_iter);
        let unopened = self
            .python_files()
            .enumerate()
            .filter(|(number, _)| opened.as_ref().is_some_and(|opened| !opened.contains(number)));
        *self.set_up.lock().unwrap_or_else(PoisonError::into_inner) =
            Inventory::take(&self.mounts).ok().map(|inventory| SetUp {
                commit: self.commit.clone(),
                commands: commands.to_vec(),
                toolchains: machine_stamp(),
                copies: installed::copies(commands, &self.mounts.checkout, self.sources.paths(), &inventory)
                    .unwrap_or_default(),
                inventory,
                unopened: unopened.map(|(_, path)| path.to_owned()).collect(),
            });
    }

    /// Lets later jobs reuse the set-up. If that fails, they only set up again.
    pub fn save(&self) {
        let [path, _] = record_paths(&self.mounts);
        if let Some(set_up) = self.set_up.lock().unwrap_or_else(PoisonError::into_inner).take() {
            let _ = write(&path, &set_up);
        }
    }

    /// Keeps later jobs from using anything of this side's.
    pub fn forget(&self) -> Result<(), EngineError> {
        self.set_up.lock().unwrap_or_else(PoisonError::into_inner).take();
        record_paths(&self.mounts).iter().try_for_each(|path| files::remove(path)).map_err(io_error("update the cache"))
    }

    /// Whether its set-up installed code that can change with no change of version, such as another project's work tree.
    pub fn has_unversioned_packages(&self) -> bool {
        let set_up = self.set_up.lock().unwrap_or_else(PoisonError::into_inner);
        set_up.as_ref().is_some_and(|set_up| installed::has_outside_sources(&self.mounts.checkout, &set_up.inventory))
    }

    fn python_files(&self) -> impl Iterator<Item = &str> {
        self.sources.paths().filter(|path| path.ends_with(".py"))
    }
}

/// The side's paths, if they hold a set-up or builds that a later job can use.
pub(crate) fn worth_keeping(mounts: &Mounts) -> Vec<PathBuf> {
    let [set_up, sources] = record_paths(mounts);
    let is_useful = sources.exists() && (set_up.exists() || !cargo::target_directories(&mounts.checkout).is_empty());
    if is_useful { vec![mounts.checkout.clone(), mounts.temporary.clone(), set_up, sources] } else { Vec::new() }
}

fn record_paths(mounts: &Mounts) -> [PathBuf; 2] {
    ["set-up.json", "sources.json"].map(|ending| mounts.checkout.with_extension(ending))
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn write(path: &Path, record: &impl Serialize) -> io::Result<()> {
    fs::write(path, serde_json::to_vec(record)?)
}

/// Python would keep using it after an edit of the same size within the same second.
fn remove_bytecode(source: &Path) -> io::Result<()> {
    installed::bytecode_of(source).try_for_each(|path| files::remove(&path))
}

/// A set-up may build for its own processor, and a CI service's cache moves between machines.
fn machine_stamp() -> String {
    format!("{} {} {BUILD_FLAGS_VERSION}", cpu::testbed(None), photofinish_sandbox::toolchain_stamp())
}

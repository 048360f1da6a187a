//! A cache entry: one side's downloads, cargo's builds, and a record of the sources that those were built from.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use photofinish_git::TrackedFile;
use photofinish_sandbox::{Mounts, Sandbox, files};
use serde::{Deserialize, Serialize};

use super::cargo;

const RECORD: &str = "record.json";
const DOWNLOADS: &str = "downloads";
const GO_BUILDS: &str = "cache/go-build";
const C_ENDINGS: [&str; 12] = ["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inc", "s", "S", "a"];

pub(crate) struct Entry {
    directory: PathBuf,
    record: Record,
}

#[derive(Serialize, Deserialize)]
struct Record {
    bytes: u64,
    packed_at: SystemTime,
    /// The places of cargo's target directories in the checkout. In the entry, each is named by its index.
    targets: Vec<PathBuf>,
    sources: Sources,
}

/// A commit's files, by their paths.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Sources(BTreeMap<String, Source>);

#[derive(Clone, Serialize, Deserialize)]
struct Source {
    version: String,
    /// False for a file that affects the content of other paths, such as a link or `.gitattributes`.
    is_plain_file: bool,
    /// The file's modification time during the build. `None` if the job changed the file.
    time: Option<SystemTime>,
}

impl Entry {
    pub fn open(directory: &Path) -> Option<Self> {
        let record: Record = serde_json::from_slice(&fs::read(directory.join(RECORD)).ok()?).ok()?;
        // After the clock has been set back, every build would look newer than its sources.
        (record.packed_at <= SystemTime::now()).then(|| Self { directory: directory.to_owned(), record })
    }

    pub fn bytes(&self) -> u64 {
        self.record.bytes
    }

    /// Moves a side's downloads and builds into a new entry at `directory`. Returns the entry's size.
    pub fn pack(directory: &Path, mounts: &Mounts, mut sources: Sources) -> io::Result<u64> {
        DirBuilder::new().mode(0o700).create(directory)?;
        if mounts.downloads.exists() {
            fs::rename(&mounts.downloads, directory.join(DOWNLOADS))?;
        }
        let targets = cargo::target_directories(&mounts.checkout);
        for (index, target) in targets.iter().enumerate() {
            let kept = directory.join(index.to_string());
            fs::rename(mounts.checkout.join(target), &kept)?;
            cargo::keep_only_what_cargo_checks(&kept)?;
        }
        for (path, source) in &mut sources.0 {
            source.time = source.time.filter(|time| Some(*time) == time_of(&mounts.checkout, path));
        }
        let record = Record { bytes: files::size(&[directory]), packed_at: SystemTime::now(), targets, sources };
        fs::write(directory.join(RECORD), serde_json::to_vec(&record)?)?;
        Ok(record.bytes)
    }

    /// Moves the entry into a side's directories, in which nothing may have run yet.
    pub fn unpack(self, sandbox: &Sandbox, mounts: &Mounts, sources: &Sources) -> io::Result<()> {
        files::remove(&mounts.downloads)?;
        fs::rename(self.directory.join(DOWNLOADS), &mounts.downloads)?;
        sandbox.prepare_downloads(mounts)?;
        let old = &self.record.sources;
        // Go does not see a change in what cgo includes from outside a package's directory.
        let is_c = |path: &str, _: &Source| path.rsplit_once('.').is_some_and(|(_, end)| C_ENDINGS.contains(&end));
        if !sources.agree_on(old, |path, source| is_c(path, source) || !source.is_plain_file) {
            files::remove_links(&mounts.downloads, Path::new(GO_BUILDS))?;
            files::remove(&mounts.downloads.join(GO_BUILDS))?;
            sandbox.prepare_downloads(mounts)?;
        }
        self.unpack_builds(mounts, sources)
    }

    /// Moves cargo's builds alone into a new checkout.
    pub fn unpack_builds(self, mounts: &Mounts, sources: &Sources) -> io::Result<()> {
        let Record { targets, sources: old, packed_at, .. } = &self.record;
        // Leave out builds stored after this checkout was made, since cargo would take them for up to date.
        if time_of(&mounts.checkout, ".git/config").is_none_or(|checked_out| checked_out < *packed_at) {
            return Ok(());
        }
        // Set the times before the builds are moved in, since those may hold links.
        if !targets.is_empty() {
            sources.take_times_of_unchanged(old, &mounts.checkout)?;
        }
        for (index, target) in targets.iter().enumerate() {
            let (kept, place) = (self.directory.join(index.to_string()), mounts.checkout.join(target));
            if files::has_no_link(&mounts.checkout, target)
                && !place.exists()
                && place.parent().is_some_and(Path::is_dir)
            {
                if !sources.agree_on(old, |path, _| cargo::is_manifest(path)) {
                    cargo::remove_programs(&kept)?;
                }
                fs::rename(kept, place)?;
            }
        }
        Ok(())
    }
}

impl Sources {
    pub fn new(tracked: Vec<TrackedFile>) -> Self {
        let source = |file: TrackedFile| {
            let is_plain_file = file.is_plain() && !file.path.ends_with(".gitattributes");
            Some((file.path.to_str()?.to_owned(), Source { version: file.version, is_plain_file, time: None }))
        };
        Self(tracked.into_iter().filter_map(source).collect())
    }

    pub fn note_times(&mut self, checkout: &Path) {
        self.0.iter_mut().for_each(|(path, source)| source.time = time_of(checkout, path));
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The files whose content differs in `new`. `None` if anything else differs, such as a mode or the set of paths.
    pub fn edited_in(&self, new: &Self) -> Option<Vec<String>> {
        let mode = |source: &Source| source.version.split(' ').next().map(str::to_owned);
        let differing = self.0.iter().zip(new.0.values()).filter(|((_, old), new)| old.version != new.version);
        let edits =
            differing.map(|((path, old), new)| (old.is_plain_file && mode(old) == mode(new)).then(|| path.clone()));
        self.0.keys().eq(new.0.keys()).then(|| edits.collect())?
    }

    /// Follows a checkout that has been moved to `new`, in which only the `edited` files were written.
    pub fn follow_edits(&mut self, new: &Self, edited: &[String], checkout: &Path) {
        for (path, source) in edited.iter().filter_map(|path| new.0.get_key_value(path)) {
            self.0.insert(path.clone(), Source { time: time_of(checkout, path), ..source.clone() });
        }
    }

    /// cargo rebuilds what is newer than its build. In a new checkout that is everything, so each file
    /// that is as it was gets its old time back.
    fn take_times_of_unchanged(&self, old: &Self, checkout: &Path) -> io::Result<()> {
        // A removed file or a moved link changes a build without making any source newer.
        let none_is_removed = old.0.keys().all(|path| self.0.contains_key(path));
        if !none_is_removed || !self.agree_on(old, |_, source| !source.is_plain_file) {
            return Ok(());
        }
        for (path, source) in self.0.iter().filter(|(_, source)| source.is_plain_file) {
            let time = old.0.get(path).filter(|old| old.version == source.version).and_then(|old| old.time);
            if let Some(time) = time.filter(|_| files::has_no_link(checkout, Path::new(path))) {
                File::open(checkout.join(path))?.set_modified(time)?;
            }
        }
        Ok(())
    }

    fn agree_on(&self, other: &Self, is_wanted: impl Fn(&str, &Source) -> bool) -> bool {
        let [own, others] = [self, other].map(|sources| {
            let wanted = sources.0.iter().filter(|(path, source)| is_wanted(path, source));
            wanted.map(|(path, source)| (path, &source.version))
        });
        own.eq(others)
    }
}

fn time_of(checkout: &Path, path: &str) -> Option<SystemTime> {
    fs::symlink_metadata(checkout.join(path)).ok()?.modified().ok()
}

//! The files that a set-up left behind, so that a later job can start from exactly that state.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use photofinish_sandbox::{Mounts, files};
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::workspace::cache::cargo;

/// A file's size and time of modification. A directory has none.
type Stamp = Option<(u64, i64, i64)>;

#[derive(Serialize, Deserialize)]
pub(super) struct Inventory(BTreeMap<String, Stamp>);

impl Inventory {
    pub fn take(mounts: &Mounts) -> io::Result<Self> {
        Ok(Self(list(mounts)?.into_iter().map(|(path, stamp)| (key(&path), stamp)).collect()))
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(Path::new)
    }

    /// Removes what has been added since. Returns false if anything has been changed or removed.
    pub fn restore(&self, mounts: &Mounts) -> io::Result<bool> {
        let (known, added): (Vec<_>, Vec<_>) =
            list(mounts)?.into_iter().partition(|(path, _)| self.0.contains_key(&key(path)));
        let is_intact =
            known.len() == self.0.len() && known.iter().all(|(path, stamp)| self.0.get(&key(path)) == Some(stamp));
        if is_intact {
            added.iter().try_for_each(|(path, _)| files::remove(path))?;
        }
        Ok(is_intact)
    }

    /// Whether another file has this one's name and size, as a hard link or a copy taken from git would.
    pub fn may_hold_a_copy_of(&self, file: &Path) -> bool {
        let (own, size) = (key(file), |stamp: &Stamp| stamp.map(|(bytes, ..)| bytes));
        let Some(stamp) = self.0.get(&own) else { return true };
        self.0.iter().any(|(path, other)| {
            size(other) == size(stamp) && *path != own && Path::new(path).file_name() == file.file_name()
        })
    }

    pub fn note_edit(&mut self, file: &Path) -> io::Result<()> {
        self.0.insert(key(file), stamp(&file.symlink_metadata()?));
        Ok(())
    }
}

/// Python and cargo check their own builds, and git's files change whenever it runs, so those are left out.
fn list(mounts: &Mounts) -> io::Result<Vec<(PathBuf, Stamp)>> {
    let mut unlisted: Vec<PathBuf> =
        cargo::target_directories(&mounts.checkout).iter().map(|target| mounts.checkout.join(target)).collect();
    unlisted.push(mounts.checkout.join(".git"));
    let is_listed =
        |entry: &DirEntry| !(entry.file_type().is_dir() && unlisted.iter().any(|path| path == entry.path()));
    let is_bytecode = |path: &Path| {
        path.ends_with("__pycache__")
            || path.extension().is_some_and(|ending| ending == "pyc")
                && path.parent().is_some_and(|parent| parent.ends_with("__pycache__"))
    };
    let mut listed = Vec::new();
    for entry in [&mounts.checkout, &mounts.temporary]
        .into_iter()
        .flat_map(|root| WalkDir::new(root).into_iter().filter_entry(is_listed))
    {
        let entry = entry?;
        if !is_bytecode(entry.path()) {
            listed.push((entry.path().to_owned(), stamp(&entry.metadata()?)));
        }
    }
    Ok(listed)
}

fn stamp(file: &Metadata) -> Stamp {
    (!file.is_dir()).then(|| (file.len(), file.mtime(), file.mtime_nsec()))
}

fn key(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

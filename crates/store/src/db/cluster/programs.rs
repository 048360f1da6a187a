//! Finds the installed Postgres.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::ClusterError;

pub const OLDEST_VERSION: u32 = 13;

/// The directory of `postgres` and `initdb`: of the `wanted` major version, else of the newest.
pub(super) fn find(wanted: Option<u32>) -> Result<PathBuf, ClusterError> {
    (find_programs("initdb").into_iter())
        .filter(|(_, directory)| directory.join("postgres").is_file())
        .rfind(|(version, _)| wanted.map_or(*version >= OLDEST_VERSION, |wanted| wanted == *version))
        .map(|(_, directory)| directory)
        .ok_or(wanted.map_or(ClusterError::NotInstalled(OLDEST_VERSION), ClusterError::VersionMissing))
}

/// The directories that hold the Postgres program `name`, each with its major version. The newest is last.
pub fn find_programs(name: &str) -> Vec<(u32, PathBuf)> {
    let under =
        |parent: &str| fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path().join("bin"));
    let on_path: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    // Debian installs each version under `/usr/lib/postgresql`, and Red Hat's packages under `/usr`.
    let mut found: Vec<_> = (under("/usr/lib/postgresql").chain(under("/usr")).chain(on_path))
        .filter(|directory| directory.join(name).is_file())
        .filter_map(|directory| Some((major_version(&directory.join(name))?, directory)))
        .collect();
    found.reverse();
    found.sort_by_key(|(version, _)| *version);
    found
}

fn major_version(program: &Path) -> Option<u32> {
    let output = photofinish_launcher::command(program).arg("--version").output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

//! Which parts of cargo's target directory are safe to keep: those whose freshness cargo checks itself.

use std::io;
use std::path::{Path, PathBuf};

use photofinish_sandbox::files;
use walkdir::WalkDir;

const MOST_TARGETS: usize = 20;
/// What is kept of a profile's directory, such as `target/release`. cargo puts the programs back from these.
const CHECKED: [&str; 3] = [".fingerprint", "build", "deps"];

/// Finds cargo's target directories, as paths relative to the checkout.
pub(crate) fn target_directories(checkout: &Path) -> Vec<PathBuf> {
    let mut walk = WalkDir::new(checkout).min_depth(1).max_depth(4).into_iter();
    let mut found = Vec::new();
    while let Some(entry) = walk.next().filter(|_| found.len() < MOST_TARGETS) {
        let Some(entry) = entry.ok().filter(|entry| entry.file_type().is_dir()) else { continue };
        if entry.path().join(".rustc_info.json").symlink_metadata().is_ok() {
            found.extend(
                entry.path().strip_prefix(checkout).ok().filter(|path| path.to_str().is_some()).map(Into::into),
            );
            walk.skip_current_dir();
        } else if [".git", ".venv", "node_modules"].iter().any(|name| entry.file_name() == *name) {
            walk.skip_current_dir();
        }
    }
    found
}

/// Removes everything else, since a stale program, wheel or result could be measured in place of the new one.
pub(crate) fn keep_only_what_cargo_checks(target: &Path) -> io::Result<()> {
    prune(target, &profiles(target))
}

/// Removes the programs in `deps`: a changed manifest can rename one, and a glob would then match old and new.
pub(crate) fn remove_programs(target: &Path) -> io::Result<()> {
    let built = profiles(target).into_iter().map(|profile| profile.join("deps"));
    let built = built.filter(|deps| files::is_plain_directory(deps)).flat_map(|deps| files::entries(&deps));
    built.filter(|path| path.extension().is_none()).try_for_each(|program| files::remove(&program))
}

pub(crate) fn is_manifest(path: &str) -> bool {
    ["Cargo.toml", "Cargo.lock", "config.toml", "rust-toolchain.toml"]
        .iter()
        .any(|name| Path::new(path).ends_with(name))
}

/// The profile directories, such as `release` or `x86_64-unknown-linux-gnu/release`.
fn profiles(target: &Path) -> Vec<PathBuf> {
    let directories = WalkDir::new(target).min_depth(1).max_depth(2).into_iter().flatten();
    let directories = directories.filter(|entry| entry.file_type().is_dir()).map(walkdir::DirEntry::into_path);
    directories.filter(|path| files::is_plain_directory(&path.join(".fingerprint"))).collect()
}

fn prune(directory: &Path, profiles: &[PathBuf]) -> io::Result<()> {
    let is_profile = profiles.iter().any(|profile| profile == directory);
    for path in files::entries(directory) {
        if profiles.iter().any(|profile| profile.starts_with(&path)) {
            prune(&path, profiles)?;
        } else if !(is_profile && CHECKED.iter().any(|name| path.ends_with(name))) {
            files::remove(&path)?;
        }
    }
    Ok(())
}

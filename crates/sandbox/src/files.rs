//! Handles trees that a job has written: they may hold links, locked directories, and any depth.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use nix::unistd::Uid;
use photofinish_core::text;
use photofinish_launcher::command;

/// The directory's entries, or none if it cannot be read.
pub fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn is_plain_directory(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| found.is_dir())
}

/// Whether `rest` stays under `root`, and passes through no link. It need not exist.
pub fn has_no_link(root: &Path, rest: &Path) -> bool {
    let is_downward = rest.components().all(|part| matches!(part, std::path::Component::Normal(_)));
    is_downward && first_link(root, rest).is_none()
}

pub fn remove_links(root: &Path, rest: &Path) -> io::Result<()> {
    first_link(root, rest).map_or(Ok(()), fs::remove_file)
}

fn first_link(root: &Path, rest: &Path) -> Option<PathBuf> {
    let mut path = root.to_owned();
    for part in rest {
        path.push(part);
        if path.is_symlink() {
            return Some(path);
        }
    }
    None
}

/// Removes whatever is there. No job may be running in it.
pub fn remove(path: &Path) -> io::Result<()> {
    if !is_plain_directory(path) {
        return fs::remove_file(path).or_else(|error| path.symlink_metadata().map_or(Ok(()), |_| Err(error)));
    }
    if fs::remove_dir(path).is_ok() {
        return Ok(());
    }
    // Use `rm`, since the standard library needs a descriptor and a stack frame for each level of a deep tree.
    let remove = || run(command("rm").args(["-rf", "--"]).arg(path));
    // Go, for one, makes its downloads read-only.
    remove().or_else(|_| run(command("chmod").args(["-R", "u+rwX", "--"]).arg(path)).and_then(|()| remove()))
}

/// Copies a tree, keeping times, owners and links as they are.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    run(command("cp").args(["-a", "--reflink=auto", "--"]).args([from, to]))
}

/// The bytes that `paths` take on disk. A job may be changing them meanwhile.
pub fn size(paths: &[&Path]) -> u64 {
    let measure = |mut du: Command| {
        let output = du.args(["-skc", "--"]).args(paths).stderr(std::process::Stdio::null()).output().ok()?;
        let total = String::from_utf8_lossy(&output.stdout).lines().last()?.split('\t').next()?.parse::<u64>().ok()?;
        Some((total * 1024, output.status.success()))
    };
    let (seen, is_whole) = measure(command("du")).unwrap_or_default();
    if is_whole || Uid::effective().is_root() {
        return seen;
    }
    // In a user namespace, we can read our own files whatever their mode.
    let mut unlocked = command(BUBBLEWRAP);
    unlocked.args(["--unshare-user", "--cap-add", "CAP_DAC_READ_SEARCH", "--ro-bind", "/", "/", "du"]);
    measure(unlocked).map_or(seen, |(all, _)| all.max(seen))
}

fn run(command: &mut Command) -> io::Result<()> {
    let output = command.output()?;
    let failure = || io::Error::other(text::one_line(&String::from_utf8_lossy(&output.stderr), 300));
    output.status.success().then_some(()).ok_or_else(failure)
}

pub(crate) const BUBBLEWRAP: &str = "bwrap";

pub fn free_bytes(directory: &Path) -> Option<u64> {
    let disk = directory.ancestors().find_map(|path| nix::sys::statvfs::statvfs(path).ok())?;
    // Some file systems state no size at all.
    (disk.blocks() > 0).then(|| disk.blocks_available().saturating_mul(disk.fragment_size()))
}

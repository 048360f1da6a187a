//! A runner whose disk is full would fail every job in the queue, one after another.

use std::path::Path;

use nix::sys::statvfs::statvfs;

pub const LEAST_FREE_BYTES: u64 = 256 << 20;

pub fn free_bytes(directory: &Path) -> Option<u64> {
    let disk = directory.ancestors().find_map(|path| statvfs(path).ok())?;
    // Some file systems state no size at all.
    (disk.blocks() > 0).then(|| disk.blocks_available().saturating_mul(disk.fragment_size()))
}

pub(crate) fn is_full(directory: &Path) -> bool {
    free_bytes(directory).is_some_and(|free| free < LEAST_FREE_BYTES)
}

//! Moves each side's machine code to other physical memory between pairs.
//!
//! Two copies of one program can differ in speed by several percent, depending on the pages that hold them. Those stay
//! the same from process to process, so every pair would agree on a change that is not there.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::fcntl::{PosixFadviseAdvice, posix_fadvise};

/// These keep a pair cheap on a slow disk, and with libraries as large as PyTorch's.
const LARGEST_FILE: u64 = 64 << 20;
const LONGEST: Duration = Duration::from_millis(500);

/// `code` has the files that each side's process had mapped. No process may map them any more.
pub(crate) fn reload(code: &[Vec<PathBuf>]) {
    let (started, mut files) = (Instant::now(), worth_reloading(code));
    fastrand::shuffle(&mut files);
    for path in files.into_iter().take_while(|_| started.elapsed() < LONGEST) {
        // A file that stays where it is can still be measured.
        let _ = drop_and_read(path);
    }
}

/// A file that both sides map, as with uv's hard links, is equally fast for both.
fn worth_reloading(code: &[Vec<PathBuf>]) -> Vec<&Path> {
    let identify = |path: &PathBuf| {
        let file = path.symlink_metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?;
        Some((file.dev(), file.ino()))
    };
    let files: Vec<_> = code.iter().flatten().filter_map(|path| Some((path.as_path(), identify(path)?))).collect();
    let is_shared = |identity| files.iter().filter(|(_, other)| *other == identity).count() > 1;
    files.iter().filter(|(_, identity)| !is_shared(*identity)).map(|(path, _)| *path).collect()
}

/// It is read back at once, so that no timed call waits for the disk.
fn drop_and_read(path: &Path) -> io::Result<u64> {
    let mut file = File::open(path)?;
    posix_fadvise(&file, 0, 0, PosixFadviseAdvice::POSIX_FADV_DONTNEED)?;
    io::copy(&mut file, &mut io::sink())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_files_of_one_side_are_reloaded() {
        let directory = tempfile::tempdir().unwrap();
        let [own, copy, shared, linked, huge, link] =
            ["own", "copy", "shared", "linked", "huge", "link"].map(|name| directory.path().join(name));
        [&own, &copy, &shared].into_iter().for_each(|path| std::fs::write(path, "code").unwrap());
        std::fs::hard_link(&shared, &linked).unwrap();
        File::create(&huge).unwrap().set_len(LARGEST_FILE + 1).unwrap();
        std::os::unix::fs::symlink("/dev/zero", &link).unwrap();
        assert_eq!(worth_reloading(&[vec![own.clone(), shared, huge], vec![copy.clone(), linked, link]]), [own, copy]);
    }
}

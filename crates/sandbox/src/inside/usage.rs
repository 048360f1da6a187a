//! What the processes in a sandbox use, as seen from inside it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use nix::errno::Errno;
use nix::sys::statvfs::statvfs;

use crate::Limit;
use crate::limits::figure;

/// The kernel memory that a tmpfs file takes, even an empty one.
const BYTES_AN_INODE: u64 = 1024;

pub(crate) fn exceeded_limit(most_memory: u64, most_processes: u64) -> io::Result<Option<Limit>> {
    let mut processes: Vec<(PathBuf, u64)> = Vec::new();
    let mut threads = 0;
    for entry in fs::read_dir("/proc")? {
        let entry = entry?;
        if entry.file_name().to_str().and_then(|name| name.parse::<u32>().ok()).is_none_or(|id| id == 1) {
            continue;
        }
        let Some(status) = read(&entry.path().join("status"))? else { continue };
        threads += figure(&status, "Threads:").unwrap_or(1);
        if threads > most_processes {
            return Ok(Some(Limit::Processes));
        }
        processes.push((entry.path(), bytes(&status, &["RssAnon:", "RssShmem:", "VmSwap:"])));
    }
    let in_files = memory_in_files()?;
    if processes.iter().map(|(_, resident)| resident).sum::<u64>() + in_files <= most_memory {
        return Ok(None);
    }
    // That sum counts pages shared by forked processes more than once. PSS does not, but is slow to read.
    let (mut own, mut shared) = (0, 0);
    for (process, resident) in processes {
        match read(&process.join("smaps_rollup")) {
            Ok(None) => {}
            Ok(Some(shares)) if shares.contains("Pss_Anon:") => {
                own += bytes(&shares, &["Pss_Anon:", "SwapPss:"]);
                shared += bytes(&shares, &["Pss_Shmem:"]);
            }
            _ => own += resident,
        }
    }
    // A mapped file in `/dev/shm` counts in both `shared` and `in_files`, so only the larger is added.
    Ok((own + shared.max(in_files) > most_memory).then_some(Limit::Memory))
}

/// `None` if the process has ended.
fn read(path: &Path) -> io::Result<Option<String>> {
    match fs::read(path) {
        Ok(text) => Ok(Some(String::from_utf8_lossy(&text).into_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) if error.raw_os_error() == Some(Errno::ESRCH as i32) => Ok(None),
        Err(error) => Err(error),
    }
}

/// `/dev`, with `/dev/shm`, is the only file system in memory that a job can write to.
fn memory_in_files() -> io::Result<u64> {
    let usage = statvfs("/dev")?;
    let blocks = usage.blocks().saturating_sub(usage.blocks_free());
    Ok(blocks * usage.fragment_size() + usage.files().saturating_sub(usage.files_free()) * BYTES_AN_INODE)
}

fn bytes(text: &str, keys: &[&str]) -> u64 {
    keys.iter().filter_map(|key| figure(text, key)).sum::<u64>() * 1024
}

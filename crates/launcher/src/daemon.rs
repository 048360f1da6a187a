//! Spawn settings for children that are not killed as a tree: a server that must shut down cleanly, and a sandbox.
#![allow(unsafe_code, reason = "these settings can only be made between fork and exec")]

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::Signal;

/// A short path to an open file or directory, valid in this process and in any that [`share_descriptor`]
/// gives it to. It needs no access to the directories above.
pub fn path_through_descriptor(file: &File) -> PathBuf {
    PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()))
}

pub fn share_descriptor(command: &mut Command, file: Arc<File>) {
    // SAFETY: `fcntl` is async-signal-safe, and the closure allocates nothing.
    unsafe {
        command.pre_exec(move || Ok(fcntl(&*file, FcntlArg::F_SETFD(FdFlag::empty())).map(drop)?));
    }
}

/// The child gets SIGINT when the thread that spawns it ends, and not from the terminal.
pub fn interrupt_with_this_thread(command: &mut Command) {
    command.process_group(0);
    // SAFETY: `prctl` is one system call, and the closure allocates nothing.
    unsafe {
        command.pre_exec(|| Ok(set_pdeathsig(Signal::SIGINT)?));
    }
}

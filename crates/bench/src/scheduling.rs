//! Reads the kernel's scheduler statistics around a sample: run time, time waiting for a core, and sleeps.

use std::ffi::c_long;
use std::fs;
use std::path::PathBuf;

use nix::sys::resource::{UsageWho, getrusage};
use photofinish_protocol::Scheduling;

pub(crate) struct Watch {
    all_threads: bool,
    before: Vec<Thread>,
    sleeps: u64,
    child_faults: c_long,
}

struct Thread {
    directory: PathBuf,
    run_ns: u64,
    wait_ns: u64,
}

impl Watch {
    /// Reading every thread's statistics is slow, so without `all_threads` only the calling thread is read.
    pub fn start(all_threads: bool) -> Option<Self> {
        let before = Some(read(all_threads)).filter(|threads| !threads.is_empty())?;
        Some(Self { all_threads, before, sleeps: sleeps()?, child_faults: child_faults()? })
    }

    /// Whether a child process ended during the sample. Our CPU time and scheduler statistics then miss its work.
    pub fn saw_a_child_end(&self) -> bool {
        child_faults() != Some(self.child_faults)
    }

    pub fn end(self) -> Option<Scheduling> {
        let mut total = Scheduling { sleeps: sleeps()?.saturating_sub(self.sleeps), ..Scheduling::default() };
        for after in read(self.all_threads) {
            let before = self.before.iter().find(|before| before.directory == after.directory);
            total.run_ns += after.run_ns.saturating_sub(before.map_or(0, |before| before.run_ns));
            total.wait_ns += after.wait_ns.saturating_sub(before.map_or(0, |before| before.wait_ns));
        }
        Some(total)
    }
}

/// The page faults of the children that have ended. Every process has some, so the count rises when a child ends.
fn child_faults() -> Option<c_long> {
    Some(getrusage(UsageWho::RUSAGE_CHILDREN).ok()?.minor_page_faults())
}

fn sleeps() -> Option<u64> {
    getrusage(UsageWho::RUSAGE_SELF).ok()?.voluntary_context_switches().try_into().ok()
}

fn read(all_threads: bool) -> Vec<Thread> {
    let directories = if all_threads {
        fs::read_dir("/proc/self/task").into_iter().flatten().flatten().map(|entry| entry.path()).collect()
    } else {
        vec![PathBuf::from("/proc/thread-self")]
    };
    let thread = |directory: PathBuf| {
        let text = fs::read_to_string(directory.join("schedstat")).ok()?;
        let mut figures = text.split_whitespace().map(|figure| figure.parse().ok());
        Some(Thread { directory, run_ns: figures.next()??, wait_ns: figures.next()?? })
    };
    directories.into_iter().filter_map(thread).collect()
}

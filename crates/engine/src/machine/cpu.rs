//! What this machine is, and which of its cores a worker runs on.

use std::collections::HashMap;
use std::fs;

use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;
use photofinish_core::model::Testbed;

use super::gpu::Card;
use super::procfs;

pub fn testbed(card: Option<&Card>) -> Testbed {
    let cpu = field("/proc/cpuinfo", "model name", ':').unwrap_or_else(|| std::env::consts::ARCH.to_owned());
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get().try_into().unwrap_or(u16::MAX));
    Testbed { cpu, cores, gpu: card.map(|card| card.model.clone()) }
}

pub(crate) fn system(card: Option<&Card>) -> String {
    let name = field("/etc/os-release", "PRETTY_NAME", '=').unwrap_or_else(|| std::env::consts::OS.to_owned());
    let kernel = fs::read_to_string("/proc/sys/kernel/osrelease").ok().map(|kernel| format!("Linux {}", kernel.trim()));
    let driver = card.map(|card| format!("NVIDIA driver {}", card.driver));
    [name].into_iter().chain(kernel).chain(driver).collect::<Vec<_>>().join(", ")
}

fn field(path: &str, key: &str, separator: char) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let (_, value) = text.lines().filter_map(|line| line.split_once(separator)).find(|(name, _)| name.trim() == key)?;
    Some(value.trim().trim_matches('"').split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The cores that the main threads of all `pids` may use.
pub(crate) fn shared_cores(pids: &[i32]) -> Vec<usize> {
    pids.iter().map(|pid| with_cores(*pid)).collect::<Option<Vec<_>>>().map_or_else(Vec::new, |all| common_cores(&all))
}

/// A thread, with the cores that it may use. `None` if it has ended.
fn with_cores(id: i32) -> Option<(i32, CpuSet)> {
    Some((id, sched_getaffinity(Pid::from_raw(id)).ok()?))
}

fn common_cores(threads: &[(i32, CpuSet)]) -> Vec<usize> {
    (0..CpuSet::count()).filter(|&core| threads.iter().all(|(_, cores)| cores.is_set(core) == Ok(true))).collect()
}

/// Holds some processes on one core, until it is dropped.
pub(crate) struct Pinned {
    core: CpuSet,
    /// Each process, with the cores that its main thread had.
    processes: Vec<(i32, CpuSet)>,
    /// Each thread that was there before, with the cores that it had.
    threads: HashMap<i32, CpuSet>,
}

impl Pinned {
    /// Pins the main threads of all `pids`, or of none, to one core. `turn` picks among the cores that all may use.
    pub fn main_threads(pids: &[i32], turn: usize) -> Option<Self> {
        let processes: Vec<(i32, CpuSet)> = pids.iter().map(|pid| with_cores(*pid)).collect::<Option<_>>()?;
        let shared = common_cores(&processes);
        let mut core = CpuSet::new();
        core.set(*shared.get(turn.checked_rem(shared.len())?)?).ok()?;
        let threads = pids.iter().flat_map(|pid| procfs::threads(*pid)).filter_map(with_cores).collect();
        let pinned = Self { core, processes, threads };
        pids.iter().try_for_each(|pid| sched_setaffinity(Pid::from_raw(*pid), &core)).ok()?;
        Some(pinned)
    }

    /// Holds the calling thread on that core too.
    pub fn join(&self) -> Option<impl Drop + use<>> {
        struct Joined(CpuSet);
        impl Drop for Joined {
            fn drop(&mut self) {
                let _ = sched_setaffinity(Pid::from_raw(0), &self.0);
            }
        }
        let joined = Joined(sched_getaffinity(Pid::from_raw(0)).ok()?);
        sched_setaffinity(Pid::from_raw(0), &self.core).ok().map(|()| joined)
    }

    pub fn all_threads(pids: &[i32], turn: usize) -> Option<Self> {
        let pinned = Self::main_threads(pids, turn)?;
        for thread in pinned.threads.keys() {
            // It fails only if the thread has ended.
            let _ = sched_setaffinity(Pid::from_raw(*thread), &pinned.core);
        }
        Some(pinned)
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        for (pid, cores) in &self.processes {
            // A thread that began meanwhile has inherited the one core, and would slow later benchmarks.
            for thread in procfs::threads(*pid).into_iter().chain([*pid]) {
                let _ = sched_setaffinity(Pid::from_raw(thread), self.threads.get(&thread).unwrap_or(cores));
            }
        }
    }
}

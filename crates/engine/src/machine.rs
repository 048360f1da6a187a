//! What this machine is, and which of its cores a worker runs on.

use std::fs;

use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;
use photofinish_core::measurement::Testbed;

use crate::gpu::Card;

pub(crate) fn testbed(card: Option<&Card>) -> Testbed {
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

/// Holds the main threads of some processes on one core, until it is dropped.
pub(crate) struct Pinned(Vec<(Pid, CpuSet)>);

impl Pinned {
    /// `turn` picks among the cores that all of them may use. Either all are pinned, or none.
    pub fn together(pids: &[i32], turn: usize) -> Option<Self> {
        let allowed = |pid: &i32| Some((Pid::from_raw(*pid), sched_getaffinity(Pid::from_raw(*pid)).ok()?));
        let pinned = Self(pids.iter().map(allowed).collect::<Option<_>>()?);
        let shared: Vec<usize> = (0..CpuSet::count())
            .filter(|&core| pinned.0.iter().all(|(_, cores)| cores.is_set(core) == Ok(true)))
            .collect();
        let mut one = CpuSet::new();
        one.set(*shared.get(turn.checked_rem(shared.len())?)?).ok()?;
        pinned.0.iter().try_for_each(|(pid, _)| sched_setaffinity(*pid, &one)).ok()?;
        Some(pinned)
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        for (pid, cores) in &self.0 {
            // It fails only if the process has ended.
            let _ = sched_setaffinity(*pid, cores);
        }
    }
}

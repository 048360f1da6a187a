//! The limits on a job's time, memory, processes, disk and output.

use std::fs;

use photofinish_core::config::TimeLimit;
use photofinish_core::display;
use photofinish_core::model::size::Size;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The time limit is for the whole job. The others are for each side.
    pub time: TimeLimit,
    pub memory: Size,
    /// Threads count too.
    pub processes: u64,
    pub disk: Size,
    /// The most output that one command may print.
    pub log: Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    Time,
    Memory,
    Processes,
    Disk,
    Log,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: TimeLimit::minutes::<720>(),
            memory: Size(machine_memory().map_or(8 << 30, |bytes| bytes / 5 * 4)),
            processes: 8192,
            disk: Size(50 << 30),
            log: Size(64 << 20),
        }
    }
}

impl Limits {
    /// `the memory limit of 2 GiB (PHOTOFINISH_LIMIT_MEMORY)`.
    pub fn describe(&self, limit: Limit) -> String {
        let size = |size: Size| display::quantity(size.0 as f64, "B");
        let (name, value) = match limit {
            Limit::Time => ("time", self.time.to_string()),
            Limit::Memory => ("memory", size(self.memory)),
            Limit::Processes => ("process", format!("{} processes and threads", self.processes)),
            Limit::Disk => ("disk", size(self.disk)),
            Limit::Log => ("log", size(self.log)),
        };
        format!("the {name} limit of {value} ({})", limit.variable())
    }
}

impl Limit {
    /// The environment variable that sets this limit on a runner.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Time => "PHOTOFINISH_LIMIT_TIME",
            Self::Memory => "PHOTOFINISH_LIMIT_MEMORY",
            Self::Processes => "PHOTOFINISH_LIMIT_PROCESSES",
            Self::Disk => "PHOTOFINISH_LIMIT_DISK",
            Self::Log => "PHOTOFINISH_LIMIT_LOG",
        }
    }
}

fn machine_memory() -> Option<u64> {
    figure(&fs::read_to_string("/proc/meminfo").ok()?, "MemTotal:")?.checked_mul(1024)
}

/// The number after `key`, in a file such as `/proc/meminfo`.
pub(crate) fn figure(text: &str, key: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

//! Whether this machine has the memory that a case needs.

use std::fs;

use photofinish_core::display;
pub use photofinish_core::model::size::Size;

/// Fails before anything is allocated, since the kernel would grant the memory and kill the process later.
pub fn ensure_available(needed: u64) -> Result<(), String> {
    match available() {
        Some(available) if needed > available => Err(format!(
            "it needs about {} of memory, and this machine has {} available; choose a smaller size",
            display::quantity(needed as f64, "B"),
            display::quantity(available as f64, "B"),
        )),
        _ => Ok(()),
    }
}

fn available() -> Option<u64> {
    let info = fs::read_to_string("/proc/meminfo").ok()?;
    let kibibytes = info.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?.split_whitespace().next()?;
    let machine = kibibytes.parse::<u64>().ok()?.saturating_mul(1024);
    let container_limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let limits = container_limits.into_iter().filter_map(|path| fs::read_to_string(path).ok()?.trim().parse().ok());
    limits.chain([machine]).min()
}

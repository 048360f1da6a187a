//! What the kernel says about a worker's memory, threads and code, and about the machine's load.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::time::Instant;

/// `/proc/stat` counts in hundredths of a second on every architecture that we run on.
const TICK_NS: f64 = 1e7;

/// How far a process's resident memory grows from now on.
pub(crate) struct PeakWatch {
    pid: i32,
    before: Resident,
}

struct Resident {
    now: u64,
    peak: u64,
    of_files: u64,
}

impl PeakWatch {
    pub fn start(pid: i32) -> Option<Self> {
        // This sets the high-water mark back to the present size.
        fs::write(format!("/proc/{pid}/clear_refs"), "5").ok()?;
        Some(Self { pid, before: resident(pid)? })
    }

    /// The peak growth in bytes. Code and files that were paged in are left out, since the kernel can drop them.
    pub fn growth(self) -> Option<u64> {
        let after = resident(self.pid)?;
        Some(after.peak.saturating_sub(self.before.now + after.of_files.saturating_sub(self.before.of_files)))
    }
}

fn resident(pid: i32) -> Option<Resident> {
    let status = fs::read(format!("/proc/{pid}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let bytes = |key: &str| {
        let kibibytes = status.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?;
        kibibytes.parse::<u64>().ok()?.checked_mul(1024)
    };
    Some(Resident { now: bytes("VmRSS:")?, peak: bytes("VmHWM:")?, of_files: bytes("RssFile:")? })
}

/// How much work all the cores do from now on.
pub(crate) struct BusyWatch {
    started: Instant,
    idle_ticks: u64,
}

impl BusyWatch {
    pub fn start() -> Option<Self> {
        Some(Self { idle_ticks: idle()?.0, started: Instant::now() })
    }

    pub fn busy_ns(self) -> Option<f64> {
        let (idle_ticks, cores) = idle()?;
        let idle_ns = idle_ticks.checked_sub(self.idle_ticks)? as f64 * TICK_NS;
        Some(self.started.elapsed().as_nanos() as f64 * cores as f64 - idle_ns)
    }
}

/// The ticks for which the cores have had nothing to run, and how many cores there are.
fn idle() -> Option<(u64, usize)> {
    let stat = fs::read_to_string("/proc/stat").ok()?;
    // The fourth and fifth figures are `idle` and `iowait`.
    let ticks = stat.lines().next()?.split_whitespace().skip(4).take(2).map(|ticks| ticks.parse::<u64>().ok());
    Some((ticks.sum::<Option<u64>>()?, stat.lines().skip(1).filter(|line| line.starts_with("cpu")).count()))
}

pub(crate) fn threads(pid: i32) -> Vec<i32> {
    numbers_in(&format!("/proc/{pid}/task")).collect()
}

pub(crate) fn processes() -> BTreeSet<i32> {
    numbers_in("/proc").collect()
}

fn numbers_in(directory: &str) -> impl Iterator<Item = i32> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

pub(crate) fn parent(pid: i32) -> Option<i32> {
    number_in_stat(pid, 1)
}

/// Whether anything but these workers and their wrappers runs for the job: in one of their process groups, or as a
/// daemon that was started in one of the `checkouts`.
pub(crate) fn have_company(workers: &[i32], checkouts: &[PathBuf]) -> bool {
    let (own, group) = (std::process::id().cast_signed(), |pid: &i32| number_in_stat(*pid, 2));
    let with_wrappers = |pid: &i32| std::iter::successors(Some(*pid), |pid| parent(*pid)).take_while(|pid| *pid != own);
    let known: BTreeSet<i32> = workers.iter().flat_map(with_wrappers).collect();
    let groups: BTreeSet<i32> = known.iter().filter_map(group).collect();
    processes()
        .difference(&known)
        .any(|other| group(other).is_some_and(|group| groups.contains(&group)) || was_started_in(*other, checkouts))
}

/// Some daemons leave their directory, and others write their title over their environment, so both are looked at.
fn was_started_in(pid: i32, checkouts: &[PathBuf]) -> bool {
    let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    let environment = String::from_utf8_lossy(&environment);
    let values = environment.split('\0').filter_map(|entry| Some(PathBuf::from(entry.split_once('=')?.1)));
    let mut places = values.chain(link(pid, "cwd"));
    places.any(|place| checkouts.iter().any(|checkout| place.starts_with(checkout)))
}

fn number_in_stat(pid: i32, place: usize) -> Option<i32> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The process's name comes first and may hold spaces or parentheses, so split at the last `)`.
    String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(place)?.parse().ok()
}

/// The path that the `exe` or `cwd` link names, even if that file has since been deleted or replaced.
pub(crate) fn link(pid: i32, name: &str) -> Option<PathBuf> {
    Some(strip_deleted_suffix(&fs::read_link(format!("/proc/{pid}/{name}")).ok()?.to_string_lossy()))
}

/// The files that the process has mapped as executable code.
pub(crate) fn mapped_code(pid: i32) -> Vec<PathBuf> {
    let maps = fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    let maps = String::from_utf8_lossy(&maps);
    maps.lines()
        .filter(|line| line.contains(" r-xp "))
        .filter_map(|line| Some(strip_deleted_suffix(&line[line.find('/')?..])))
        .collect()
}

fn strip_deleted_suffix(path: &str) -> PathBuf {
    path.trim_end_matches(" (deleted)").into()
}

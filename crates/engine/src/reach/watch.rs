//! Follows one pair of workers, from their start through their benchmarks.

use std::collections::BTreeSet;
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use photofinish_core::model::Side;
use photofinish_core::text;
use photofinish_sandbox::files;

use super::differences::{self, Difference};
pub(crate) use super::report::request_path;
use super::report::{self, Event, Report};
use crate::Job;
use crate::machine::opened::OpenWatch;
use crate::machine::procfs;

const MOST_FUNCTIONS: usize = 20;

/// Why a benchmark counts as reached.
#[derive(Clone, Debug)]
pub(crate) enum Cause {
    Ran(String),
    Opened(String),
    /// A differing module whose change cannot be narrowed to its functions, for this reason.
    Imported {
        module: String,
        reason: String,
    },
    OtherProcess,
    OutsideCode,
    /// What happens cannot be followed, for this reason.
    Unseen(String),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ran(function) => write!(f, "{function} runs, and it has changed"),
            Self::Opened(file) => write!(f, "{file} is read, and it differs"),
            Self::Imported { module, reason } => write!(f, "{module} is imported and differs, and {reason}"),
            Self::OtherProcess => f.write_str("another process takes part"),
            Self::OutsideCode => f.write_str("the sides get different code or data from outside their directories"),
            Self::Unseen(reason) => f.write_str(reason),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Unreached,
    /// It ran nothing that differs. But it stopped early, or an earlier benchmark did run a change and may have left a
    /// fixture or a cache behind.
    Unproved,
    Reached,
}

#[derive(Clone, Copy)]
enum Opened {
    /// The worker has read its request, and follows what it runs from here on.
    Request(usize),
    Difference {
        side: usize,
        number: usize,
    },
}

pub(crate) struct Watch<'a> {
    job: Job<'a>,
    differences: Vec<Difference>,
    opened: OpenWatch<Opened>,
    reports: [Report; 2],
    /// Whether any changed function could yet be called.
    pub has_probes: bool,
    /// What was reached before any benchmark. It reaches them all.
    pub at_start: Option<Cause>,
    has_reached_before: bool,
    /// The rest is about the current benchmark.
    cause: Option<Cause>,
    functions: BTreeSet<String>,
    outside: [Option<String>; 2],
    /// The changed functions that ran on import.
    functions_at_start: BTreeSet<String>,
}

impl<'a> Watch<'a> {
    /// Call it just before both sides' workers are spawned, and [`end_listing`](Self::end_listing) once they have listed.
    pub fn start(job: Job<'a>) -> Result<Self, Cause> {
        let differences = differences::find(job).map_err(Cause::Unseen)?;
        Self::of(job, differences).map_err(|error| {
            report::withdraw_requests(job.workspace);
            Cause::Unseen(format!("the differing files cannot be watched: {error}"))
        })
    }

    fn of(job: Job<'a>, differences: Vec<Difference>) -> io::Result<Self> {
        let request = |side| Report::request(job.workspace, side, &differences);
        let (reports, mut opened) = ([request(Side::Base)?, request(Side::Head)?], OpenWatch::new()?);
        for (side, name) in Side::BOTH.into_iter().enumerate() {
            opened.add(&request_path(job.workspace, name), Opened::Request(side))?;
            for (number, difference) in differences.iter().enumerate() {
                for file in difference.paths[side].iter().flat_map(|path| with_bytecode(path)) {
                    opened.add(&file, Opened::Difference { side, number })?;
                }
            }
        }
        let (at_start, cause, functions, outside, functions_at_start) = Default::default();
        let (has_probes, has_reached_before) = (false, false);
        Ok(Self {
            job,
            differences,
            opened,
            reports,
            has_probes,
            at_start,
            has_reached_before,
            cause,
            functions,
            outside,
            functions_at_start,
        })
    }

    /// `workers` are the processes that have listed their benchmarks.
    pub fn end_listing(&mut self, workers: &[i32]) {
        report::withdraw_requests(self.job.workspace);
        let vouched = self.read_reports();
        let mut is_followed = [false; 2];
        for opened in self.take_opened() {
            match opened {
                Opened::Request(side) => is_followed[side] = true,
                Opened::Difference { side, number } => {
                    let seen = |path: &PathBuf| self.job.workspace.path_in_sandbox(Side::BOTH[side], path);
                    let path = self.differences[number].paths[side].as_ref().map(seen);
                    let is_vouched = path.zip(vouched[side].as_ref()).is_some_and(|(path, all)| all.contains(&path));
                    if !(is_followed[side] && is_vouched) {
                        self.reach_file(number);
                    }
                }
            }
        }
        if vouched.iter().any(Option::is_none) {
            self.cause =
                Some(Cause::Unseen("`run` does not pass PYTEST_ADDOPTS and PHOTOFINISH_REACH on to pytest".to_owned()));
        }
        // A server that `setup` or `run` has started may run the same modules, and its calls have no probes.
        if procfs::have_company(workers, &Side::BOTH.map(|side| self.job.workspace.checkout(side))) {
            self.reach(Cause::OtherProcess);
        }
        (self.at_start, self.functions_at_start) = (self.cause.take(), std::mem::take(&mut self.functions));
    }

    /// Whether nothing that differs has been reached in these processes so far.
    pub fn is_clear(&mut self) -> bool {
        self.read_reports();
        for opened in self.take_opened() {
            if let Opened::Difference { number, .. } = opened {
                self.reach_file(number);
            }
        }
        self.at_start.is_none() && !self.has_reached_before && self.cause.is_none()
    }

    /// What the benchmark that has just ended reached, and the changed functions that it ran. `is_complete` says that
    /// it ran to its end on both sides.
    pub fn end_benchmark(&mut self, is_complete: bool) -> (Reach, Vec<String>) {
        self.is_clear();
        if !matches!(std::mem::take(&mut self.outside), [Some(base), Some(head)] if base == head) {
            self.reach(Cause::OutsideCode);
        }
        let reach = match self.cause.take().or(self.at_start.clone()) {
            Some(_) => Reach::Reached,
            None if self.has_reached_before || !is_complete => Reach::Unproved,
            None => Reach::Unreached,
        };
        self.has_reached_before |= reach == Reach::Reached;
        let own = std::mem::take(&mut self.functions);
        (reach, own.iter().chain(self.functions_at_start.difference(&own)).take(MOST_FUNCTIONS).cloned().collect())
    }

    /// Returns the modules that each side has vouched for, if it has just listed its benchmarks.
    fn read_reports(&mut self) -> [Option<Vec<PathBuf>>; 2] {
        [0, 1].map(|side| {
            let mut modules = None;
            let events = self.reports[side].take();
            for event in self.unless_lost(events) {
                match event {
                    Event::Listed { vouched, probes } => {
                        (modules, self.has_probes) = (Some(vouched), self.has_probes || probes > 0)
                    }
                    Event::Ran { function } => {
                        let function = text::one_line(&function, 200);
                        self.reach(Cause::Ran(function.clone()));
                        self.functions.insert(function);
                    }
                    Event::Imported { module, reason } => self.reach(Cause::Imported {
                        module: text::one_line(&module, 200),
                        reason: text::one_line(&reason, 200),
                    }),
                    Event::ChildProcess => self.reach(Cause::OtherProcess),
                    Event::Finished { outside } => self.outside[side] = Some(outside),
                }
            }
            modules
        })
    }

    fn take_opened(&mut self) -> Vec<Opened> {
        let opened = self.opened.take();
        self.unless_lost(opened)
    }

    /// Once an event is lost, nothing more can be proved of these processes.
    fn unless_lost<T>(&mut self, events: io::Result<Vec<T>>) -> Vec<T> {
        events.unwrap_or_else(|error| {
            let cause = Cause::Unseen(error.to_string());
            (self.cause, self.at_start) = (Some(cause.clone()), Some(cause));
            Vec::new()
        })
    }

    fn reach_file(&mut self, number: usize) {
        self.reach(Cause::Opened(self.differences[number].label.clone()));
    }

    /// The first cause is the one that is kept.
    fn reach(&mut self, cause: Cause) {
        self.cause.get_or_insert(cause);
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        report::withdraw_requests(self.job.workspace);
    }
}

/// Python opens a module's cached bytecode in place of its source.
fn with_bytecode(path: &Path) -> Vec<PathBuf> {
    let stem = path.file_stem().filter(|_| path.extension().is_some_and(|extension| extension == "py"));
    let cached = stem.into_iter().flat_map(|stem| {
        files::entries(&path.with_file_name("__pycache__")).filter(move |file| file.file_prefix() == Some(stem))
    });
    [path.to_owned()].into_iter().chain(cached).collect()
}

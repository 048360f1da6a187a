//! Runs a harness's commands for one side, within their limits.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fs, io};

use photofinish_core::model::results::{Benchmark, Status};
use photofinish_core::model::{Problem, Side};
use photofinish_core::planning::Commands;
use photofinish_core::{display, text};
use photofinish_formats::{Options, Parsed, ReadError};
use photofinish_launcher::{Ending, describe_exit, with_checked_pipelines};
use photofinish_sandbox::{Mounts, files};

use crate::error::io_error;
use crate::workspace::same_code::{self, Executed, PythonOrigins};
use crate::workspace::setup::LOG_TAIL_BYTES;
use crate::workspace::spawn::Phase;
use crate::{EngineError, Job};

pub(crate) const MAX_OUTPUT_BYTES: usize = 64 << 20;
/// A harness's short run makes about this many calls of a slow benchmark.
pub(crate) const CALLS_A_ROUND: u32 = 12;

pub(crate) enum RoundError {
    /// The commit is to blame.
    Commit(Problem),
    /// The budget has ended.
    CutOff,
    Engine(EngineError),
}

impl RoundError {
    pub fn new(message: impl ToString) -> Self {
        Self::Commit(Problem::new(message.to_string()))
    }

    pub fn blames_the_commit(&self) -> bool {
        matches!(self, Self::Commit(_))
    }

    pub fn of_io(doing: &str) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Engine(io_error(doing)(error))
    }
}

#[derive(Clone, Copy)]
pub(crate) enum TimeoutKind {
    /// One call: the suite's `timeout`.
    Call,
    Round,
    /// A command that may compile or run a whole suite: the suite's `setup_timeout`.
    Build,
}

pub(crate) struct Shell<'a> {
    pub job: Job<'a>,
    pub side: Side,
    pub commands: &'a Commands,
    /// When the budget ends. `None` until measuring begins.
    pub cutoff: Option<Instant>,
    /// Records which code runs. It is set only while the benchmarks are being listed.
    watch: Option<(RefCell<Executed>, PythonOrigins)>,
}

pub(crate) struct Finished {
    pub status: ExitStatus,
    /// Standard output and standard error together.
    pub output: String,
    pub time: Duration,
}

impl<'a> Shell<'a> {
    pub fn new(job: Job<'a>, side: Side, commands: &'a Commands) -> Self {
        Self { job, side, commands, cutoff: None, watch: None }
    }

    /// Notes which code the following commands run, until [`check_what_ran`](Self::check_what_ran).
    pub fn watch_what_runs(&mut self) -> Result<(), EngineError> {
        let python = self.make_directory("origins").and_then(PythonOrigins::new);
        self.watch = Some((RefCell::default(), python.map_err(io_error("make a directory for results"))?));
        Ok(())
    }

    /// Records a program as run, in case it ends before the process watcher sees it.
    pub fn note_program(&self, program: &Path) {
        if let Some((executed, _)) = &self.watch {
            executed.borrow_mut().programs.insert(program.to_owned());
        }
    }

    pub fn check_what_ran(&mut self) -> Result<(), EngineError> {
        let Some((executed, python)) = self.watch.take() else { return Ok(()) };
        for report in python.reports().filter_map(|report| self.read(&report, 1 << 20)) {
            let origins: Vec<String> = String::from_utf8_lossy(&report).lines().map(str::to_owned).collect();
            same_code::check_origins(self.job.workspace, self.side, &origins)?;
        }
        same_code::check_programs(self.job.workspace, self.side, &executed.into_inner())
    }

    pub fn checkout(&self) -> PathBuf {
        self.job.workspace.checkout(self.side)
    }

    /// An empty directory of this side's, so that no earlier result can be taken for a new one.
    pub fn fresh_directory(&self, name: &str) -> Result<PathBuf, RoundError> {
        self.make_directory(name).map_err(RoundError::of_io("make a directory for results"))
    }

    fn make_directory(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.job.workspace.mounts(self.side).results.join(name);
        files::remove(&path)?;
        fs::create_dir(&path)?;
        self.job.workspace.chown_to_job(&path).map(|()| path)
    }

    /// Translates a host path into the path that the side's commands see.
    pub fn path_in_sandbox(&self, path: &Path) -> PathBuf {
        self.job.workspace.path_in_sandbox(self.side, path)
    }

    /// Whether `path`'s parent, with links resolved, is inside the side's checkout or results. `path` need not exist.
    pub fn contains_path(&self, path: &Path) -> bool {
        let Mounts { checkout, results, .. } = self.job.workspace.mounts(self.side);
        let parent = path.ancestors().skip(1).find_map(|parent| parent.canonicalize().ok());
        parent.is_some_and(|parent| parent.starts_with(checkout) || parent.starts_with(results))
    }

    /// A file that a command has written, unless it is too long or no plain file.
    pub fn read(&self, path: &Path, most_bytes: u64) -> Option<Vec<u8>> {
        fs::symlink_metadata(path)
            .ok()
            .filter(|file| file.is_file() && file.len() < most_bytes && self.contains_path(path))?;
        fs::read(path).ok()
    }

    /// Parses the results at `path`. A link is never followed, since it could lead out of the job.
    pub fn read_results(&self, path: &Path, label: &str, options: Options) -> Result<Parsed, ReadError> {
        match fs::symlink_metadata(path) {
            Ok(found) if (found.is_file() || found.is_dir()) && self.contains_path(path) => {
                photofinish_formats::read_path(path, options).map_err(|error| error.relabelled(path, label))
            }
            _ => Err(ReadError::missing(label)),
        }
    }

    /// The suite's `run`, made to fail if any part of a pipeline does. A crash there would otherwise look fast.
    pub fn command(&self) -> Command {
        self.job.shell(self.side, &with_checked_pipelines(self.commands.run.as_str()))
    }

    /// The suite's `run`, with further arguments at its end.
    pub fn command_with(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        self.with_arguments(self.commands.run.as_str(), arguments)
    }

    pub fn with_arguments(&self, script: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = self.job.shell(self.side, &format!("{} \"$@\"", script.trim_end()));
        command.arg("run").args(arguments);
        command
    }

    pub fn run(&self, mut command: Command, limit: TimeoutKind) -> Result<Finished, RoundError> {
        let plan = self.job.plan;
        let (limit, key) = match limit {
            TimeoutKind::Call => (plan.timeout.duration(), "its timeout"),
            TimeoutKind::Round => (plan.timeout.duration() * CALLS_A_ROUND, "the timeout of the calls in one round"),
            TimeoutKind::Build => (plan.setup_timeout.duration(), "its setup_timeout"),
        };
        let left = self.cutoff.map_or(limit, |cutoff| cutoff.saturating_duration_since(Instant::now()));
        if left.is_zero() {
            return Err(RoundError::CutOff);
        }
        let run = || {
            if let Some((_, python)) = &self.watch {
                python.ask_for(self.job.workspace, self.side, &mut command);
            }
            let (mut tree, output) = self.job.spawn(self.side, Phase::Measuring, command, MAX_OUTPUT_BYTES)?;
            let leader = tree.leader().as_raw();
            let mut wait = || photofinish_launcher::time(&mut tree, limit.min(left), self.job.cancel);
            let (ending, time) = match &self.watch {
                Some((executed, _)) => executed.borrow_mut().watch(self.job.workspace, self.side, leader, wait),
                None => wait(),
            }?;
            // Whatever it left running would disturb the other side's turn.
            drop(tree);
            Ok((ending, time, String::from_utf8_lossy(&output.take_rest()).into_owned()))
        };
        let (ending, time, output) = run().map_err(RoundError::of_io("run the suite's command"))?;
        match ending {
            _ if self.job.cancel.is_raised() => Err(RoundError::Engine(EngineError::Cancelled)),
            Ending::Exited(status) => Ok(Finished { status, output, time }),
            Ending::Cancelled => Err(RoundError::Engine(EngineError::Cancelled)),
            Ending::TimedOut if left < limit => Err(RoundError::CutOff),
            Ending::TimedOut => {
                let limit = display::quantity(limit.as_nanos() as f64, "ns");
                let message = format!("it ran past {limit}, which is {key}");
                Err(RoundError::Commit(Problem { message, log: tail(&output) }))
            }
        }
    }
}

impl Finished {
    pub fn commit_error(&self, message: impl ToString) -> RoundError {
        RoundError::Commit(Problem { message: text::one_line(&message.to_string(), 700), log: tail(&self.output) })
    }

    pub fn successful(self) -> Result<Self, RoundError> {
        if self.status.success() {
            Ok(self)
        } else {
            Err(self.commit_error(format!("it {}", describe_exit(self.status))))
        }
    }

    /// The benchmarks that the command reported. A failed exit is an error unless a failed benchmark explains it.
    pub fn benchmarks(self, read: Result<Parsed, ReadError>) -> Result<Vec<Benchmark>, RoundError> {
        let is_explained =
            |parsed: &Parsed| parsed.results.benchmarks.iter().any(|found| found.status == Status::Failed);
        let finished = if read.as_ref().is_ok_and(is_explained) { self } else { self.successful()? };
        let results = read.map_err(|error| finished.commit_error(error))?.results;
        results.problem.map_or(Ok(results.benchmarks), |problem| Err(finished.commit_error(problem)))
    }
}

fn tail(output: &str) -> String {
    text::printable(text::tail(output, LOG_TAIL_BYTES)).into_owned()
}

//! One side over a whole job, and its successive workers.

mod borrowing;
mod catalog;
mod outcomes;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;

use photofinish_core::model::{BenchmarkRun, Method, Outcome, Problem, Run, Side};
use photofinish_core::planning::Commands;
use photofinish_core::text::one_line;
use photofinish_launcher::describe_exit;
use photofinish_protocol::extensions::RequestFlags;
use photofinish_protocol::{FromEngine, Unavailable};
use photofinish_sandbox::files;

use super::driver::{LockstepDriver, Needed};
use super::pair::Sampler;
use super::parameters::Parameters;
use super::worker::{Fault, Greeting, Worker};
use crate::error::io_error;
use crate::workspace::same_code::{self, Executed};
use crate::{EngineError, Job};

/// How a process's start went, from the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Start {
    /// The process listed its benchmarks, except for this many groups.
    Listed {
        unavailable: usize,
    },
    Failed,
}

pub(crate) struct LockstepSide<'a> {
    pub job: Job<'a>,
    pub side: Side,
    commands: &'a Commands,
    driver: Rc<dyn LockstepDriver>,
    worker: Option<Box<dyn Worker + 'a>>,
    pub run: Run,
    /// Maps a benchmark's shown name to its index in `run.benchmarks` and the worker's name for it.
    pub index: HashMap<String, (usize, String)>,
    pub parameters: Parameters,
    /// The text of the benchmarks' own functions, by their fingerprints.
    pub functions: HashMap<String, String>,
    unavailable: Vec<Unavailable>,
    is_listed: bool,
    /// The files that hold the benchmarks, where those can be lent to the other side.
    sources: HashMap<String, PathBuf>,
    /// Failures and skips that wait for a second try.
    deferred: HashMap<String, Outcome>,
}

impl<'a> LockstepSide<'a> {
    /// The side's set-up must have run already.
    pub fn new(job: Job<'a>, side: Side, commands: &'a Commands, driver: Rc<dyn LockstepDriver>) -> Self {
        Self {
            job,
            side,
            commands,
            driver,
            worker: None,
            run: Run::default(),
            parameters: Parameters::default(),
            functions: HashMap::new(),
            index: HashMap::new(),
            unavailable: Vec::new(),
            is_listed: false,
            sources: HashMap::new(),
            deferred: HashMap::new(),
        }
    }

    /// For a hooked harness, whose benchmarks are known before any worker starts.
    pub fn listed_as(mut self, run: &Run) -> Self {
        for benchmark in &run.benchmarks {
            self.add(benchmark.name.clone(), BenchmarkRun { method: Method::Lockstep, ..benchmark.clone() });
        }
        (self.run.packages, self.is_listed) = (run.packages.clone(), true);
        self
    }

    pub fn is_listed(&self) -> bool {
        self.is_listed
    }

    pub fn is_usable(&self) -> bool {
        self.run.problem.is_none()
    }

    pub fn benchmark(&self, name: &str) -> Option<&BenchmarkRun> {
        self.run.benchmarks.get(self.index.get(name)?.0)
    }

    pub fn can_run(&self, name: &str) -> bool {
        self.is_usable() && self.benchmark(name).is_some_and(|benchmark| benchmark.outcome == Outcome::Ok)
    }

    pub fn needs_worker(&self) -> bool {
        self.is_usable() && self.worker.is_none()
    }

    /// Starts a process for the `open` benchmarks, without waiting for it. [`handshake`](Self::handshake) must follow.
    pub fn spawn(&mut self, open: &[String]) -> Result<(), EngineError> {
        let runnable = open.iter().filter(|name| self.can_run(name));
        let files = runnable.filter_map(|name| self.benchmark(name)?.file.as_deref()).collect();
        let needed = if self.is_listed && !open.is_empty() { Needed::Files(&files) } else { Needed::Listing };
        let worker = self.driver.start(self.job, self.side, self.commands, needed);
        self.worker = Some(worker.map_err(io_error(format!("start {}'s run command", self.side)))?);
        Ok(())
    }

    pub fn handshake(&mut self) -> Result<(), EngineError> {
        let Some(worker) = &mut self.worker else { return Ok(()) };
        let greeting = worker.handshake(self.job.plan);
        greeting.iter().for_each(|greeting| self.parameters.read(&greeting.catalog.benchmarks));
        let failure = match greeting {
            Ok(_) if self.is_listed => return Ok(()),
            Ok(Greeting { catalog, functions, left_out }) => {
                self.functions = functions;
                if !left_out.is_empty() {
                    let modules = one_line(&left_out.join(", "), 1000);
                    self.job.note(&format!(
                        "Not imported on {}, since the filter does not point to them: {modules}",
                        self.side
                    ));
                }
                let mut executed = Executed::default();
                worker.pid().into_iter().for_each(|pid| executed.add_process(self.job.workspace, self.side, pid));
                same_code::check_programs(self.job.workspace, self.side, &executed)?;
                same_code::check_origins(self.job.workspace, self.side, &catalog.origins)?;
                self.list(catalog).err()
            }
            Err(Fault::Lost(reason) | Fault::NeedsRounds(reason)) => Some(reason),
            Err(Fault::Exited(status)) => Some(format!("the process {}", describe_exit(status))),
            Err(Fault::Overdue | Fault::CutOff) => Some("it did not answer".to_owned()),
            Err(Fault::Engine(error)) => return Err(error),
        };
        if let Some(reason) = failure {
            let problem = self.lose_worker(format!("{}'s run command failed: {reason}", self.side));
            self.job.note(&format!("{}\n{}", problem.log, problem.message));
            self.run.problem = Some(problem);
        }
        Ok(())
    }

    pub fn begin_exit(&mut self) {
        self.worker.iter_mut().for_each(|worker| worker.request(&FromEngine::Exit, RequestFlags::default()));
    }

    pub fn await_exit(&mut self) -> Result<(), EngineError> {
        if self.worker.take().is_some_and(|mut worker| !worker.exits_alone()) {
            return Err(EngineError::Unmeasurable(format!(
                "{}'s run command starts more than one benchmark process, and only one can be measured: give each its own suite",
                self.side
            )));
        }
        Ok(())
    }

    pub fn sampler(&mut self, name: &str, next: Option<&str>) -> Option<Sampler<'_>> {
        let (place, listed_as) = self.index.get(name)?;
        self.run.benchmarks.get_mut(*place)?.details.parameters_vary |= self.parameters.resolve(listed_as).is_none();
        let own_name = |name: &str| {
            let (_, listed_as) = self.index.get(name)?;
            Some(self.parameters.resolve(listed_as).unwrap_or(listed_as).to_owned())
        };
        let (name, next) = (own_name(name)?, next.and_then(own_name));
        Some(Sampler::new(self.worker.as_deref_mut()?, name, next))
    }

    pub fn last_start(&self) -> Start {
        if self.is_usable() { Start::Listed { unavailable: self.unavailable.len() } } else { Start::Failed }
    }

    /// Forgets the last start, so that it can be tried again.
    pub fn forget_start(&mut self) {
        self.run.problem = None;
        if !self.unavailable.is_empty() {
            (self.is_listed, self.run.benchmarks, self.index, self.unavailable) = Default::default();
        }
    }

    pub fn worker_pid(&self) -> Option<i32> {
        self.worker.as_ref()?.pid()
    }

    /// The programs and libraries in this side's checkout that its worker has mapped.
    pub fn own_machine_code(&self) -> Vec<PathBuf> {
        let (workspace, checkout) = (self.job.workspace, self.job.workspace.checkout(self.side));
        let mapped: BTreeSet<PathBuf> = self.worker.iter().flat_map(|worker| worker.mapped_code()).collect();
        let has_no_link =
            |path: &PathBuf| path.strip_prefix(&checkout).is_ok_and(|rest| files::has_no_link(&checkout, rest));
        mapped.iter().filter_map(|path| workspace.in_checkout(self.side, path)).filter(has_no_link).collect()
    }

    /// Different commands can make the sides differ in ways that no file shows.
    pub fn can_be_watched_with(&self, other: &Self) -> bool {
        self.driver.reports_reach() && self.commands == other.commands
    }

    pub fn has_worker(&self) -> bool {
        self.worker.is_some()
    }

    pub fn benchmark_mut(&mut self, name: &str) -> Option<&mut BenchmarkRun> {
        self.run.benchmarks.get_mut(self.index.get(name)?.0)
    }

    fn lose_worker(&mut self, message: String) -> Problem {
        let message = one_line(&message, 500);
        match self.worker.take() {
            Some(worker) => worker.into_problem(message),
            None => Problem::new(message),
        }
    }
}

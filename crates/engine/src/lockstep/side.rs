//! One side over a whole job: its successive workers, and what they have found.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use photofinish_core::config::Filter;
use photofinish_core::model::results::MAX_NAME_CHARS;
use photofinish_core::model::{BenchmarkRun, Details, Method, Outcome, Problem, Run, Side, Variant};
use photofinish_core::planning::Commands;
use photofinish_core::text::{self, one_line};
use photofinish_protocol::extensions::RequestFlags;
use photofinish_protocol::{Catalog, FromEngine, Unavailable};
use photofinish_sandbox::files;

use super::driver::{LockstepDriver, Needed};
use super::pair::{Ending, PairResult, Sampler};
use super::parameters::Parameters;
use super::results::{self, outcome};
use super::worker::{Fault, Worker};
use crate::error::io_error;
use crate::machine::procfs;
use crate::scheduler::budget::MAX_BENCHMARKS;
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
    driver: &'static dyn LockstepDriver,
    worker: Option<Worker>,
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
    pub fn new(job: Job<'a>, side: Side, commands: &'a Commands, driver: &'static dyn LockstepDriver) -> Self {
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
        let worker = (self.driver.command(self.job, self.side, self.commands.run.as_str(), needed))
            .and_then(|command| Worker::spawn(self.job, self.side, command));
        self.worker = Some(worker.map_err(io_error(format!("start {}'s run command", self.side)))?);
        Ok(())
    }

    pub fn handshake(&mut self) -> Result<(), EngineError> {
        let Some(worker) = &mut self.worker else { return Ok(()) };
        let catalog = worker.handshake(self.job.plan.setup_timeout, self.job.plan.timeout, self.driver.advice());
        catalog.iter().for_each(|(catalog, _)| self.parameters.read(&catalog.benchmarks));
        let failure = match catalog {
            Ok(_) if self.is_listed => return Ok(()),
            Ok((catalog, functions)) => {
                self.functions = functions;
                if !worker.left_out.is_empty() {
                    let modules = one_line(&worker.left_out.join(", "), 1000);
                    self.job.note(&format!(
                        "Not imported on {}, since the filter does not point to them: {modules}",
                        self.side
                    ));
                }
                let mut executed = Executed::default();
                executed.add_process(self.job.workspace, self.side, worker.pid);
                same_code::check_programs(self.job.workspace, self.side, &executed)?;
                same_code::check_origins(self.job.workspace, self.side, &catalog.origins)?;
                self.list(catalog).err()
            }
            Err(Fault::Lost(reason)) => Some(reason),
            Err(Fault::Overdue | Fault::CutOff) => Some("it did not answer".to_owned()),
            Err(Fault::Cancelled) => return Err(EngineError::Cancelled),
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
        Some(Sampler::new(self.worker.as_mut()?, name, next))
    }

    /// Keeps the samples, if they belong to a pair, and returns what became of the benchmark, unless
    /// the budget cut it off. [`settle`](Self::settle) makes that final.
    pub fn record(
        &mut self,
        name: &str,
        pair: Option<u16>,
        mut result: PairResult,
    ) -> Result<Option<Outcome>, EngineError> {
        same_code::check_origins(self.job.workspace, self.side, &result.origins)?;
        Ok(Some(match (result.ending.take(), self.benchmark_mut(name)) {
            (Some(Ending::Finished(metrics)), Some(benchmark)) => {
                if let Some(pair) = pair {
                    results::record(benchmark, pair, result, &metrics);
                }
                Outcome::Ok
            }
            (Some(Ending::Skipped(reason)), _) => outcome(false, &reason, ""),
            (Some(Ending::Failed { reason, details }), _) => outcome(true, &reason, &details),
            (Some(Ending::Lost { reason, .. }), _) => Outcome::Failed(self.lose_worker(reason)),
            _ => {
                self.worker = None;
                return Ok(None);
            }
        }))
    }

    /// Holds an outcome back until the benchmark has been tried again.
    pub fn defer(&mut self, name: &str, outcome: Outcome) {
        self.deferred.insert(name.to_owned(), outcome);
    }

    pub fn awaits_retry(&self, name: &str) -> bool {
        self.deferred.contains_key(name)
    }

    /// A failure stands if the budget left no time for its second try.
    pub fn settle_deferred(&mut self) {
        std::mem::take(&mut self.deferred).into_iter().for_each(|(name, outcome)| self.settle(&name, outcome));
    }

    pub fn settle(&mut self, name: &str, outcome: Outcome) {
        self.deferred.remove(name);
        if let Outcome::Failed(problem) = &outcome {
            self.job.note(format!("{name} failed on {}: {}\n{}", self.side, problem.message, problem.log).trim_end());
        }
        self.benchmark_mut(name).into_iter().for_each(|benchmark| benchmark.outcome = outcome.clone());
    }

    pub fn move_to_rounds(&mut self, name: &str) {
        self.benchmark_mut(name).into_iter().for_each(|benchmark| benchmark.method = Method::Rounds);
    }

    pub fn last_start(&self) -> Start {
        if self.is_usable() { Start::Listed { unavailable: self.unavailable.len() } } else { Start::Failed }
    }

    /// Lets a renamed benchmark be found by head's name for it.
    pub fn add_alias(&mut self, name: &str, old_name: &str) {
        if let Some(entry) = self.index.get(old_name).cloned() {
            self.index.insert(name.to_owned(), entry);
        }
    }

    /// Marks the side as failed to start if all its benchmarks are in modules that do not load.
    pub fn give_up_if_nothing_loaded(&mut self) {
        if let Some(Problem { message, log }) = self.run.total_failure(1).cloned() {
            let message = format!("{}'s benchmarks could not be listed: {message}", self.side);
            self.run = Run { problem: Some(Problem { message, log }), ..Run::default() };
            self.index.clear();
        }
    }

    pub fn source(&self, name: &str) -> Option<&Path> {
        self.sources.get(name).map(PathBuf::as_path)
    }

    pub fn can_borrow_from(&self, other: &Self) -> bool {
        self.is_usable() && self.commands.harness == other.commands.harness
    }

    /// Lists one of head's new benchmarks, which this side can run while head's files lie over its own.
    pub fn borrow(&mut self, new: &BenchmarkRun, head: &Self) {
        head.values_of(&new.name).into_iter().for_each(|values| self.parameters.want(&new.name, values));
        let details = Details { borrowed: true, ..Details::default() };
        self.add(new.name.clone(), BenchmarkRun { details, ..BenchmarkRun::new(new.name.clone(), new.file.clone()) });
    }

    /// Ends the borrowing. If head's files kept this side from starting, only the borrowed benchmarks fail.
    pub fn stop_borrowing(&mut self, unfinished: &[String]) {
        for name in unfinished {
            if self.can_run(name) {
                self.settle(name, Outcome::Skipped { reason: "its share of the budget ended first".to_owned() });
            }
        }
        if let Some(problem) = self.run.problem.take() {
            let borrowed = self.run.benchmarks.iter_mut().filter(|benchmark| benchmark.details.borrowed);
            borrowed.for_each(|benchmark| benchmark.outcome = Outcome::Failed(problem.clone()));
        }
    }

    pub fn has_broken_group(&self) -> bool {
        self.unavailable.iter().any(|group| group.failed)
    }

    /// Forgets the last start, so that it can be tried again.
    pub fn forget_start(&mut self) {
        self.run.problem = None;
        if !self.unavailable.is_empty() {
            (self.is_listed, self.run.benchmarks, self.index, self.unavailable) = Default::default();
        }
    }

    pub fn worker_pid(&self) -> Option<i32> {
        self.worker.as_ref().map(|worker| worker.pid)
    }

    /// The programs and libraries in this side's checkout that its worker has mapped.
    pub fn own_machine_code(&self) -> Vec<PathBuf> {
        let (workspace, checkout) = (self.job.workspace, self.job.workspace.checkout(self.side));
        let mapped: BTreeSet<PathBuf> = self.worker_pid().into_iter().flat_map(procfs::mapped_code).collect();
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

    /// Gives the benchmarks that `other` has, in groups that this side could not list, the group's
    /// outcome. On head, a broken group in which none is known becomes a failed row itself.
    pub fn account_for_unlisted(&mut self, other: &[BenchmarkRun]) {
        for group in std::mem::take(&mut self.unavailable) {
            let outcome = outcome(group.failed, &group.reason, &group.details);
            let prefix = self.shown_name(&group.prefix);
            let mut members: Vec<(String, Option<String>)> = (other.iter())
                .filter(|run| run.name.starts_with(&prefix) && !self.index.contains_key(&run.name))
                .map(|run| (run.name.clone(), run.file.clone()))
                .collect();
            if members.is_empty() && group.failed && self.side == Side::Head {
                members.push((group_name(&prefix), None));
            }
            for (name, file) in members {
                self.add(name.clone(), BenchmarkRun { outcome: outcome.clone(), ..BenchmarkRun::new(name, file) });
            }
        }
    }

    /// Lists each group that does not load as a failed benchmark.
    pub fn add_broken_groups(&mut self) {
        for group in std::mem::take(&mut self.unavailable).into_iter().filter(|group| group.failed) {
            let (name, outcome) =
                (group_name(&self.shown_name(&group.prefix)), outcome(true, &group.reason, &group.details));
            self.add(name.clone(), BenchmarkRun { outcome, ..BenchmarkRun::new(name, None) });
        }
    }

    fn list(&mut self, catalog: Catalog) -> Result<(), String> {
        if catalog.unavailable.len() > MAX_BENCHMARKS {
            return Err(format!("it could not list more than the limit of {MAX_BENCHMARKS} groups"));
        }
        self.unavailable = catalog.unavailable;
        let packages =
            self.driver.packages(&self.job.workspace.checkout(self.side)).into_iter().chain(catalog.packages);
        self.run.packages =
            packages.take(10_000).map(|(name, version)| (one_line(&name, 200), one_line(&version, 200))).collect();
        let mut selected = 0;
        for benchmark in catalog.benchmarks {
            let name = self.shown_name(&benchmark.name);
            let new_name = self.job.plan.policy.new_name(&name).filter(|_| self.side == Side::Base);
            let is_wanted = |filter: &Filter| filter.matches(&name) || new_name.is_some_and(|new| filter.matches(&new));
            if !self.job.plan.filter.as_ref().is_none_or(is_wanted) {
                continue;
            }
            let source = benchmark.source.and_then(|path| self.job.workspace.in_checkout(self.side, Path::new(&path)));
            self.sources.extend(source.map(|source| (name.clone(), source)));
            let details =
                Details { fingerprint: benchmark.fingerprint.map(|text| one_line(&text, 100)), ..Details::default() };
            selected += 1;
            let file = benchmark.file.map(|file| one_line(&self.shown_name(&file), 500));
            let variant = benchmark.variant.map(|variant| Variant {
                group: one_line(&self.shown_name(&variant.group), MAX_NAME_CHARS),
                label: one_line(&variant.label, 200),
            });
            let refusal = if selected > MAX_BENCHMARKS {
                format!("it has more than the limit of {MAX_BENCHMARKS} benchmarks; set a filter")
            } else if name.is_empty() || name.chars().count() > MAX_NAME_CHARS {
                format!("a benchmark's name takes 1 to {MAX_NAME_CHARS} characters: {:?}", text::shorten(&name, 80))
            } else if self
                .add(benchmark.name, BenchmarkRun { variant, details, ..BenchmarkRun::new(name.clone(), file) })
            {
                continue;
            } else {
                format!("two benchmarks are named {name:?}")
            };
            self.run.benchmarks.clear();
            self.index.clear();
            return Err(refusal);
        }
        self.is_listed = true;
        self.job.note(&format!("{} has {}", self.side, text::count(selected, "benchmark")));
        Ok(())
    }

    /// Adds a benchmark. Returns false if its name is taken.
    pub fn add(&mut self, own_name: String, benchmark: BenchmarkRun) -> bool {
        let is_new = !self.index.contains_key(&benchmark.name);
        if is_new {
            self.index.insert(benchmark.name.clone(), (self.run.benchmarks.len(), own_name));
            self.run.benchmarks.push(benchmark);
        }
        is_new
    }

    /// Replaces the checkout's path with `.`, so that the name is the same on both sides and in every job.
    fn shown_name(&self, name: &str) -> String {
        let checkout = self.job.workspace.path_in_sandbox(self.side, &self.job.workspace.checkout(self.side));
        text::single_line(&name.replace(&*checkout.to_string_lossy(), "."))
    }

    fn lose_worker(&mut self, message: String) -> Problem {
        let message = one_line(&message, 500);
        match self.worker.take() {
            Some(worker) => worker.into_problem(message),
            None => Problem::new(message),
        }
    }
}

fn group_name(prefix: &str) -> String {
    let name = Some(prefix.trim_end_matches([':', '/', '.'])).filter(|name| !name.is_empty());
    text::shorten(name.unwrap_or("(collection)"), MAX_NAME_CHARS)
}

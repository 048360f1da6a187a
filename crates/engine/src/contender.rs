//! One side over a whole job: its successive workers, and what they have found.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use photofinish_core::measurement::{BenchmarkRun, Better, Outcome, Problem, Run, Side, TIME};
use photofinish_core::plan::Commands;
use photofinish_core::{stats, text};
use photofinish_protocol::{self as protocol, Catalog, FromEngine, Unavailable};

use crate::harness::{self, Driver};
use crate::lockstep::{Ending, Entrant, PairResult};
use crate::setup::{self, LOG_TAIL_BYTES};
use crate::worker::{Fault, Worker};
use crate::{EngineError, Job, io_error};

const MAX_BENCHMARKS: usize = 20_000;
const MAX_NAME_CHARS: usize = 2000;
const MAX_FURTHER_METRICS: usize = 20;

pub(crate) struct Contender<'a> {
    job: Job<'a>,
    side: Side,
    commands: &'a Commands,
    driver: &'static dyn Driver,
    worker: Option<Worker>,
    run: Run,
    /// By the name that is shown: the place in `run.benchmarks`, and the worker's name for it.
    index: HashMap<String, (usize, String)>,
    unavailable: Vec<Unavailable>,
    is_listed: bool,
}

impl<'a> Contender<'a> {
    pub fn set_up(job: Job<'a>, side: Side, commands: &'a Commands) -> Result<Self, EngineError> {
        let run = Run { problem: setup::run(job, side, commands)?, ..Run::default() };
        let driver = harness::driver(commands.harness);
        Ok(Self {
            job,
            side,
            commands,
            driver,
            worker: None,
            run,
            index: HashMap::new(),
            unavailable: Vec::new(),
            is_listed: false,
        })
    }

    pub fn is_usable(&self) -> bool {
        self.run.problem.is_none()
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn into_run(self) -> Run {
        self.run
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

    /// Starts a process, without waiting for it. [`greet`](Self::greet) must follow.
    pub fn spawn(&mut self) -> Result<(), EngineError> {
        let workspace = self.job.workspace;
        let worker = (self.driver.command(workspace, self.side, self.commands.run.as_str()))
            .and_then(|command| Worker::spawn(command, &workspace.socket(self.side), self.job.cancel));
        self.worker = Some(worker.map_err(io_error(format!("start {}'s run command", self.side)))?);
        Ok(())
    }

    pub fn greet(&mut self) -> Result<(), EngineError> {
        let Some(worker) = &mut self.worker else { return Ok(()) };
        let failure = match worker.greet(self.job.plan.setup_timeout, self.job.plan.timeout, self.driver.advice()) {
            Ok(_) if self.is_listed => return Ok(()),
            Ok(catalog) => {
                self.refuse_foreign_code(&catalog)?;
                self.list(catalog).err()
            }
            Err(Fault::Lost(reason)) => Some(reason),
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
        self.worker.iter_mut().for_each(Worker::begin_exit);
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

    pub fn entrant(&mut self, name: &str, next: Option<&str>) -> Option<Entrant<'_>> {
        let own_name = |name: &str| self.index.get(name).map(|(_, own_name)| own_name.clone());
        let start = FromEngine::Start { name: own_name(name)?, next: next.and_then(own_name) };
        Some(Entrant::new(self.worker.as_mut()?, start))
    }

    /// Keeps one pair's result. Returns the time that was lost to a dead or hung worker.
    pub fn record(&mut self, name: &str, pair: u16, result: PairResult) -> Duration {
        let Some(&(index, _)) = self.index.get(name) else { return Duration::ZERO };
        let mut lost = Duration::ZERO;
        let outcome = match result.ending {
            Some(Ending::Finished(metrics)) => {
                record_metrics(&mut self.run.benchmarks[index], pair, result.samples, result.bytes, &metrics);
                return lost;
            }
            None => return lost,
            Some(Ending::Skipped(reason)) => outcome(false, &reason, ""),
            Some(Ending::Failed { reason, details }) => outcome(true, &reason, &details),
            Some(Ending::Lost { reason, waited }) => {
                lost = waited;
                Outcome::Failed(self.lose_worker(reason))
            }
        };
        if let Outcome::Failed(problem) = &outcome {
            self.job.note(format!("{name} failed on {}: {}\n{}", self.side, problem.message, problem.log).trim_end());
        }
        self.run.benchmarks[index].outcome = outcome;
        lost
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
                let name = Some(prefix.trim_end_matches([':', '/'])).filter(|name| !name.is_empty());
                members.push((text::shorten(name.unwrap_or("(collection)"), MAX_NAME_CHARS), None));
            }
            for (name, file) in members {
                self.add(name.clone(), BenchmarkRun { name, file, outcome: outcome.clone(), metrics: Vec::new() });
            }
        }
    }

    fn list(&mut self, catalog: Catalog) -> Result<(), String> {
        self.is_listed = true;
        self.unavailable = catalog.unavailable;
        let packages =
            self.driver.packages(&self.job.workspace.checkout(self.side)).into_iter().chain(catalog.packages);
        self.run.packages =
            packages.take(10_000).map(|(name, version)| (one_line(&name, 200), one_line(&version, 200))).collect();
        let mut selected = 0;
        for benchmark in catalog.benchmarks {
            let name = self.shown_name(&benchmark.name);
            if self.job.plan.filter.as_ref().is_some_and(|filter| !filter.matches(&name)) {
                continue;
            }
            selected += 1;
            let file = benchmark.file.map(|file| one_line(&self.shown_name(&file), 500));
            let refusal = if selected > MAX_BENCHMARKS {
                format!("it has more than the limit of {MAX_BENCHMARKS} benchmarks; set a filter")
            } else if name.is_empty() || name.chars().count() > MAX_NAME_CHARS {
                format!("a benchmark's name takes 1 to {MAX_NAME_CHARS} characters: {:?}", text::shorten(&name, 80))
            } else if self.add(
                benchmark.name,
                BenchmarkRun { name: name.clone(), file, outcome: Outcome::Ok, metrics: Vec::new() },
            ) {
                continue;
            } else {
                format!("two benchmarks are named {name:?}")
            };
            self.run.benchmarks.clear();
            self.index.clear();
            return Err(refusal);
        }
        self.job.note(&format!("{} has {}", self.side, text::count(selected, "benchmark")));
        Ok(())
    }

    /// False if the name is taken.
    fn add(&mut self, own_name: String, benchmark: BenchmarkRun) -> bool {
        let is_new = !self.index.contains_key(&benchmark.name);
        if is_new {
            self.index.insert(benchmark.name.clone(), (self.run.benchmarks.len(), own_name));
            self.run.benchmarks.push(benchmark);
        }
        is_new
    }

    /// A name made from a file's path must be the same on both sides, and in every job.
    fn shown_name(&self, name: &str) -> String {
        text::single_line(&name.replace(&*self.job.workspace.checkout(self.side).to_string_lossy(), "."))
    }

    /// Two sides that run one copy of the project would always look untouched.
    fn refuse_foreign_code(&self, catalog: &Catalog) -> Result<(), EngineError> {
        match catalog.origins.iter().find_map(|origin| self.job.workspace.foreign_copy(self.side, Path::new(origin))) {
            Some(place) => Err(EngineError::Unmeasurable(format!(
                "{} imports the project from {place}, so both sides would run the same code: make `setup` install it into an environment inside the checkout",
                self.side
            ))),
            None => Ok(()),
        }
    }

    fn lose_worker(&mut self, message: String) -> Problem {
        let message = one_line(&message, 500);
        match self.worker.take() {
            Some(worker) => worker.into_problem(message),
            None => Problem::new(message),
        }
    }
}

fn one_line(text: &str, limit: usize) -> String {
    text::shorten(&text::single_line(text), limit)
}

fn outcome(failed: bool, reason: &str, details: &str) -> Outcome {
    let (first_line, rest) = reason.trim().split_once('\n').unwrap_or((reason, ""));
    if !failed {
        return Outcome::Skipped { reason: one_line(first_line, 500) };
    }
    let log = text::printable(if details.is_empty() { rest } else { details });
    Outcome::Failed(Problem { message: one_line(first_line, 500), log: text::tail(&log, LOG_TAIL_BYTES).to_owned() })
}

fn record_metrics(
    benchmark: &mut BenchmarkRun,
    pair: u16,
    samples: Vec<f64>,
    bytes: Option<u64>,
    further: &[protocol::Metric],
) {
    let throughput = bytes.zip(stats::median(samples.iter().copied())).map(|(bytes, time)| bytes as f64 * 1e9 / time);
    benchmark.record(TIME, "ns", Better::Lower, pair, samples);
    if let Some(throughput) = throughput {
        benchmark.record("throughput", "B/s", Better::Higher, pair, vec![throughput]);
    }
    for metric in further.iter().filter(|metric| metric.name != TIME).take(MAX_FURTHER_METRICS) {
        let better = if metric.better == protocol::Better::Lower { Better::Lower } else { Better::Higher };
        benchmark.record(&one_line(&metric.name, 100), &one_line(&metric.unit, 30), better, pair, vec![metric.value]);
    }
}

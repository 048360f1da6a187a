//! Answers the engine's requests with a process for each case, which `hooks/google_benchmark.c` stops after each run.
//!
//! A sample is one repetition. The number of iterations is set when the process starts, so the first sample starts it.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::rc::Rc;
use std::time::Duration;

use photofinish_core::model::results::Benchmark;
use photofinish_core::model::{Problem, Side, TIME};
use photofinish_core::planning::Commands;
use photofinish_protocol::extensions::RequestFlags;
use photofinish_protocol::{CAN_OVERLAP, FromEngine, FromWorker, Ready, Sample};

use super::case::{Case, Clock};
use super::cost::{Cost, Run};
use super::process::{Process, Stop, needs_rounds};
use super::program::{self, Clocked};
use super::sizing::Sizing;
use crate::Job;
use crate::harness::hooked;
use crate::harness::layouts::{Layout, Layouts};
use crate::lockstep::driver::{LockstepDriver, Needed};
use crate::lockstep::worker::connection::parse;
use crate::lockstep::worker::{Conclusion, Fault, ReplyDeadline, Times, Worker};
use crate::machine::procfs;
use crate::rounds::driver::{Purpose, Source};
use crate::rounds::shell::Shell;

/// A process that reports more runs than this is not what it seems.
const MOST_RUNS: usize = 20_000;
/// Before 1.8 the library chooses the iterations, and noise can mislead it. It gets this many tries in a row.
const MOST_TRIES: u32 = 4;

const NOT_TOGETHER: &str = "it does not run while the other side has it set up";
const UNSTEADY: &str = "the library does not keep its number of iterations steady";

#[derive(Clone)]
pub(super) struct Hooked {
    pub program: Clocked,
    pub purpose: Purpose,
    pub sources: Rc<HashMap<String, Source>>,
    /// What the last process of each case has shown, and how many in a row gave no usable samples.
    pub costs: Rc<RefCell<HashMap<String, (Cost, u32)>>>,
    /// The program that `run` starts, once one has connected.
    pub path: Rc<OnceCell<PathBuf>>,
    pub layouts: Rc<Layouts>,
}

impl LockstepDriver for Hooked {
    fn start<'a>(
        &self,
        job: Job<'a>,
        side: Side,
        commands: &'a Commands,
        _: Needed<'_>,
    ) -> io::Result<Box<dyn Worker + 'a>> {
        let (name, request, process, layout, conclusion, mapped_code, last_reply) = Default::default();
        let (suite, shell) = (self.clone(), Shell::new(job, side, commands));
        Ok(Box::new(CaseWorker { suite, shell, name, request, process, layout, conclusion, mapped_code, last_reply }))
    }
}

struct CaseWorker<'a> {
    suite: Hooked,
    shell: Shell<'a>,
    name: String,
    request: Option<FromEngine>,
    process: Option<Process>,
    /// The program in this pair's layout.
    layout: Option<Layout>,
    conclusion: Conclusion,
    mapped_code: BTreeSet<PathBuf>,
    last_reply: Vec<u8>,
}

impl CaseWorker<'_> {
    fn case(&self) -> Case {
        Case::named(&self.name)
    }

    fn cost(&self) -> Option<Cost> {
        self.suite.costs.borrow().get(&self.name).map(|(cost, _)| *cost)
    }

    fn process(&mut self) -> Result<&mut Process, Fault> {
        self.process.as_mut().ok_or_else(hooked::unlisted)
    }

    fn sizing(&self, cost: Cost) -> Sizing {
        Sizing {
            case: self.case(),
            cost,
            purpose: self.suite.purpose,
            can_fix_calls: self.suite.program.can_fix_calls,
            uses_gpu: self.shell.job.gpu.card().is_some(),
            share_of_budget: self.shell.job.plan.budget.duration() / self.suite.sources.len().max(1) as u32,
        }
    }

    fn start(&mut self, limit: ReplyDeadline) -> Result<FromWorker, Stop> {
        let cost = self.cost().map_or_else(|| self.find_cost(limit), Ok)?;
        self.process = None;
        if let (Some(path), None) = (self.suite.path.get(), &self.layout) {
            self.layout = self.suite.layouts.link(&self.shell, path)?;
        }
        let sizing = self.sizing(cost);
        match sizing.samples() {
            0 | 1 => Err(needs_rounds("it allows too few repetitions")),
            samples => Ok(FromWorker::Ready(Ready {
                max_batch: Some(sizing.batch()),
                max_samples: Some(samples),
                bytes: None,
            })),
        }
    }

    /// Runs the case with more and more iterations, until the cost of the timer no longer hides that of a call.
    fn find_cost(&mut self, limit: ReplyDeadline) -> Result<Cost, Stop> {
        let (mut batch, mut tries) = (1, 0);
        loop {
            // The first repetition of a process is cold, but a slow case cannot afford another.
            self.spawn(batch, if tries == 0 { 1 } else { 2 })?;
            let (cost, results) = self.run_to_end(limit).map_err(|stop| match stop {
                // Rounds will show whether the case itself fails.
                Stop::Fault(Fault::Exited(_) | Fault::Lost(_)) => needs_rounds("it fails with the preloaded clock"),
                stop => stop,
            })?;
            if self.process()?.trials(&results) > 0 && self.suite.program.can_fix_calls {
                return Err(needs_rounds("its program does not take its number of iterations from the flag"));
            }
            self.suite.costs.borrow_mut().insert(self.name.clone(), (cost, 0));
            (batch, tries) = (self.sizing(cost).batch(), tries + 1);
            let may_be_less = batch >= 4 * cost.calls as u64 || (tries == 1 && cost.is_quick());
            if !may_be_less || tries == MOST_TRIES {
                return Ok(cost);
            }
        }
    }

    fn spawn(&mut self, batch: u64, repetitions: u32) -> Result<(), Fault> {
        self.process = None;
        let source = self.suite.sources.get(&self.name).ok_or_else(hooked::unlisted)?;
        let min_time = self.cost().filter(|_| batch > 1).map(|cost| cost.min_time(batch));
        let results = program::results_path(&self.shell)?;
        let mut command =
            self.suite.program.command(&self.shell, &source.selection, &results, (batch, min_time), repetitions);
        if let Some((path, layout)) = self.suite.path.get().zip(self.layout.as_ref()) {
            command.env("PHOTOFINISH_PROGRAM", path).env("PHOTOFINISH_LAYOUT", &layout.path);
        }
        let connection = hooked::spawn(&self.shell, command)?;
        self.process = Some(Process { connection, results, batch, runs: Vec::new(), skipped: 0 });
        Ok(())
    }

    /// Waits for the run that is under way.
    fn receive_run(&mut self, limit: ReplyDeadline) -> Result<Run, Fault> {
        let process = self.process.as_mut().ok_or_else(hooked::unlisted)?;
        if process.connection.pid().is_none() {
            process.connection.accept(limit.for_a_set_up())?;
            self.mapped_code.extend(process.connection.pid().into_iter().flat_map(procfs::mapped_code));
            if let Some(path) = process.connection.pid().and_then(|pid| procfs::link(pid, "exe")) {
                self.suite.path.get_or_init(|| path);
            }
        }
        if process.runs.len() == MOST_RUNS {
            return Err(Fault::NeedsRounds(format!("it has more than {MOST_RUNS} repetitions")));
        }
        self.last_reply = process.connection.receive(limit)?;
        let run = parse(&self.last_reply)?;
        process.runs.push(run);
        Ok(run)
    }

    fn next_run(&mut self, limit: ReplyDeadline) -> Result<Run, Fault> {
        self.process()?.connection.send("sample");
        self.receive_run(limit)
    }

    /// Starts the case's process, and returns the first run that has `batch` iterations, or about as many.
    fn first_run(&mut self, batch: u64, limit: ReplyDeadline) -> Result<Run, Stop> {
        let cost = self.cost().ok_or_else(hooked::unlisted)?;
        let sizing = self.sizing(cost);
        let expected = sizing.iterations(batch);
        let has_trials = sizing.has_trials(expected);
        for _ in 0..MOST_TRIES {
            self.spawn(batch, sizing.samples() + u32::from(has_trials))?;
            let mut skip_trials = || {
                while has_trials && !cost.is_near(&self.next_run(limit)?, expected) {}
                let process = self.process()?;
                process.skipped = process.runs.len();
                self.next_run(limit)
            };
            match skip_trials() {
                Err(Fault::Exited(status)) => self.conclude(status).map(drop)?,
                run => return Ok(run?),
            }
        }
        Err(needs_rounds(UNSTEADY))
    }

    fn sample(&mut self, batch: u64, limit: ReplyDeadline) -> Result<FromWorker, Stop> {
        let run = match self.process {
            Some(_) => self.receive_run(limit),
            // It has worked alone, so the other side's fixture may hold a port or a lock that it needs.
            None => Ok(self.first_run(batch, limit).map_err(|stop| match stop {
                Stop::Ended(_) | Stop::Fault(Fault::Exited(_) | Fault::Overdue) => needs_rounds(NOT_TOGETHER),
                stop => stop,
            })?),
        };
        let sample = match run {
            Err(Fault::Exited(status)) => return self.conclude(status).and(Err(needs_rounds(UNSTEADY))),
            run => run?.sample,
        };
        // Waits on the host say nothing of a manual time, which replaces this one at the end.
        let scheduling = sample.scheduling.filter(|_| self.case().clock != Clock::Manual);
        Ok(FromWorker::Sample(Sample { scheduling, ..sample }))
    }

    fn run_to_end(&mut self, limit: ReplyDeadline) -> Result<(Cost, Benchmark), Stop> {
        loop {
            match self.next_run(limit) {
                Err(Fault::Exited(status)) => return self.conclude(status),
                run => run?,
            };
        }
    }

    fn conclude(&self, status: ExitStatus) -> Result<(Cost, Benchmark), Stop> {
        self.process.as_ref().ok_or_else(hooked::unlisted)?.conclude(&self.shell, &self.case(), status)
    }

    fn finish(&mut self, limit: ReplyDeadline) -> Result<FromWorker, Stop> {
        let Some(sampled) = self.process.as_ref().map(|process| process.runs.len()) else {
            return Ok(hooked::finished(Vec::new()));
        };
        if self.suite.purpose == Purpose::Profiling {
            self.process = None;
            return Ok(hooked::finished(Vec::new()));
        }
        let (cost, results) = self.run_to_end(limit)?;
        let clock = self.case().clock;
        let times = self.process()?.times(sampled, clock, cost, &results);
        let mut costs = self.suite.costs.borrow_mut();
        let before = costs.get(&self.name).map_or(0, |(_, unusable)| *unusable);
        let unusable = if matches!(times, Times::Unusable) { before + 1 } else { 0 };
        costs.insert(self.name.clone(), (cost, unusable));
        if unusable == MOST_TRIES {
            return Err(needs_rounds(UNSTEADY));
        }
        let further = results.metrics.iter().filter(|reading| reading.name != TIME);
        let metrics = further.map(|one| hooked::metric(&one.name, &one.unit, one.better, one.value)).collect();
        self.conclusion = Conclusion { times, parameters: results.parameters };
        Ok(hooked::finished(metrics))
    }
}

impl Worker for CaseWorker<'_> {
    fn can(&self, capability: &str) -> bool {
        capability == CAN_OVERLAP
    }

    fn pid(&self) -> Option<i32> {
        self.process.as_ref()?.connection.pid()
    }

    fn mapped_code(&self) -> Vec<PathBuf> {
        self.mapped_code.iter().cloned().collect()
    }

    fn request(&mut self, message: &FromEngine, flags: RequestFlags) {
        if let (FromEngine::Sample { .. }, Some(process)) = (message, &mut self.process) {
            process.connection.send(hooked::sample_request(flags));
        }
        self.request = Some(message.clone());
    }

    fn replies_within(&mut self, time: Duration) -> bool {
        // Any other request takes several runs, and is left to `reply`.
        let is_running = matches!(self.request, Some(FromEngine::Sample { .. }));
        self.process.as_mut().filter(|_| is_running).is_none_or(|process| process.connection.replies_within(time))
    }

    fn reply(&mut self, limit: ReplyDeadline) -> Result<FromWorker, Fault> {
        let reply = match self.request.take() {
            Some(FromEngine::Start { name, .. }) => {
                self.name = name;
                self.start(limit)
            }
            Some(FromEngine::Sample { batch }) => self.sample(batch, limit),
            _ => self.finish(limit),
        };
        self.process.iter().for_each(|process| process.connection.stop());
        if !matches!(reply, Ok(FromWorker::Sample(_))) {
            self.last_reply = b"{}".into();
        }
        match reply {
            Ok(reply) | Err(Stop::Ended(reply)) => Ok(reply),
            Err(Stop::Fault(fault)) => Err(fault),
        }
    }

    fn last_reply(&self) -> &[u8] {
        &self.last_reply
    }

    fn times_first_call(&self) -> bool {
        false
    }

    fn conclusion(&mut self) -> Conclusion {
        std::mem::take(&mut self.conclusion)
    }

    fn exits_alone(&mut self) -> bool {
        true
    }

    fn into_problem(self: Box<Self>, message: String) -> Problem {
        hooked::problem(self.process.map(|process| process.connection), message)
    }
}

//! Answers the engine's requests with criterion's or divan's hook, whose other end is `hooks/worker.rs`.
//!
//! The program's `main` fixes the order of its benchmarks. So one process is led forward past those that are not
//! wanted, and a new one starts only for a benchmark that lies behind it, or in another program.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use photofinish_core::model::units::Unit;
use photofinish_core::model::{Better, Problem, Side};
use photofinish_core::planning::Commands;
use photofinish_core::{stats, text};
use photofinish_formats::{CriterionId, Numbering};
use photofinish_protocol::extensions::RequestFlags;
use photofinish_protocol::{self as protocol, CAN_OVERLAP, FromEngine, FromWorker};
use serde::Deserialize;

use super::programs::{self, Reached};
use crate::Job;
use crate::harness::hooked;
use crate::harness::layouts::{Layout, Layouts};
use crate::lockstep::driver::{LockstepDriver, Needed};
use crate::lockstep::worker::connection::{Connection, parse};
use crate::lockstep::worker::{Conclusion, Fault, ReplyDeadline, Worker};
use crate::machine::procfs;
use crate::rounds::capture::Program;
use crate::rounds::driver::{Purpose, Source};
use crate::rounds::shell::Shell;

#[derive(Clone)]
pub(super) struct Hooked {
    harness: &'static str,
    programs: Rc<[Program]>,
    sources: Rc<HashMap<String, Source>>,
    layouts: Rc<Layouts>,
}

impl Hooked {
    pub fn driver(
        harness: &'static str,
        programs: &[Program],
        sources: HashMap<String, Source>,
        purpose: Purpose,
    ) -> Rc<Self> {
        Rc::new(Self {
            harness,
            programs: programs.into(),
            sources: Rc::new(sources),
            layouts: Rc::new(Layouts::new(purpose)),
        })
    }
}

impl LockstepDriver for Hooked {
    fn start<'a>(
        &self,
        job: Job<'a>,
        side: Side,
        commands: &'a Commands,
        _: Needed<'_>,
    ) -> io::Result<Box<dyn Worker + 'a>> {
        let (process, linked, to_start, benchmark, mapped_code, last_reply) = Default::default();
        let (suite, shell) = (self.clone(), Shell::new(job, side, commands));
        Ok(Box::new(HookWorker { suite, shell, process, linked, to_start, benchmark, mapped_code, last_reply }))
    }
}

struct HookWorker<'a> {
    suite: Hooked,
    shell: Shell<'a>,
    process: Option<Process>,
    /// This pair's layout of each program that has been started.
    linked: HashMap<usize, Option<Layout>>,
    /// The benchmark of a `start` that awaits its reply.
    to_start: Option<String>,
    benchmark: Benchmark,
    mapped_code: BTreeSet<PathBuf>,
    last_reply: Vec<u8>,
}

struct Process {
    connection: Connection,
    program: usize,
    names: Numbering,
    /// The benchmarks that it has come to.
    passed: HashSet<String>,
}

/// What is known of the current benchmark.
#[derive(Default)]
struct Benchmark {
    id: Option<CriterionId>,
    batch: u64,
    /// The nanoseconds a call, in the samples of the latest batch size.
    times: Vec<f64>,
    figures: Vec<Figure>,
}

#[derive(Deserialize)]
struct Figure {
    name: String,
    unit: String,
    /// For a rate, this is the amount that one call processes.
    each_call: f64,
}

/// The hook's messages, as far as they differ from the worker protocol's.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum FromHook {
    Sample {
        wall_ns: u64,
        #[serde(default)]
        figures: Vec<Figure>,
    },
    Finished,
    NeedsRounds {
        reason: String,
    },
    #[serde(other)]
    Other,
}

impl HookWorker<'_> {
    /// Leads a process to the benchmark, and tells it to start.
    fn go_to(&mut self, name: &str, limit: ReplyDeadline) -> Result<(), Fault> {
        let sources = Rc::clone(&self.suite.sources);
        let Source { selection, own_name } = sources.get(name).ok_or_else(hooked::unlisted)?;
        let is_ahead = |process: &Process| process.program == selection.program && !process.passed.contains(own_name);
        let process = match self.process.take() {
            Some(process) if is_ahead(&process) => self.process.insert(process),
            old => {
                old.into_iter().for_each(Process::end);
                self.spawn(selection.program, limit)?
            }
        };
        loop {
            if !process.passed.is_empty() {
                process.connection.send("next");
            }
            let reached: Reached = parse(&process.connection.receive(limit)?)?;
            let reached_name = process.names.distinct(&text::single_line(&reached.name));
            process.passed.insert(reached_name);
            if process.passed.contains(own_name) {
                process.connection.send("start");
                self.benchmark = Benchmark { id: reached.criterion, ..Benchmark::default() };
                return Ok(());
            }
        }
    }

    fn spawn(&mut self, program: usize, limit: ReplyDeadline) -> Result<&mut Process, Fault> {
        let mut own = self.suite.programs[program].clone();
        let layout = match self.linked.entry(program) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.suite.layouts.link(&self.shell, &own.directory.join(&own.path))?),
        };
        if let Some(layout) = layout {
            own.path.clone_from(&layout.path);
        }
        let command = programs::hooked_command(&self.shell, &own, self.suite.harness)?;
        let connection = hooked::spawn(&self.shell, command)?;
        let process = Process { connection, program, names: Numbering::default(), passed: HashSet::new() };
        let process = self.process.insert(process);
        process.connection.accept(limit)?;
        self.mapped_code.extend(process.connection.pid().into_iter().flat_map(procfs::mapped_code));
        Ok(process)
    }

    fn receive(&mut self, limit: ReplyDeadline) -> Result<FromWorker, Fault> {
        if let Some(name) = self.to_start.take() {
            self.go_to(&name, limit).map_err(|fault| match fault {
                Fault::Exited(status) if status.success() => hooked::unlisted(),
                fault => fault,
            })?;
        }
        self.last_reply = self.process.as_mut().ok_or_else(hooked::unlisted)?.connection.receive(limit)?;
        match parse(&self.last_reply)? {
            FromHook::Sample { wall_ns, figures } => {
                self.benchmark.times.push(wall_ns.max(1) as f64 / self.benchmark.batch as f64);
                self.benchmark.figures = figures;
            }
            FromHook::Finished => return Ok(hooked::finished(self.benchmark.metrics())),
            FromHook::NeedsRounds { reason } => return Err(Fault::NeedsRounds(reason)),
            FromHook::Other => {}
        }
        parse(&self.last_reply)
    }
}

impl Process {
    fn end(mut self) {
        self.connection.send("exit");
        self.connection.exits_alone();
    }
}

impl Benchmark {
    fn metrics(&self) -> Vec<protocol::Metric> {
        let throughput = self.id.as_ref().and_then(CriterionId::throughput).map(|(unit, each_call)| Figure {
            name: Unit::of(unit).quantity.to_owned(),
            unit: unit.to_owned(),
            each_call,
        });
        let time = stats::median(self.times.iter().copied());
        let metric = |Figure { name, unit, each_call }: &Figure| {
            let better = Unit::of(unit).better.unwrap_or(Better::Lower);
            let value = if better == Better::Higher { each_call * 1e9 / time? } else { *each_call };
            Some(hooked::metric(name, unit, better, value))
        };
        throughput.iter().chain(&self.figures).filter_map(metric).collect()
    }
}

impl Worker for HookWorker<'_> {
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
        let line = match message {
            FromEngine::Start { name, .. } => return self.to_start = Some(name.clone()),
            FromEngine::Sample { batch } => {
                if std::mem::replace(&mut self.benchmark.batch, *batch) != *batch {
                    self.benchmark.times.clear();
                }
                format!("{} {batch}", hooked::sample_request(flags))
            }
            FromEngine::Finish | FromEngine::Trim => "finish".to_owned(),
            FromEngine::Exit => "exit".to_owned(),
        };
        self.process.iter_mut().for_each(|process| process.connection.send(&line));
    }

    fn replies_within(&mut self, time: Duration) -> bool {
        // A start takes several messages, and is left to `reply`.
        self.to_start.is_some() || self.process.as_mut().is_none_or(|process| process.connection.replies_within(time))
    }

    fn reply(&mut self, limit: ReplyDeadline) -> Result<FromWorker, Fault> {
        let reply = self.receive(limit);
        self.process.iter().for_each(|process| process.connection.stop());
        reply
    }

    fn last_reply(&self) -> &[u8] {
        &self.last_reply
    }

    /// It depends on the benchmarks that the process has run before.
    fn times_first_call(&self) -> bool {
        false
    }

    fn conclusion(&mut self) -> Conclusion {
        let parameters = self.benchmark.id.iter().filter_map(CriterionId::parameter).collect();
        Conclusion { parameters, ..Conclusion::default() }
    }

    fn exits_alone(&mut self) -> bool {
        self.process.as_mut().is_none_or(|process| process.connection.exits_alone())
    }

    fn into_problem(self: Box<Self>, message: String) -> Problem {
        hooked::problem(self.process.map(|process| process.connection), message)
    }
}

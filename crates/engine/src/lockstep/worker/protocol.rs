//! A process that speaks the worker protocol.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use photofinish_core::config::TimeLimit;
use photofinish_core::model::{Problem, Side};
use photofinish_core::planning::SuitePlan;
use photofinish_protocol::extensions::{CatalogDetails, RUNS_IN_CHILD, RequestFlags, Timeouts};
use photofinish_protocol::{self as protocol, FromEngine, FromWorker};
use serde::Serialize;

use super::connection::{Connection, parse};
use super::{Fault, Greeting, ReplyDeadline, Worker, out_of_turn};
use crate::Job;
use crate::machine::procfs;

struct ProtocolWorker {
    connection: Connection,
    /// What to check when `run` succeeds without ever connecting.
    advice: &'static str,
    capabilities: Vec<String>,
    /// The benchmarks' own time limits, by the worker's names for them.
    timeouts: HashMap<String, Timeouts>,
    is_starting: bool,
    /// The process of the current benchmark, if that has one of its own.
    child: Option<i32>,
    last_reply: Vec<u8>,
}

pub(crate) fn spawn<'a>(
    job: Job<'a>,
    side: Side,
    command: Command,
    advice: &'static str,
) -> io::Result<Box<dyn Worker + 'a>> {
    let (capabilities, timeouts, is_starting, child, last_reply) = Default::default();
    let connection = Connection::spawn(job, side, command)?;
    Ok(Box::new(ProtocolWorker { connection, advice, capabilities, timeouts, is_starting, child, last_reply }))
}

impl ProtocolWorker {
    /// `run` may have to compile first, so connecting has the limit of a set-up.
    fn accept(&mut self, limit: TimeLimit) -> Result<(), Fault> {
        self.connection.accept(ReplyDeadline { timeout: limit.duration(), cutoff: None }).map_err(|fault| match fault {
            Fault::Exited(status) if status.success() => {
                Fault::Lost(format!("it ended without measuring anything; {}", self.advice))
            }
            Fault::Overdue => Fault::Lost(format!("it did not connect within the suite's setup_timeout of {limit}")),
            fault => fault,
        })
    }

    fn receive(&mut self, limit: ReplyDeadline) -> Result<FromWorker, Fault> {
        self.last_reply = self.connection.receive(limit)?;
        parse(&self.last_reply)
    }
}

impl Worker for ProtocolWorker {
    fn handshake(&mut self, plan: &SuitePlan) -> Result<Greeting, Fault> {
        self.accept(plan.setup_timeout)?;
        // Importing a large project takes longer than any one call should.
        let limit =
            plan.timeout.duration().max(TimeLimit::minutes::<5>().duration()).min(plan.setup_timeout.duration());
        let overdue = |fault| match fault {
            Fault::Overdue => Fault::Lost(format!("it did not list its benchmarks within {} s", limit.as_secs())),
            fault => fault,
        };
        let limit = ReplyDeadline { timeout: limit, cutoff: None };
        match self.receive(limit).map_err(overdue)? {
            FromWorker::Hello { version: protocol::VERSION, capabilities } => self.capabilities = capabilities,
            FromWorker::Hello { version, .. } => {
                let ours = protocol::VERSION;
                return Err(Fault::Lost(format!(
                    "it speaks worker protocol {version}, and this Photofinish speaks {ours}"
                )));
            }
            other => return Err(Fault::Lost(out_of_turn(&other))),
        }
        match self.reply(limit).map_err(overdue)? {
            FromWorker::Catalog(catalog) => {
                let CatalogDetails { benchmarks, left_out, .. } = parse(&self.last_reply)?;
                self.timeouts = benchmarks.into_iter().map(|timeouts| (timeouts.name.clone(), timeouts)).collect();
                let functions = parse::<protocol::Functions>(&self.last_reply)?.functions.into_iter().collect();
                Ok(Greeting { catalog, functions, left_out })
            }
            FromWorker::Failed { reason, .. } => Err(Fault::Lost(reason)),
            other => Err(Fault::Lost(out_of_turn(&other))),
        }
    }

    fn can(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|own| own == capability)
    }

    fn timeouts(&self, name: &str) -> Timeouts {
        self.timeouts.get(name).cloned().unwrap_or_default()
    }

    fn pid(&self) -> Option<i32> {
        self.connection.pid()
    }

    fn benchmark_process(&self) -> Option<i32> {
        self.child.or(self.pid())
    }

    fn mapped_code(&self) -> Vec<PathBuf> {
        self.pid().into_iter().flat_map(procfs::mapped_code).collect()
    }

    fn request(&mut self, message: &FromEngine, flags: RequestFlags) {
        #[derive(Serialize)]
        struct Request<'a> {
            #[serde(flatten)]
            message: &'a FromEngine,
            #[serde(flatten)]
            flags: RequestFlags,
        }
        self.is_starting = matches!(message, FromEngine::Start { .. });
        self.connection.send(&serde_json::to_string(&Request { message, flags }).unwrap_or_default());
    }

    fn replies_within(&mut self, time: Duration) -> bool {
        self.connection.replies_within(time)
    }

    fn reply(&mut self, limit: ReplyDeadline) -> Result<FromWorker, Fault> {
        let reply = self.receive(limit);
        self.connection.stop();
        if self.is_starting && self.can(RUNS_IN_CHILD) {
            self.child = self.connection.latest_other_process();
        }
        reply
    }

    fn last_reply(&self) -> &[u8] {
        &self.last_reply
    }

    fn exits_alone(&mut self) -> bool {
        self.connection.exits_alone()
    }

    fn into_problem(self: Box<Self>, message: String) -> Problem {
        self.connection.into_problem(message)
    }
}

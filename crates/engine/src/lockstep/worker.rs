//! One worker process, and the engine's end of the protocol.

use std::collections::HashMap;
use std::fs;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
use std::time::{Duration, Instant};

use nix::sys::socket::getsockopt;
use nix::sys::socket::sockopt::PeerCredentials;
use photofinish_core::config::TimeLimit;
use photofinish_core::model::{Problem, Side};
use photofinish_core::text;
use photofinish_launcher::{Cancel, Ending, Output, ProcessTree, describe_exit};
use photofinish_protocol::extensions::{CatalogDetails, RUNS_IN_CHILD, RequestFlags, Timeouts};
use photofinish_protocol::{self as protocol, Catalog, FromEngine, FromWorker};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Job;
use crate::workspace::setup::LOG_TAIL_BYTES;
use crate::workspace::spawn::Phase;

/// How often a wait checks whether the worker has died or the job is cancelled.
const POLL: Duration = Duration::from_millis(200);
/// How long a worker gets to end by itself, once it has closed its socket or been told to exit.
const GRACE: Duration = Duration::from_secs(10);

pub(crate) enum Fault {
    Cancelled,
    /// The worker died, or broke the protocol. It is of no further use.
    Lost(String),
    /// It gave no answer within [`ReplyDeadline::timeout`].
    Overdue,
    CutOff,
}

#[derive(Clone, Copy)]
pub(crate) struct ReplyDeadline {
    pub timeout: Duration,
    /// The end of the budget.
    pub cutoff: Option<Instant>,
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Lost(format!("the connection to the process failed: {error}"))
    }
}

pub(crate) struct Worker {
    tree: ProcessTree,
    output: Output,
    listener: UnixListener,
    connection: Option<BufReader<UnixStream>>,
    /// The process that connected, which may be a descendant of the one we started.
    pub pid: i32,
    capabilities: Vec<String>,
    /// The benchmarks' own time limits, by the worker's names for them.
    timeouts: HashMap<String, Timeouts>,
    /// The modules that its catalog leaves out.
    pub left_out: Vec<String>,
    last_reply: Vec<u8>,
    cancel: Cancel,
}

impl Worker {
    pub fn spawn(job: Job<'_>, side: Side, mut command: Command) -> io::Result<Self> {
        let socket = job.workspace.mounts(side).sockets.join("worker");
        let _ = fs::remove_file(&socket);
        let listener = UnixListener::bind(&socket)?;
        listener.set_nonblocking(true)?;
        job.workspace.chown_to_job(&socket)?;
        command.env(protocol::SOCKET_VARIABLE, job.workspace.path_in_sandbox(side, &socket));
        let (tree, output) = job.spawn(side, Phase::Measuring, command, 2 * LOG_TAIL_BYTES)?;
        let cancel = job.cancel.clone();
        let (connection, pid, capabilities, timeouts, left_out, last_reply) = Default::default();
        Ok(Self { tree, output, listener, connection, pid, capabilities, timeouts, left_out, last_reply, cancel })
    }

    /// Waits for the catalog, with the text of its functions, and leaves the worker stopped. `run` may have to compile
    /// first, so connecting has the limit of a set-up.
    pub fn handshake(
        &mut self,
        connect_limit: TimeLimit,
        step_limit: TimeLimit,
        advice: &str,
    ) -> Result<(Catalog, HashMap<String, String>), Fault> {
        let stream = self.accept(connect_limit, advice)?;
        stream.set_read_timeout(Some(POLL))?;
        stream.set_write_timeout(Some(GRACE))?;
        self.pid = process_of(&stream)?;
        // It fails only if the process has already ended, which the first read then reports.
        let _ = self.tree.adopt(self.pid);
        self.connection = Some(BufReader::new(stream));
        // Importing a large project takes longer than any one call should.
        let limit = step_limit.duration().max(TimeLimit::minutes::<5>().duration()).min(connect_limit.duration());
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
                let CatalogDetails { benchmarks, left_out, .. } = self.further_fields()?;
                self.left_out = left_out;
                self.timeouts = benchmarks.into_iter().map(|timeouts| (timeouts.name.clone(), timeouts)).collect();
                Ok((catalog, self.further_fields::<protocol::Functions>()?.functions.into_iter().collect()))
            }
            FromWorker::Failed { reason, .. } => Err(Fault::Lost(reason)),
            other => Err(Fault::Lost(out_of_turn(&other))),
        }
    }

    pub fn can(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|own| own == capability)
    }

    pub fn timeouts(&self, name: &str) -> Timeouts {
        self.timeouts.get(name).cloned().unwrap_or_default()
    }

    /// The process that runs the current benchmark. Call it once, after the reply to `start`.
    pub fn benchmark_process(&mut self) -> i32 {
        let connections = std::iter::from_fn(|| self.can(RUNS_IN_CHILD).then(|| self.listener.accept().ok())?);
        connections.filter_map(|(stream, _)| process_of(&stream).ok()).last().unwrap_or(self.pid)
    }

    /// Reads the [extensions](protocol::extensions) of the last reply.
    pub fn further_fields<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        parse(&self.last_reply)
    }

    /// Lets the worker run. [`reply`](Self::reply) must follow, unless it is told to exit.
    pub fn request(&mut self, message: &FromEngine, flags: RequestFlags) {
        #[derive(Serialize)]
        struct Request<'a> {
            #[serde(flatten)]
            message: &'a FromEngine,
            #[serde(flatten)]
            flags: RequestFlags,
        }
        self.tree.resume();
        // A failure to write shows up in the next read, with its cause.
        if let (Some(connection), Ok(line)) = (&mut self.connection, serde_json::to_string(&Request { message, flags }))
        {
            let _ = connection.get_mut().write_all(format!("{line}\n").as_bytes());
        }
    }

    pub fn replies_within(&mut self, time: Duration) -> bool {
        let Some(connection) = &mut self.connection else { return true };
        let started = Instant::now();
        while connection.fill_buf().is_err_and(|error| is_pause(&error)) {
            if started.elapsed() + POLL / 2 >= time {
                return false;
            }
        }
        true
    }

    /// Waits for the reply, then stops the worker so that its background threads cannot slow the other side.
    pub fn reply(&mut self, limit: ReplyDeadline) -> Result<FromWorker, Fault> {
        let reply = self.receive(limit);
        self.tree.stop();
        reply
    }

    /// Waits up to [`GRACE`] for the worker to exit. Returns false if `run` went on to start a second worker.
    pub fn exits_alone(&mut self) -> bool {
        let second_came = Cancel::default();
        let _ = photofinish_launcher::wait(&mut self.tree, GRACE, &second_came, || {
            if self.listener.accept().is_ok() || self.cancel.is_raised() {
                second_came.raise();
            }
        });
        !second_came.is_raised() || self.cancel.is_raised()
    }

    /// Kills the worker, and keeps the end of what it printed.
    pub fn into_problem(self, message: String) -> Problem {
        drop(self.tree);
        let output = String::from_utf8_lossy(&self.output.take_rest()).into_owned();
        Problem { message, log: text::tail(text::printable(&output).trim_end(), LOG_TAIL_BYTES).to_owned() }
    }

    fn accept(&mut self, limit: TimeLimit, advice: &str) -> Result<UnixStream, Fault> {
        let started = Instant::now();
        loop {
            // Check for an exit before accepting, or a worker that connects and ends in between would be missed.
            let status = self.tree.exit_status()?;
            match (self.listener.accept(), status) {
                (Ok((stream, _)), _) => return Ok(stream),
                (Err(error), _) if error.kind() != ErrorKind::WouldBlock => return Err(error.into()),
                _ if self.cancel.is_raised() => return Err(Fault::Cancelled),
                (_, Some(status)) if status.success() => {
                    return Err(Fault::Lost(format!("it ended without measuring anything; {advice}")));
                }
                (_, Some(status)) => return Err(Fault::Lost(format!("the process {}", describe_exit(status)))),
                _ if started.elapsed() > limit.duration() => {
                    return Err(Fault::Lost(format!("it did not connect within the suite's setup_timeout of {limit}")));
                }
                _ => std::thread::sleep(Duration::from_millis(5)),
            }
        }
    }

    fn receive(&mut self, limit: ReplyDeadline) -> Result<FromWorker, Fault> {
        self.last_reply = self.receive_line(limit)?;
        parse(&self.last_reply)
    }

    fn receive_line(&mut self, limit: ReplyDeadline) -> Result<Vec<u8>, Fault> {
        let mut line = Vec::new();
        let mut waited = Duration::ZERO;
        loop {
            if self.cancel.is_raised() {
                return Err(Fault::Cancelled);
            }
            let Some(connection) = &mut self.connection else { return Err(self.lost_process()) };
            let room = (protocol::MAX_MESSAGE_BYTES - line.len()) as u64;
            match connection.take(room).read_until(b'\n', &mut line) {
                Ok(_) if line.ends_with(b"\n") => return Ok(line),
                Ok(_) if line.len() == protocol::MAX_MESSAGE_BYTES => {
                    return Err(Fault::Lost("it sent a message longer than the limit of 16 MiB".to_owned()));
                }
                Err(error) if is_pause(&error) => {}
                Ok(_) | Err(_) => return Err(self.lost_process()),
            }
            // A child of a dead worker may still hold the socket open.
            if self.tree.exit_status()?.is_some() {
                return Err(self.lost_process());
            }
            // Count polls instead of reading a clock, so that time during which we were suspended is not a hang.
            waited += POLL;
            if waited >= limit.timeout {
                return Err(Fault::Overdue);
            }
            if limit.cutoff.is_some_and(|cutoff| Instant::now() + POLL > cutoff) {
                return Err(Fault::CutOff);
            }
        }
    }

    fn lost_process(&mut self) -> Fault {
        match photofinish_launcher::wait(&mut self.tree, GRACE, &self.cancel, || ()) {
            Ok(Ending::Exited(status)) => Fault::Lost(format!("the process {}", describe_exit(status))),
            Ok(Ending::Cancelled) => Fault::Cancelled,
            Ok(Ending::TimedOut) | Err(_) => Fault::Lost("the process closed its connection".to_owned()),
        }
    }
}

fn process_of(stream: &UnixStream) -> io::Result<i32> {
    Ok(getsockopt(stream, PeerCredentials)?.pid())
}

fn parse<T: DeserializeOwned>(line: &[u8]) -> Result<T, Fault> {
    serde_json::from_slice(line).map_err(|error| {
        let cause = text::shorten(&error.to_string(), 200);
        Fault::Lost(format!("it sent a message that is not in the worker protocol: {cause}"))
    })
}

fn is_pause(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}

pub(crate) fn out_of_turn(message: &FromWorker) -> String {
    let message = serde_json::to_string(message).unwrap_or_default();
    format!("it sent a message out of turn: {}", text::shorten(&message, 100))
}

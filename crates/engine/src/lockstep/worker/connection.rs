//! One process that connects to the engine's socket, and the lines that pass between the two.

use std::fs;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::socket::getsockopt;
use nix::sys::socket::sockopt::PeerCredentials;
use photofinish_core::model::{Problem, Side};
use photofinish_core::text;
use photofinish_launcher::{Cancel, Ending, Output, ProcessTree};
use photofinish_protocol as protocol;
use serde::de::DeserializeOwned;

use crate::workspace::setup::LOG_TAIL_BYTES;
use crate::workspace::spawn::Phase;
use crate::{EngineError, Job};

/// How often a wait checks whether the worker has died or the job is cancelled.
const POLL: Duration = Duration::from_millis(200);
/// How long a worker gets to end by itself, once it has closed its socket or been told to exit.
const GRACE: Duration = Duration::from_secs(10);
/// A set-up gets this many times the suite's `timeout`, since it may build far more data than one call reads.
pub(crate) const SET_UP_TIMEOUTS: u32 = 5;

pub(crate) enum Fault {
    /// Neither commit is to blame.
    Engine(EngineError),
    Exited(ExitStatus),
    /// The worker broke the protocol or its connection. It is of no further use.
    Lost(String),
    /// For this reason, the benchmark can only be measured by the harness's own short runs.
    NeedsRounds(String),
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

impl ReplyDeadline {
    /// For a set-up that comes within a sample.
    pub fn for_a_set_up(self) -> Self {
        Self { timeout: self.timeout.saturating_mul(SET_UP_TIMEOUTS), ..self }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Lost(format!("the connection to the process failed: {error}"))
    }
}

pub(crate) struct Connection {
    tree: ProcessTree,
    output: Output,
    listener: UnixListener,
    /// The stream, and the process at its other end.
    peer: Option<(BufReader<UnixStream>, i32)>,
    cancel: Cancel,
}

impl Connection {
    pub fn spawn(job: Job<'_>, side: Side, mut command: Command) -> io::Result<Self> {
        let socket = job.workspace.mounts(side).sockets.join("worker");
        let _ = fs::remove_file(&socket);
        let listener = UnixListener::bind(&socket)?;
        listener.set_nonblocking(true)?;
        job.workspace.chown_to_job(&socket)?;
        command.env(protocol::SOCKET_VARIABLE, job.workspace.path_in_sandbox(side, &socket));
        let (tree, output) = job.spawn(side, Phase::Measuring, command, 2 * LOG_TAIL_BYTES)?;
        Ok(Self { tree, output, listener, peer: None, cancel: job.cancel.clone() })
    }

    /// Waits until a process connects.
    pub fn accept(&mut self, limit: ReplyDeadline) -> Result<(), Fault> {
        let started = Instant::now();
        let stream = loop {
            // Check for an exit before accepting, or a worker that connects and ends in between would be missed.
            let status = self.tree.exit_status()?;
            match (self.listener.accept(), status) {
                (Ok((stream, _)), _) => break stream,
                (Err(error), _) if error.kind() != ErrorKind::WouldBlock => return Err(error.into()),
                _ if self.cancel.is_raised() => return Err(Fault::Engine(EngineError::Cancelled)),
                (_, Some(status)) => return Err(Fault::Exited(status)),
                _ if started.elapsed() > limit.timeout => return Err(Fault::Overdue),
                _ if limit.cutoff.is_some_and(|cutoff| Instant::now() > cutoff) => return Err(Fault::CutOff),
                // However the wait ends, the loop looks again.
                _ => drop(poll(&mut [PollFd::new(self.listener.as_fd(), PollFlags::POLLIN)], 5_u8)),
            }
        };
        stream.set_read_timeout(Some(POLL))?;
        stream.set_write_timeout(Some(GRACE))?;
        let pid = process_of(&stream)?;
        // It fails only if the process has already ended, which the first read then reports.
        let _ = self.tree.adopt(pid);
        self.peer = Some((BufReader::new(stream), pid));
        Ok(())
    }

    /// The process that connected, which may be a descendant of the one we started.
    pub fn pid(&self) -> Option<i32> {
        self.peer.as_ref().map(|(_, pid)| *pid)
    }

    /// The last of the further processes that have connected since this was last asked.
    pub fn latest_other_process(&self) -> Option<i32> {
        let connections = std::iter::from_fn(|| self.listener.accept().ok());
        connections.filter_map(|(stream, _)| process_of(&stream).ok()).last()
    }

    /// Lets the process run, and gives it a line.
    pub fn send(&mut self, line: &str) {
        self.tree.resume();
        if let Some((stream, _)) = &mut self.peer {
            // A failure to write shows up in the next read, with its cause.
            let _ = stream.get_mut().write_all(format!("{line}\n").as_bytes());
        }
    }

    pub fn stop(&self) {
        self.tree.stop();
    }

    pub fn replies_within(&mut self, time: Duration) -> bool {
        let Some((connection, _)) = &mut self.peer else { return true };
        let started = Instant::now();
        while connection.fill_buf().is_err_and(|error| is_pause(&error)) {
            if started.elapsed() + POLL / 2 >= time {
                return false;
            }
        }
        true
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

    pub fn receive(&mut self, limit: ReplyDeadline) -> Result<Vec<u8>, Fault> {
        let mut line = Vec::new();
        let mut waited = Duration::ZERO;
        loop {
            if self.cancel.is_raised() {
                return Err(Fault::Engine(EngineError::Cancelled));
            }
            let Some((connection, _)) = &mut self.peer else { return Err(self.lost_process()) };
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
            Ok(Ending::Exited(status)) => Fault::Exited(status),
            Ok(Ending::Cancelled) => Fault::Engine(EngineError::Cancelled),
            Ok(Ending::TimedOut) | Err(_) => Fault::Lost("the process closed its connection".to_owned()),
        }
    }
}

fn process_of(stream: &UnixStream) -> io::Result<i32> {
    Ok(getsockopt(stream, PeerCredentials)?.pid())
}

pub(crate) fn parse<T: DeserializeOwned>(line: &[u8]) -> Result<T, Fault> {
    serde_json::from_slice(line).map_err(|error| {
        let cause = text::shorten(&error.to_string(), 200);
        Fault::Lost(format!("it sent a message that is not in the worker protocol: {cause}"))
    })
}

fn is_pause(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}

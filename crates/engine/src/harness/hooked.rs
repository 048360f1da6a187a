//! What the workers for hooked harnesses share.

use std::process::Command;

use photofinish_core::model::{Better, Problem};
use photofinish_protocol::extensions::RequestFlags;
use photofinish_protocol::{self as protocol, FromWorker};

use crate::error::io_error;
use crate::lockstep::worker::Fault;
use crate::lockstep::worker::connection::Connection;
use crate::rounds::shell::{RoundError, Shell};

impl From<RoundError> for Fault {
    fn from(error: RoundError) -> Self {
        match error {
            RoundError::Commit(problem) => Self::Lost(problem.message),
            RoundError::CutOff => Self::CutOff,
            RoundError::Engine(error) => Self::Engine(error),
        }
    }
}

pub(super) fn spawn(shell: &Shell<'_>, command: Command) -> Result<Connection, Fault> {
    let spawned = Connection::spawn(shell.job, shell.side, command);
    spawned.map_err(|error| Fault::Engine(io_error(format!("start {}'s benchmark program", shell.side))(error)))
}

/// The word with which a hook is asked for a sample.
pub(super) fn sample_request(flags: RequestFlags) -> &'static str {
    if flags.profile { "profile" } else { "sample" }
}

pub(super) fn unlisted() -> Fault {
    Fault::Lost("its program listed it, and then ended without running it".to_owned())
}

pub(super) fn metric(name: &str, unit: &str, better: Better, value: f64) -> protocol::Metric {
    let better = if better == Better::Lower { protocol::Better::Lower } else { protocol::Better::Higher };
    protocol::Metric { name: name.to_owned(), unit: unit.to_owned(), better, value, gated: false }
}

pub(super) fn finished(metrics: Vec<protocol::Metric>) -> FromWorker {
    FromWorker::Finished { metrics, bytes: None, origins: Vec::new() }
}

pub(super) fn problem(connection: Option<Connection>, message: String) -> Problem {
    match connection {
        Some(connection) => connection.into_problem(message),
        None => Problem::new(message),
    }
}

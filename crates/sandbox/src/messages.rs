//! What we and the first process inside say to each other, as JSON lines on its standard input.

use std::ffi::OsString;
use std::io::{self, BufRead, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Limit;
use crate::account::Account;

/// The command to start. Its variables are sent here so that they cannot affect bubblewrap or init, which may be root.
#[derive(Serialize, Deserialize)]
pub(crate) struct StartRequest {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub variables: Vec<(OsString, OsString)>,
    pub account: Account,
    pub most_memory: u64,
    pub most_processes: u64,
    pub most_disk: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Event {
    Started,
    Exited { raw_status: i32, time: Duration },
    LimitExceeded(Limit),
}

pub(crate) fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    to.write_all(format!("{}\n", serde_json::to_string(message)?).as_bytes())
}

pub(crate) fn receive<T: DeserializeOwned>(from: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    from.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

//! Runs one command in a bubblewrap sandbox of its own.

use std::ffi::OsStr;
use std::io::{self, BufReader};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::time::Duration;

use photofinish_core::text;
use photofinish_launcher::{Output, ProcessTree, Supervisor, daemon};

use crate::files::BUBBLEWRAP;
use crate::host::stage::Stage;
use crate::inside::init;
use crate::messages::{self, Event, StartRequest};
use crate::{Limit, Mounts, Sandbox};

/// What the first process needs as root: to become the job's user, and to read how much memory that shares.
const ROOTS_CAPABILITIES: [&str; 3] = ["CAP_SETUID", "CAP_SETGID", "CAP_SYS_PTRACE"];
/// Set when there is no network, so that cargo and uv use what set-up has fetched, or fail at once.
const OFFLINE: [(&str, &str); 2] = [("CARGO_NET_OFFLINE", "true"), ("UV_OFFLINE", "1")];

pub struct SandboxedCommand<'a> {
    pub sandbox: &'a Sandbox,
    pub mounts: &'a Mounts,
    pub has_network: bool,
    pub devices: &'a [PathBuf],
    /// Called, from any thread, when the command exceeds a limit.
    pub on_limit: Arc<dyn Fn(Limit) + Send + Sync>,
}

impl SandboxedCommand<'_> {
    /// Returns once the command has started, so that a sandbox's failure is never blamed on a commit.
    /// Nothing else may be running in the directories of `mounts`.
    pub fn spawn(self, command: &Command, kept_bytes: usize) -> io::Result<(ProcessTree, Output)> {
        let mut stage = self.sandbox.drops_root_outside.then(Stage::default);
        let mut bubblewrap = self.bubblewrap(stage.as_mut())?;
        let (line, their_end) = UnixStream::pair()?;
        let on_limit = Arc::clone(&self.on_limit);
        let (output, writer) =
            Output::watched_pipe(kept_bytes, self.sandbox.settings.limits.log.0, move || on_limit(Limit::Log))?;
        bubblewrap.stdin(OwnedFd::from(their_end)).stdout(writer.try_clone()?).stderr(writer).process_group(0);
        let mut child = match stage {
            Some(stage) => stage.spawn(&mut bubblewrap, self.sandbox.account)?,
            None => bubblewrap.spawn()?,
        };
        drop(bubblewrap);

        let mut init = Init { line: BufReader::new(line), on_limit: Arc::clone(&self.on_limit) };
        let answer = messages::send(init.line.get_ref(), &self.request(command));
        if matches!(answer.and_then(|()| messages::receive(&mut init.line)), Ok(Event::Started)) {
            return Ok((ProcessTree::supervised(child, Box::new(init)), output));
        }
        init.shut_down();
        let status = child.wait()?;
        let said = text::one_line(String::from_utf8_lossy(&output.take_rest()).trim(), 500);
        Err(io::Error::other(format!("the sandbox did not start ({status}): {said}")))
    }

    fn bubblewrap(&self, stage: Option<&mut Stage>) -> io::Result<Command> {
        let mut command = Command::new(BUBBLEWRAP);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.args(["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]);
        command.args(["--as-pid-1", "--new-session", "--hostname", "localhost", "--chdir", "/"]);
        command.args((!self.has_network).then_some("--unshare-net"));
        if self.sandbox.account.drops_root && stage.is_none() {
            command.args(["--cap-drop", "ALL"]).args(ROOTS_CAPABILITIES.iter().flat_map(|name| ["--cap-add", name]));
        } else {
            command.arg("--unshare-user");
        }
        self.sandbox.view.mount(&mut command, self.mounts, self.devices, stage)?;
        let program = &self.sandbox.program;
        command.arg("--").arg(daemon::path_through_descriptor(program));
        command.args([init::COMMAND, &program.as_raw_fd().to_string()]);
        daemon::share_descriptor(&mut command, Arc::clone(program));
        Ok(command)
    }

    fn request(&self, command: &Command) -> StartRequest {
        let offline = OFFLINE.iter().filter(|_| !self.has_network).map(|(name, value)| (name.into(), value.into()));
        let variables = command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
        let limits = &self.sandbox.settings.limits;
        StartRequest {
            program: command.get_program().to_owned(),
            arguments: command.get_args().map(OsStr::to_owned).collect(),
            variables: variables.chain(offline).collect(),
            account: self.sandbox.account,
            most_memory: limits.memory.0,
            most_processes: limits.processes,
            most_disk: limits.disk.0,
        }
    }
}

/// Our end of the socket to the sandbox's first process.
struct Init {
    line: BufReader<UnixStream>,
    on_limit: Arc<dyn Fn(Limit) + Send + Sync>,
}

impl Supervisor for Init {
    fn shut_down(&mut self) {
        let _ = self.line.get_ref().shutdown(Shutdown::Write);
    }

    fn final_status(&mut self) -> Option<(ExitStatus, Duration)> {
        let _ = self.line.get_ref().set_nonblocking(true);
        let mut ending = None;
        while let Ok(event) = messages::receive(&mut self.line) {
            match event {
                Event::Started => {}
                Event::Exited { raw_status, time } => ending = Some((ExitStatus::from_raw(raw_status), time)),
                Event::LimitExceeded(limit) => (self.on_limit)(limit),
            }
        }
        ending
    }
}

//! A child and its descendants, handled as one.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::{Pid, getpgid, getpgrp};

/// A script that reads process group ids, and kills those groups when its input closes, even if we die by SIGKILL.
/// A parent-death signal would reach only the direct child.
const WATCHDOG: &str = r#"while read -r group; do groups="$groups -$group"; done; kill -s KILL -- $groups"#;

/// A process that runs a command for us. When it ends, so does every process that the command started.
pub trait Supervisor: Send {
    /// Tells the supervisor to end.
    fn shut_down(&mut self);

    /// The command's exit status and run time, once the supervisor has ended. `None` if the command was cut short.
    fn final_status(&mut self) -> Option<(ExitStatus, Duration)>;
}

enum Cleanup {
    Watchdog(Child),
    Supervisor(Box<dyn Supervisor>),
}

/// Dropping it kills every process in it.
pub struct ProcessTree {
    child: Child,
    groups: Vec<Pid>,
    keeper: Cleanup,
    pub(crate) started: Instant,
    /// The command's exit status and run time, as a supervisor reported them.
    pub(crate) final_status: Option<(ExitStatus, Duration)>,
}

impl ProcessTree {
    /// Takes the command by value, so that its ends of any pipes close here.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let mut watchdog = (crate::command("sh").args(["-c", WATCHDOG]).current_dir("/"))
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let started = Instant::now();
        let child = command.process_group(0).spawn().inspect_err(|_| end(&mut watchdog))?;
        let mut tree =
            Self { child, groups: Vec::new(), keeper: Cleanup::Watchdog(watchdog), started, final_status: None };
        tree.watch(tree.leader())?;
        Ok(tree)
    }

    /// A tree whose `child` ends with `supervisor`. `stop` and `resume` reach only the groups that `adopt` adds.
    pub fn supervised(child: Child, supervisor: Box<dyn Supervisor>) -> Self {
        let keeper = Cleanup::Supervisor(supervisor);
        Self { child, groups: Vec::new(), keeper, started: Instant::now(), final_status: None }
    }

    /// Adds the group of a descendant that a wrapper, such as `timeout`, has moved out of ours.
    pub fn adopt(&mut self, pid: i32) -> io::Result<()> {
        let group = getpgid(Some(Pid::from_raw(pid)))?;
        if self.groups.contains(&group) || group == getpgrp() || group.as_raw() <= 1 {
            return Ok(());
        }
        self.watch(group)
    }

    pub fn stop(&self) {
        self.signal(Signal::SIGSTOP);
    }

    pub fn resume(&self) {
        self.signal(Signal::SIGCONT);
    }

    pub fn leader(&self) -> Pid {
        Pid::from_raw(self.child.id().cast_signed())
    }

    /// How the first process ended, if it has.
    pub fn exit_status(&mut self) -> io::Result<Option<ExitStatus>> {
        // While a profile traces the process, `try_wait` would take one of its stops for its end.
        let peeked = waitid(Id::Pid(self.leader()), WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT);
        if peeked.is_ok_and(|status| !matches!(status, WaitStatus::Exited(..) | WaitStatus::Signaled(..))) {
            return Ok(None);
        }
        let Some(status) = self.child.try_wait()? else { return Ok(None) };
        if let (Cleanup::Supervisor(supervisor), None) = (&mut self.keeper, self.final_status) {
            self.final_status = supervisor.final_status();
        }
        Ok(Some(self.final_status.map_or(status, |(status, _)| status)))
    }

    fn watch(&mut self, group: Pid) -> io::Result<()> {
        self.groups.push(group);
        let Cleanup::Watchdog(Child { stdin: Some(input), .. }) = &mut self.keeper else { return Ok(()) };
        writeln!(input, "{group}")
    }

    fn signal(&self, signal: Signal) {
        for group in &self.groups {
            // The only error is that the group has already ended.
            let _ = killpg(*group, signal);
        }
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
        match &mut self.keeper {
            Cleanup::Watchdog(watchdog) => {
                end(watchdog);
                end(&mut self.child);
            }
            // The supervisor is not killed, since its orderly exit proves that no descendant is left.
            Cleanup::Supervisor(supervisor) => {
                supervisor.shut_down();
                let _ = self.child.wait();
                supervisor.final_status();
            }
        }
    }
}

fn end(child: &mut Child) {
    let _ = child.kill();
    let _ = child.wait();
}

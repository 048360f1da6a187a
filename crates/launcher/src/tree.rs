//! A child and its descendants, handled as one.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, getpgid, getpgrp};

/// Collects process group ids until its input closes, which also happens when we are killed
/// outright. A parent-death signal would reach the direct child alone.
const WATCHDOG: &str = r#"while read -r group; do groups="$groups -$group"; done; kill -s KILL -- $groups"#;

/// A process that runs a command for us, and takes all that the command has started along when it ends.
pub trait Supervisor: Send {
    /// Tells it to end.
    fn dismiss(&mut self);

    /// Once it has ended: how the command did and how long that lived, unless it was cut short.
    fn last_word(&mut self) -> Option<(ExitStatus, Duration)>;
}

enum Keeper {
    Watchdog(Child),
    Supervisor(Box<dyn Supervisor>),
}

/// Dropping it kills every process in it.
pub struct ProcessTree {
    child: Child,
    groups: Vec<Pid>,
    keeper: Keeper,
    pub(crate) started: Instant,
    /// What a supervisor has said of the command.
    pub(crate) last_word: Option<(ExitStatus, Duration)>,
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
        let leader = Pid::from_raw(child.id().cast_signed());
        let mut tree = Self { child, groups: Vec::new(), keeper: Keeper::Watchdog(watchdog), started, last_word: None };
        tree.watch(leader)?;
        Ok(tree)
    }

    /// `child` ends when `supervisor` does. Only the groups that are adopted can be stopped.
    pub fn supervised(child: Child, supervisor: Box<dyn Supervisor>) -> Self {
        let keeper = Keeper::Supervisor(supervisor);
        Self { child, groups: Vec::new(), keeper, started: Instant::now(), last_word: None }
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
        let Some(status) = self.child.try_wait()? else { return Ok(None) };
        if let (Keeper::Supervisor(supervisor), None) = (&mut self.keeper, self.last_word) {
            self.last_word = supervisor.last_word();
        }
        Ok(Some(self.last_word.map_or(status, |(status, _)| status)))
    }

    fn watch(&mut self, group: Pid) -> io::Result<()> {
        self.groups.push(group);
        let Keeper::Watchdog(Child { stdin: Some(input), .. }) = &mut self.keeper else { return Ok(()) };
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
            Keeper::Watchdog(watchdog) => {
                end(watchdog);
                end(&mut self.child);
            }
            // Not killed: its own end is what tells us that nothing is left.
            Keeper::Supervisor(supervisor) => {
                supervisor.dismiss();
                let _ = self.child.wait();
                supervisor.last_word();
            }
        }
    }
}

fn end(child: &mut Child) {
    let _ = child.kill();
    let _ = child.wait();
}

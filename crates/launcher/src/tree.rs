//! A child and its descendants, handled as one.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Instant;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, getpgid, getpgrp};

/// Collects process group ids until its input closes, which also happens when we are killed
/// outright. A parent-death signal would reach the direct child alone.
const WATCHDOG: &str = r#"while read -r group; do groups="$groups -$group"; done; kill -s KILL -- $groups"#;

/// Dropping it kills every process in it.
pub struct ProcessTree {
    child: Child,
    groups: Vec<Pid>,
    watchdog: Child,
    pub(crate) started: Instant,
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
        let mut tree = Self { child, groups: Vec::new(), watchdog, started };
        tree.watch(leader)?;
        Ok(tree)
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

    pub(crate) fn leader(&self) -> Pid {
        Pid::from_raw(self.child.id().cast_signed())
    }

    /// How the first process ended, if it has.
    pub fn exit_status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    fn watch(&mut self, group: Pid) -> io::Result<()> {
        self.groups.push(group);
        self.watchdog.stdin.as_mut().map_or(Ok(()), |input| writeln!(input, "{group}"))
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
        end(&mut self.watchdog);
        end(&mut self.child);
    }
}

fn end(child: &mut Child) {
    let _ = child.kill();
    let _ = child.wait();
}

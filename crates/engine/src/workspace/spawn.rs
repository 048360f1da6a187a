//! Starts a suite's commands, in the sandbox if the job has one.

use std::io;
use std::process::Command;
use std::sync::Arc;

use photofinish_core::model::Side;
use photofinish_launcher::{Output, ProcessTree};
use photofinish_sandbox::SandboxedCommand;

use crate::Job;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    SetUp,
    Measuring,
}

impl Job<'_> {
    /// A command of the suite's, in one side's checkout. It is for [`spawn`](Self::spawn) alone.
    pub(crate) fn shell(&self, side: Side, script: &str) -> Command {
        let mut shell = self.workspace.shell(side, script);
        self.gpu.grant(&mut shell);
        shell
    }

    /// Of its output that has not been taken, the last `kept_bytes` stay.
    pub(crate) fn spawn(
        &self,
        side: Side,
        phase: Phase,
        mut command: Command,
        kept_bytes: usize,
    ) -> io::Result<(ProcessTree, Output)> {
        let Some(sandbox) = &self.workspace.sandbox else {
            let output = Output::of(&mut command, kept_bytes)?;
            return Ok((ProcessTree::spawn(command)?, output));
        };
        let (guard, limits) = (self.workspace.limit_guard.clone(), sandbox.settings.limits);
        let sandboxed = SandboxedCommand {
            sandbox,
            mounts: &self.workspace.mounts(side),
            has_network: phase == Phase::SetUp && sandbox.settings.set_up_has_network,
            devices: &self.gpu.devices(),
            on_limit: Arc::new(move |limit| guard.report(Some(side), limit, &limits)),
        };
        sandboxed.spawn(&command, kept_bytes)
    }
}

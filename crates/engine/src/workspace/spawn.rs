//! Starts a suite's commands, in the sandbox if the job has one.

use std::io;
use std::process::Command;
use std::sync::Arc;

use photofinish_core::model::Side;
use photofinish_launcher::{Output, ProcessTree};
use photofinish_sandbox::{Mounts, SandboxedCommand};

use super::compilers;
use crate::Job;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    SetUp,
    Measuring,
}

impl Job<'_> {
    /// Builds one of the suite's commands for a side's checkout. Start it only with [`spawn`](Self::spawn).
    pub(crate) fn shell(&self, side: Side, script: &str) -> Command {
        let Mounts { checkout, temporary, .. } = self.workspace.mounts(side);
        let mut shell = (self.workspace.sandbox.as_ref())
            .map_or_else(|| photofinish_launcher::shell(script, &checkout), |sandbox| sandbox.shell(script));
        // Two pytest processes that share a temporary directory delete each other's files.
        shell.env("TMPDIR", self.workspace.path_in_sandbox(side, &temporary));
        shell.env("PHOTOFINISH_CHECKOUT", self.workspace.path_in_sandbox(side, &checkout));
        // These tools name an environment after the project's path, and a kept checkout's path is always the same.
        for tool in ["POETRY_VIRTUALENVS_PATH", "HATCH_DATA_DIR", "WORKON_HOME"]
            .into_iter()
            .filter(|_| self.workspace.is_kept())
        {
            shell.env(tool, temporary.join(tool.to_lowercase()));
        }
        compilers::wrap(self.workspace, self.plan, side, &mut shell);
        self.gpu.grant(&mut shell, self.workspace.sandbox.as_deref());
        shell
    }

    /// Starts the command. Only the last `kept_bytes` of its unread output are kept.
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

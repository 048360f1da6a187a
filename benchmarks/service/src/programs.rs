//! Servers and runners as processes, started again as a supervisor would.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use photofinish_testkit::{ADMIN_TOKEN, Process, WEBHOOK_SECRET};

pub const RUNNER_TOKEN: &str = "runner-token-for-trials";

/// None of the caller's own settings reach it.
pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in
        std::env::vars().filter(|(name, _)| name.starts_with("PHOTOFINISH_") || name.starts_with("DATABASE_URL"))
    {
        command.env_remove(name);
    }
    command.env("PHOTOFINISH_CALIBRATE_AFTER", "never");
    command
}

pub fn with_secrets(command: &mut Command) -> &mut Command {
    command.envs([
        ("PHOTOFINISH_ADMIN_TOKEN", ADMIN_TOKEN),
        ("PHOTOFINISH_RUNNER_TOKEN", RUNNER_TOKEN),
        ("PHOTOFINISH_WEBHOOK_SECRET", WEBHOOK_SECRET),
    ])
}

pub struct Supervised {
    command: Command,
    pub process: Process,
    /// Gathers what each of its processes has printed.
    log: PathBuf,
}

impl Supervised {
    /// Returns its address too, which it keeps.
    pub async fn server(program: &Path, data_dir: &Path, variables: &[(&str, &str)]) -> (Self, String) {
        let at = |address: &str| {
            let mut command = command(program);
            with_secrets(&mut command).envs(variables.iter().copied());
            command.args(["serve", "--no-runner", "--listen", address, "--data-dir"]).arg(data_dir);
            command
        };
        let mut process = Process::spawn(&mut at("127.0.0.1:0"));
        let url = process.line_after("listening on ").await;
        (Self { command: at(url.trim_start_matches("http://")), process, log: data_dir.with_extension("log") }, url)
    }

    pub fn runner(program: &Path, work_dir: &Path, server: &str, variables: &[(&str, &str)]) -> Self {
        let mut command = command(program);
        command
            .args(["runner", "--work-dir"])
            .arg(work_dir)
            .envs(variables.iter().copied())
            .env("PHOTOFINISH_URL", server)
            .env("PHOTOFINISH_TOKEN", RUNNER_TOKEN);
        Self { process: Process::spawn(&mut command), command, log: work_dir.with_extension("log") }
    }

    /// False if it was not running.
    pub fn kill(&mut self) -> bool {
        self.process.status().is_none().then(|| self.process.kill()).is_some()
    }

    fn save_output(&self) {
        let log = File::options().create(true).append(true).open(&self.log);
        let _ = log.and_then(|mut log| writeln!(log, "--- process {}\n{}", self.process.id(), self.process.output()));
    }

    /// Only a start with no database, or no port, may end by itself.
    pub fn revive(&mut self) {
        let Some(status) = self.process.status() else { return };
        let output = self.process.output();
        let could_not_start =
            ["error: cannot open the database", "error: cannot listen"].iter().any(|cause| output.contains(cause));
        assert!(
            (status.code().is_none() || could_not_start) && !output.contains("panicked"),
            "it ended with {status}:\n{output}"
        );
        self.save_output();
        self.process = Process::spawn(&mut self.command);
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.save_output();
    }
}

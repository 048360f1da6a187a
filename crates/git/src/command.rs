//! Runs git, with no prompt, no hook and a time limit.

use std::ffi::OsStr;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use photofinish_core::model::Sha;
use photofinish_core::text;
use photofinish_launcher::{Cancel, Ending, Output, ProcessTree};

const TIME_LIMIT: Duration = Duration::from_secs(30 * 60);
const MAX_OUTPUT_BYTES: usize = 256 << 20;
const SETTINGS: &[&str] = &[
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    // Commits fetched by id have no ref, and must stay.
    "gc.auto=0",
    "maintenance.auto=false",
    "advice.detachedHead=false",
    // Without it, git's advice on naming the branch comes before the cause of a failure.
    "init.defaultBranch=main",
    "protocol.ext.allow=never",
    // Give up on a transfer that has stalled for a minute.
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
];

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git {action} failed: {message}")]
    Failed { action: String, message: String },
    #[error("commit {sha} is not in {url}")]
    MissingCommit { sha: Sha, url: String },
    #[error("{revision:?} is not a branch, tag or commit of {repository}")]
    UnknownRevision { revision: String, repository: String },
    #[error("{0} is not inside a git repository")]
    NotARepository(String),
    #[error("the submodule {0} has uncommitted edits, which would not be measured: commit them inside it")]
    DirtySubmodule(String),
    #[error("a checkout of {} would lack part of it: {cause}", sha.short())]
    Incomplete { sha: Sha, cause: String },
    #[error("{0}")]
    BadUrl(&'static str),
    #[error("cancelled")]
    Cancelled,
    #[error("cannot {doing}: {source}")]
    Io { doing: String, source: io::Error },
}

impl GitError {
    /// git has no exit code for a full disk, so its message is searched.
    pub fn is_disk_full(&self) -> bool {
        match self {
            Self::Io { source, .. } => source.kind() == io::ErrorKind::StorageFull,
            Self::Failed { message, .. } | Self::Incomplete { cause: message, .. } => {
                message.contains("No space left on device")
            }
            _ => false,
        }
    }
}

pub(crate) fn io_error(doing: impl Into<String>) -> impl FnOnce(io::Error) -> GitError {
    move |source| GitError::Io { doing: doing.into(), source }
}

pub(crate) struct Git<'a> {
    command: Command,
    action: &'a str,
    cancel: &'a Cancel,
}

impl<'a> Git<'a> {
    pub fn new(directory: &Path, action: &'a str, cancel: &'a Cancel) -> Self {
        Self::with_settings(directory, &[], action, cancel)
    }

    pub fn with_settings(directory: &Path, settings: &[String], action: &'a str, cancel: &'a Cancel) -> Self {
        let mut command = photofinish_launcher::command("git");
        command.arg("-C").arg(directory);
        for setting in SETTINGS.iter().copied().chain(settings.iter().map(String::as_str)) {
            command.args(["-c", setting]);
        }
        command.arg(action).envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_OPTIONAL_LOCKS", "0"), ("LC_ALL", "C")]);
        // git may use the operator's keys and settings. A job's own commands do not get these.
        // Under sudo, `SUDO_UID` makes git trust the caller's repository.
        for name in ["SSH_AUTH_SOCK", "GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL", "XDG_CONFIG_HOME", "SUDO_UID"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        Self { command, action, cancel }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Gives settings in the environment, since other users can read a command line, and a job can read a config
    /// file. A second call replaces the first.
    pub fn secret_settings(mut self, settings: &[(String, String)]) -> Self {
        for (number, (key, value)) in settings.iter().enumerate() {
            self = self.env(&format!("GIT_CONFIG_KEY_{number}"), key).env(&format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        self.env("GIT_CONFIG_COUNT", settings.len().to_string())
    }

    /// Signs in to the addresses under `prefix`, and to no other. No credential helper learns the password.
    pub fn signed_in(self, prefix: &str, user_and_password: &[u8]) -> Self {
        // The empty value drops any header that is set already, since two would be refused.
        let values = [String::new(), format!("Authorization: Basic {}", BASE64.encode(user_and_password))];
        self.secret_settings(&values.map(|value| (format!("http.{prefix}.extraheader"), value)))
    }

    pub fn input(mut self, bytes: &[u8]) -> Result<Self, GitError> {
        let write = || {
            let mut file = tempfile::tempfile()?;
            file.write_all(bytes)?;
            file.rewind()?;
            Ok(file)
        };
        self.command.stdin(write().map_err(io_error("write a temporary file"))?);
        Ok(self)
    }

    pub fn bytes(self) -> Result<Vec<u8>, GitError> {
        let Self { mut command, action, cancel } = self;
        let run = || {
            let (stdout, stdout_end) = Output::pipe(MAX_OUTPUT_BYTES)?;
            let (stderr, stderr_end) = Output::pipe(2000)?;
            command.stdout(stdout_end).stderr(stderr_end);
            let ending = photofinish_launcher::wait(&mut ProcessTree::spawn(command)?, TIME_LIMIT, cancel, || ())?;
            Ok((ending, stdout.take_rest(), stderr.take_rest()))
        };
        let (ending, stdout, stderr) = run().map_err(io_error("run git"))?;
        let message = match ending {
            Ending::Exited(status) if status.success() => return Ok(stdout),
            Ending::Exited(_) => text::printable(String::from_utf8_lossy(&stderr).trim()).into_owned(),
            Ending::TimedOut => "it took more than 30 minutes".to_owned(),
            Ending::Cancelled => return Err(GitError::Cancelled),
        };
        Err(GitError::Failed { action: action.to_owned(), message })
    }

    pub fn run(self) -> Result<(), GitError> {
        self.bytes().map(drop)
    }

    pub fn text(self) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end().to_owned())
    }

    /// The output, or `None` if git fails with no message, which is how some commands answer "no".
    pub fn answer(self) -> Result<Option<String>, GitError> {
        match self.text() {
            Err(GitError::Failed { message, .. }) if message.is_empty() => Ok(None),
            result => result.map(Some),
        }
    }

    pub fn sha(self) -> Result<Sha, GitError> {
        let action = self.action.to_owned();
        self.text()?.parse().map_err(|error| GitError::Failed { action, message: format!("{error}") })
    }
}

/// The commit that `revision` names in the repository at `directory`.
pub(crate) fn resolve(directory: &Path, revision: &str, cancel: &Cancel) -> Result<Option<Sha>, GitError> {
    let verify = |revision: &str| {
        Git::new(directory, "rev-parse", cancel).args(["--quiet", "--verify", "--end-of-options", revision]).answer()
    };
    // Two steps, since a suffix would change the meaning of `:/text`.
    let Some(object) = verify(revision)? else { return Ok(None) };
    Ok(verify(&format!("{object}^{{commit}}"))?.and_then(|sha| sha.parse().ok()))
}

pub(crate) fn merge_base(directory: &Path, commits: [&Sha; 2], cancel: &Cancel) -> Result<Option<Sha>, GitError> {
    let found = Git::new(directory, "merge-base", cancel).args(commits.map(Sha::as_str)).answer()?;
    Ok(found.and_then(|sha| sha.parse().ok()))
}

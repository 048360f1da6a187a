//! The operator's settings for the sandbox and the cache.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use photofinish_core::model::size::Size;
use photofinish_engine::cache::Cache;
use photofinish_engine::kept::KeptCheckouts;
use photofinish_sandbox::{Exposed, Limit, Limits, Settings};

use super::data_dir;
use super::environment::{parsed, variable};

const EXPOSE: &str = "PHOTOFINISH_EXPOSE";

#[derive(clap::Args)]
pub struct SandboxArgs {
    /// Run jobs with no sandbox, and so with all of this user's rights [or: PHOTOFINISH_SANDBOX=off]
    #[arg(long)]
    no_sandbox: bool,
}

impl SandboxArgs {
    /// `None` if the operator has turned the sandbox off. `own_directory` is hidden from jobs.
    pub fn runner_settings(&self, own_directory: &Path) -> anyhow::Result<Option<Settings>> {
        if self.no_sandbox || !is_on("PHOTOFINISH_SANDBOX")? {
            tracing::warn!("the sandbox is off: a job can do whatever this user can");
            return Ok(None);
        }
        let mut settings = settings()?;
        settings.hidden.push(own_directory.to_owned());
        Ok(Some(settings))
    }
}

pub fn settings() -> anyhow::Result<Settings> {
    let usual = Limits::default();
    let limits = Limits {
        time: parsed(Limit::Time.variable(), usual.time)?,
        memory: parsed(Limit::Memory.variable(), usual.memory)?,
        processes: parsed(Limit::Processes.variable(), usual.processes)?,
        disk: parsed(Limit::Disk.variable(), usual.disk)?,
        log: parsed(Limit::Log.variable(), usual.log)?,
    };
    let listed = variable(EXPOSE).unwrap_or_default();
    let listed = listed.split(',').map(str::trim).filter(|entry| !entry.is_empty());
    let mut exposed: Vec<Exposed> = listed.map(exposed).collect::<anyhow::Result<_>>()?;
    // `photofinish-suite` is always exposed, since the demo's jobs run it.
    exposed.extend(suite_program().map(|path| Exposed { path, is_writable: false }));
    let hidden =
        [data_dir::default_data(data_dir::SERVICE), data_dir::default_data(data_dir::DEMO), data_dir::default_cache()];
    let hidden = hidden.into_iter().flatten().collect();
    Ok(Settings { limits, set_up_has_network: is_on("PHOTOFINISH_SETUP_NETWORK")?, exposed, hidden })
}

pub fn suite_program() -> std::io::Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name("photofinish-suite"))
}

pub fn cache(directory: PathBuf) -> anyhow::Result<Cache> {
    Ok(Cache { directory, most_bytes: parsed("PHOTOFINISH_CACHE_SIZE", Size(20 << 30))?.0 })
}

/// `None` where there is no home directory to keep them in.
pub fn kept_checkouts() -> anyhow::Result<Option<KeptCheckouts>> {
    let cache = data_dir::default_cache().ok().map(cache).transpose()?;
    Ok(cache.map(|Cache { directory, most_bytes }| KeptCheckouts { directory: directory.join("compare"), most_bytes }))
}

fn exposed(entry: &str) -> anyhow::Result<Exposed> {
    let (path, is_writable) = match entry.rsplit_once(':') {
        Some((path, mode @ ("rw" | "ro"))) => (path, mode == "rw"),
        _ => (entry, false),
    };
    // `~/` is expanded here, since no shell does so in a systemd unit or a quoted value.
    let path = match path.strip_prefix("~/") {
        Some(rest) => std::env::home_dir().context("HOME is not set")?.join(rest),
        None => path.into(),
    };
    if let Some(reason) = photofinish_sandbox::refusal_to_expose(&path) {
        bail!("{EXPOSE}: cannot expose {}: {reason}", path.display());
    }
    Ok(Exposed { path, is_writable })
}

fn is_on(name: &str) -> anyhow::Result<bool> {
    match variable(name).map(|value| value.to_lowercase()).as_deref() {
        None | Some("on" | "true" | "1") => Ok(true),
        Some("off" | "false" | "0") => Ok(false),
        Some(other) => bail!("{name} must be on or off, not {other:?}"),
    }
}

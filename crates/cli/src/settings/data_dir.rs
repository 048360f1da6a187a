//! Where the service keeps its database, its secrets and its caches.

use std::fs::{self, DirBuilder};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use photofinish_server::Secret;

use super::environment::{self, variable};

pub const SERVICE: &str = "photofinish";
/// The demo's directory is not the service's, so that trying the demo adds nothing to a real installation.
pub const DEMO: &str = "photofinish-demo";

/// A secret that comes from a variable, or else from a file that is generated once.
pub struct SecretName {
    pub variable: &'static str,
    pub file: &'static str,
}

pub const ADMIN_TOKEN: SecretName = SecretName { variable: "PHOTOFINISH_ADMIN_TOKEN", file: "admin-token" };
pub const RUNNER_TOKEN: SecretName = SecretName { variable: "PHOTOFINISH_RUNNER_TOKEN", file: "runner-token" };
pub const WEBHOOK_SECRET: SecretName = SecretName { variable: "PHOTOFINISH_WEBHOOK_SECRET", file: "webhook-secret" };

pub const SECRETS: [SecretName; 3] = [ADMIN_TOKEN, RUNNER_TOKEN, WEBHOOK_SECRET];

#[derive(clap::Args)]
pub struct DataDirArg {
    /// Where the database, the secrets and the caches are kept [default: in ~/.local/share, or /var/lib for root]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

impl DataDirArg {
    pub fn or_default(&self, name: &str) -> anyhow::Result<PathBuf> {
        self.data_dir.clone().map_or_else(|| default_data(name), Ok)
    }
}

pub fn default_data(name: &str) -> anyhow::Result<PathBuf> {
    let place = standard_place("XDG_DATA_HOME", "/var/lib", ".local/share");
    Ok(place.context("HOME is not set: pass --data-dir")?.join(name))
}

pub fn default_cache() -> anyhow::Result<PathBuf> {
    let place = standard_place("XDG_CACHE_HOME", "/var/cache", ".cache");
    Ok(place.context("HOME is not set: pass --work-dir")?.join(SERVICE))
}

fn standard_place(xdg_variable: &str, for_root: &str, under_home: &str) -> Option<PathBuf> {
    (variable(xdg_variable).map(PathBuf::from))
        .or_else(|| nix::unistd::Uid::effective().is_root().then(|| for_root.into()))
        .or_else(|| Some(std::env::home_dir()?.join(under_home)))
}

/// Makes the directory, for its owner alone, and returns its absolute path.
pub fn create(path: &Path) -> anyhow::Result<PathBuf> {
    (DirBuilder::new().recursive(true).mode(0o700).create(path).and_then(|()| path.canonicalize()))
        .with_context(|| format!("cannot create the directory {}", path.display()))
}

impl SecretName {
    pub fn load_or_generate(&self, data_dir: &Path) -> anyhow::Result<Secret> {
        if let Some(value) = environment::secret(self.variable)? {
            return Ok(Secret::new(value));
        }
        let path = data_dir.join(self.file);
        if !path.exists() {
            generate(data_dir, &path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        self.read(data_dir).map(Secret::new)
    }

    pub fn read(&self, data_dir: &Path) -> anyhow::Result<String> {
        let path = data_dir.join(self.file);
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        anyhow::ensure!(!text.trim().is_empty(), "{} is empty: delete it, and a new one is made", path.display());
        Ok(text.trim().to_owned())
    }

    /// Names the variable or file that holds the secret, without showing its value.
    pub fn source(&self, data_dir: &Path) -> String {
        match (variable(self.variable), variable(&format!("{}_FILE", self.variable))) {
            (Some(_), _) => format!("${}", self.variable),
            (None, file) => file.unwrap_or_else(|| data_dir.join(self.file).display().to_string()),
        }
    }

    pub fn replace(&self, data_dir: &Path, value: &str) -> anyhow::Result<()> {
        let path = data_dir.join(self.file);
        let written = staged(data_dir, value).and_then(|file| Ok(file.persist(&path)?));
        written.map(drop).with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Writes `value` to a temporary file that only its owner can read. Persisting that file is then atomic.
fn staged(data_dir: &Path, value: &str) -> std::io::Result<tempfile::NamedTempFile> {
    let mut file = tempfile::NamedTempFile::new_in(data_dir)?;
    writeln!(file, "{value}")?;
    file.as_file().sync_all().map(|()| file)
}

fn generate(data_dir: &Path, path: &Path) -> std::io::Result<()> {
    match staged(data_dir, Secret::generate()?.expose())?.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}

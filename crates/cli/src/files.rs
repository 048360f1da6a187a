//! Reads a config that the user names on the command line.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Context;
use photofinish_core::config::{Config, MAX_FILE_BYTES, TomlFile};

/// Returns the config, and its text as UTF-8.
pub fn read_config(path: &Path) -> anyhow::Result<(Config, String)> {
    let name = path.display().to_string();
    let mut bytes = Vec::new();
    // One byte past the limit is enough to refuse the file.
    (File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)))
        .with_context(|| format!("cannot read {name}"))?;
    Ok((Config::parse(&name, &bytes)?, TomlFile::decode(&name, &bytes)?.text().to_owned()))
}

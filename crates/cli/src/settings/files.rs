//! Reads a config that the user names on the command line.

use std::path::Path;

use photofinish_core::config::{Config, TomlFile};

/// Returns the config, and its text as UTF-8.
pub fn read_config(path: &Path) -> anyhow::Result<(Config, String)> {
    let file = TomlFile::read(path)?;
    Ok((Config::of_file(&file)?, file.text().to_owned()))
}

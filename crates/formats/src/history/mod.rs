//! Whole histories: those of other trackers, and our own export.

mod asv_directory;
mod data_js;
mod export;

use std::path::Path;

pub use export::{CsvWriter, JsonLinesWriter};
use photofinish_core::archive::StoredRun;
use photofinish_core::measurement::Better;

use crate::error::ReadError;

/// What a history may not say itself.
#[derive(Clone, Default)]
pub struct Defaults {
    pub testbed: String,
    pub better: Option<Better>,
}

#[derive(Default)]
pub struct History {
    pub runs: Vec<StoredRun>,
    pub warnings: Vec<String>,
}

/// Reads all of it, or nothing.
pub fn read(path: &Path, defaults: &Defaults) -> Result<History, ReadError> {
    if path.is_dir() {
        return asv_directory::read(path, defaults);
    }
    let read = || {
        if export::is_at(path) { export::read(path) } else { data_js::read(&crate::files::bytes(path)?, defaults) }
    };
    read().map_err(|fault| fault.in_file(path.display()))
}

impl History {
    fn warn(&mut self, warnings: Vec<String>) {
        for warning in warnings {
            if self.warnings.len() < 20 && !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }
}

//! Whole histories: those of other trackers, and our own export.

mod asv_directory;
mod data_js;
mod export;
mod model;

use std::path::Path;

pub use export::{CsvWriter, JsonLinesWriter};
pub use model::{Defaults, History};

use crate::ReadError;

/// Reads a whole history. An error anywhere in it fails the whole read.
pub fn read(path: &Path, defaults: &Defaults) -> Result<History, ReadError> {
    if path.is_dir() {
        return asv_directory::read(path, defaults);
    }
    let read = || {
        if export::is_at(path) { export::read(path) } else { data_js::read(&crate::files::bytes(path)?, defaults) }
    };
    read().map_err(|fault| fault.in_file(path.display()))
}

//! The directory in which one step leaves its result for the next, and which becomes the job's artifact.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::bail;
use photofinish_core::saved::SavedComparison;
use walkdir::WalkDir;

use crate::local::report;
use crate::output::describe;

pub const SAVED_FILE: &str = "comparison.json";
pub const REPORT_FILE: &str = "report.html";
/// It holds the reason why there is no comparison.
const ERROR_FILE: &str = "error.txt";

/// An error is only stored, so that the last step can put it in the summary and the comment before it fails.
pub fn write(directory: &Path, result: anyhow::Result<SavedComparison>) -> anyhow::Result<()> {
    fs::create_dir_all(directory)?;
    match result {
        Ok(saved) => {
            report::save(&saved, &directory.join(SAVED_FILE))?;
            Ok(fs::write(directory.join(REPORT_FILE), photofinish_server::html_report(&saved)?)?)
        }
        Err(error) => Ok(fs::write(directory.join(ERROR_FILE), describe(&error))?),
    }
}

/// The error says why there is no comparison.
pub fn read(directory: &Path) -> Result<SavedComparison, String> {
    match fs::read_to_string(directory.join(ERROR_FILE)) {
        Ok(cause) => Err(cause),
        Err(_) => report::read(&directory.join(SAVED_FILE)).map_err(|error| describe(&error)),
    }
}

/// `shards` is the directory into which the shards' artifacts were downloaded.
pub fn merge(shards: &Path) -> anyhow::Result<SavedComparison> {
    // A single artifact is downloaded with no directory of its own.
    let all =
        WalkDir::new(shards).max_depth(2).sort_by_file_name().into_iter().flatten().map(|entry| entry.into_path());
    let (files, others): (Vec<PathBuf>, Vec<PathBuf>) = all.partition(|path| path.ends_with(SAVED_FILE));
    if files.is_empty() {
        let cause = others.iter().find(|path| path.ends_with(ERROR_FILE)).map(fs::read_to_string).transpose()?;
        let unknown = "see their jobs, which must have the same `name` and `suite` as this one";
        bail!("no shard has a result: {}", cause.as_deref().unwrap_or(unknown));
    }
    report::read_and_merge(&files)
}

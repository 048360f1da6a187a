//! Reads a file or a directory from the disk.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use crate::collector::Collector;
use crate::error::{ParseError, Result};
use crate::{MAX_FILE_BYTES, ReadError, input, json};

const MAX_DEPTH: usize = 16;
const MAX_ENTRIES: usize = 2_000_000;

pub(crate) fn bytes(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |error| ParseError::new(format!("cannot read it: {error}"));
    let file = File::open(if path == Path::new("-") { Path::new("/dev/stdin") } else { path }).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    if size > MAX_FILE_BYTES as u64 {
        return Err(input::too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    // A pipe has no size. One byte past the limit is enough to refuse it.
    file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

/// The one JSON document in a file.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, ReadError> {
    let read = || json::first(&input::clean(&bytes(path)?, &mut Collector::default())?)?.parse();
    read().map_err(|fault| fault.in_file(path.display()))
}

/// The JSON files under `directory`, sorted by name. No link is followed.
pub(crate) fn json_files(directory: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let refuse = |cause: String| ParseError::new(cause).in_file(directory.display());
    let mut found = Vec::new();
    for (count, entry) in WalkDir::new(directory).sort_by_file_name().into_iter().enumerate() {
        let entry = entry.map_err(|error| refuse(format!("cannot read it: {error}")))?;
        if count == MAX_ENTRIES || entry.depth() > MAX_DEPTH {
            return Err(refuse(format!("the limit for a directory is {MAX_ENTRIES} entries, {MAX_DEPTH} deep")));
        }
        if entry.file_type().is_file() && entry.path().extension().is_some_and(|extension| extension == "json") {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}

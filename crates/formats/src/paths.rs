//! Reads the results in a file, or in a whole directory.

use std::path::Path;

use crate::collector::{AsvCatalog, Collector};
use crate::error::ParseError;
use crate::files::{bytes, json_files};
use crate::json::asv;
use crate::{Options, Parsed, ReadError, criterion_directory};

/// A directory is criterion's, or holds JSON files whose results add up. `-` is standard input.
pub fn read_path(path: &Path, options: Options) -> Result<Parsed, ReadError> {
    let mut out = Collector::new(options);
    let mut paths = vec![path.to_owned()];
    if path.is_dir() {
        paths = json_files(path)?;
        if paths.is_empty() {
            return Err(ParseError::new("the directory holds neither criterion's results nor a JSON file")
                .in_file(path.display()));
        }
        if criterion_directory::read(&paths, &mut out)? {
            paths.retain(|path| !criterion_directory::owns(path));
        } else if paths.iter().any(|path| AsvCatalog::at(path).is_some()) {
            paths.retain(|path| !asv::is_side_file(path));
        }
    }
    for path in paths {
        out.path = Some(path.clone());
        bytes(&path)
            .and_then(|bytes| crate::formats::read_into(&bytes, &mut out))
            .map_err(|fault| fault.in_file(path.display()))?;
    }
    out.finish().map_err(|fault| fault.in_file(path.display()))
}

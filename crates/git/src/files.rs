//! The files of a commit, and what has changed in them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use photofinish_core::model::Sha;

use crate::{GitError, Mirror};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrackedFile {
    pub path: PathBuf,
    /// Its mode and the hash of its content.
    pub version: String,
    pub bytes: u64,
}

impl TrackedFile {
    /// Whether it is a regular file: neither a link nor a submodule.
    pub fn is_plain(&self) -> bool {
        self.version.starts_with("100")
    }

    pub(crate) fn is_submodule(&self) -> bool {
        self.version.starts_with("160")
    }
}

impl Mirror {
    pub fn files_at(&self, commit: &Sha) -> Result<Vec<TrackedFile>, GitError> {
        let listing = self.git("ls-tree").args(["-r", "-l", "-z", commit.as_str()]).bytes()?;
        let parse = |entry: &[u8]| {
            let (facts, path) = entry.split_at(entry.iter().position(|byte| *byte == b'\t')?);
            let [mode, _, hash, size] = str::from_utf8(facts).ok()?.split_whitespace().collect::<Vec<_>>()[..] else {
                return None;
            };
            let path = OsStr::from_bytes(&path[1..]).into();
            Some(TrackedFile { path, version: format!("{mode} {hash}"), bytes: size.parse().unwrap_or(0) })
        };
        Ok(listing.split(|byte| *byte == 0).filter_map(parse).collect())
    }

    /// The submodules of `commit` that are empty in its checkout.
    pub fn empty_submodules(&self, commit: &Sha, checkout: &Path) -> Result<Vec<TrackedFile>, GitError> {
        let is_empty = |file: &TrackedFile| file.is_submodule() && !checkout.join(&file.path).join(".git").exists();
        Ok(self.files_at(commit)?.into_iter().filter(is_empty).collect())
    }

    /// The lines that head adds or removes, in the files that match one of `patterns`.
    pub fn changed_lines(&self, base: &Sha, head: &Sha, patterns: &[&str]) -> Result<Vec<String>, GitError> {
        let args = ["-r", "--unified=0", "--output-indicator-old=>", "--output-indicator-new=>"];
        let diff = self.git("diff-tree").args(args).args([base.as_str(), head.as_str(), "--"]).args(patterns).text()?;
        Ok(diff.lines().filter_map(|line| line.strip_prefix('>')).map(str::to_owned).collect())
    }
}

/// The paths in a listing where NUL ends each.
pub(crate) fn paths(listing: &[u8]) -> impl Iterator<Item = &Path> {
    listing.split(|byte| *byte == 0).filter(|path| !path.is_empty()).map(|path| Path::new(OsStr::from_bytes(path)))
}

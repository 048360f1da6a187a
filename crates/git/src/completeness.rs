//! Makes sure that a checkout is complete. git fetches some files lazily, and can succeed without them.

use std::fs;
use std::path::Path;

use photofinish_core::model::Sha;
use photofinish_core::text;
use photofinish_launcher::Cancel;

use crate::command::Git;
use crate::files::paths;
use crate::{GitError, Mirror};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
const LONGEST_LFS_POINTER: u64 = 1024;
const REMEDY: &str = "`git fetch --refetch --no-filter` makes it whole";

impl Mirror {
    /// Fetches the files of `commit` that a partial clone has left out.
    pub fn fetch_missing_objects(&self, commit: &Sha) -> Result<(), GitError> {
        // Only a mirror of the user's repository can be partial. Any other has fetched all its objects.
        let Some(work_tree) = &self.work_tree else { return Ok(()) };
        if !self.lacks_objects(commit, "--max-count=1")? {
            return Ok(());
        }
        // The user's repository knows the remote and its credentials, and the objects go into the mirror.
        let git =
            |action| Git::new(work_tree, action, &self.cancel).env("GIT_OBJECT_DIRECTORY", self.path.join("objects"));
        let empty_tree = git("hash-object").args(["-t", "tree", "/dev/null"]).text()?;
        // Counting the lines of every file makes git fetch them all in one request.
        let cause = match git("diff-tree").args(["-r", "--shortstat", &empty_tree, commit.as_str()]).run() {
            Ok(()) if !self.lacks_objects(commit, "--max-count=1")? => return Ok(()),
            Ok(()) => String::new(),
            Err(GitError::Failed { message, .. }) => format!("\n{message}"),
            Err(error) => return Err(error),
        };
        let cause = format!("this is a partial clone, and its missing objects cannot be fetched; {REMEDY}{cause}");
        Err(GitError::Incomplete { sha: commit.clone(), cause })
    }

    pub(crate) fn explain_lacking_history(&self, commit: &Sha, error: GitError) -> GitError {
        if !self.lacks_objects(commit, "--all").unwrap_or(false) {
            return error;
        }
        let cause = format!("the sandbox needs the whole history, and this is a partial clone; {REMEDY}");
        GitError::Incomplete { sha: commit.clone(), cause }
    }

    fn lacks_objects(&self, commit: &Sha, reach: &str) -> Result<bool, GitError> {
        let args = ["--quiet", "--objects", "--missing=print", reach, commit.as_str()];
        Ok(!self.git("rev-list").args(args).text()?.is_empty())
    }
}

/// Fails if a new checkout or its submodules lack a file, or if it has an LFS pointer in place of one.
pub(crate) fn check_work_tree(root: &Path, commit: &Sha, cancel: &Cancel) -> Result<(), GitError> {
    let incomplete = |file: &Path, why: &str| {
        let cause = format!("{} {why}", text::one_line(&file.to_string_lossy(), 200));
        Err(GitError::Incomplete { sha: commit.clone(), cause })
    };
    let listed =
        |args: &[&str]| Git::new(root, "ls-files", cancel).args(["-z", "--recurse-submodules"]).args(args).bytes();
    let is_absent = |file: &&Path| root.join(file).symlink_metadata().is_err();
    if let Some(file) = paths(&listed(&[])?).find(is_absent) {
        return incomplete(file, "is missing, as it is where the repository or a submodule is a partial clone");
    }
    let is_pointer = |file: &&Path| {
        let path = root.join(file);
        path.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() < LONGEST_LFS_POINTER)
            && fs::read(path).is_ok_and(|content| content.starts_with(LFS_POINTER))
    };
    let large_files = Git::new(root, "ls-files", cancel).args(["-z", "--", ":(attr:filter=lfs)"]).bytes()?;
    match paths(&large_files).find(is_pointer) {
        Some(file) if !leaves_large_files_out(root, cancel)? => incomplete(
            file,
            "is only a Git LFS pointer; install git-lfs and run `git lfs install`, or set lfs.fetchexclude if no benchmark needs it",
        ),
        _ => Ok(()),
    }
}

/// Whether the user's or the project's settings exclude some LFS files on purpose.
fn leaves_large_files_out(root: &Path, cancel: &Cancel) -> Result<bool, GitError> {
    for source in [&[][..], &["--file=.lfsconfig"]] {
        let config = Git::new(root, "config", cancel).args(source).args(["--get-regexp", r"^lfs\.fetch(in|ex)clude$"]);
        if config.answer()?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

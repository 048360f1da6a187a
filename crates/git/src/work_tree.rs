//! The user's own repository. Nothing here writes to it: not an object, not the index.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use photofinish_core::model::Sha;
use photofinish_launcher::Cancel;

use crate::command::{self, Git};
use crate::{GitError, Mirror, files};

pub struct WorkTree {
    root: PathBuf,
    is_bare: bool,
    cancel: Cancel,
}

impl WorkTree {
    /// The repository that holds `directory`.
    pub fn find(directory: &Path, cancel: &Cancel) -> Result<Self, GitError> {
        let ask = |question| Git::new(directory, "rev-parse", cancel).args([question]).bytes();
        let is_bare = match ask("--is-bare-repository") {
            Err(GitError::Failed { message, .. }) if message.contains("not a git repository") => {
                let directory = std::path::absolute(directory).unwrap_or_else(|_| directory.to_owned());
                return Err(GitError::NotARepository(directory.display().to_string()));
            }
            answer => answer?.starts_with(b"true"),
        };
        let root = ask(if is_bare { "--absolute-git-dir" } else { "--show-toplevel" })?;
        let root = PathBuf::from(OsStr::from_bytes(root.strip_suffix(b"\n").unwrap_or(&root)));
        Ok(Self { root, is_bare, cancel: cancel.clone() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn resolve(&self, revision: &str) -> Result<Sha, GitError> {
        let unknown =
            || GitError::UnknownRevision { revision: revision.to_owned(), repository: self.root.display().to_string() };
        match command::resolve(&self.root, revision, &self.cancel) {
            Err(GitError::Failed { .. }) => Err(unknown()),
            found => found?.ok_or_else(unknown),
        }
    }

    /// `None` if the two share no history.
    pub fn merge_base(&self, one: &Sha, other: &Sha) -> Result<Option<Sha>, GitError> {
        command::merge_base(&self.root, [one, other], &self.cancel)
    }

    /// `None` where no branch is checked out.
    pub fn branch(&self) -> Result<Option<String>, GitError> {
        self.git("symbolic-ref").args(["--quiet", "--short", "HEAD"]).answer()
    }

    /// The branch that `origin` had checked out when it was cloned.
    pub fn default_branch(&self) -> Result<Option<String>, GitError> {
        let found = self.git("symbolic-ref").args(["--quiet", "refs/remotes/origin/HEAD"]).answer()?;
        Ok(found.and_then(|name| name.strip_prefix("refs/remotes/origin/").map(str::to_owned)))
    }

    pub fn remote_url(&self, remote: &str) -> Result<Option<String>, GitError> {
        self.git("config").args(["--get", &format!("remote.{remote}.url")]).answer()
    }

    /// The commit's time, in seconds since 1970.
    pub fn commit_time(&self, commit: &Sha) -> Result<Option<i64>, GitError> {
        let args = ["--no-commit-header", "--max-count=1", "--format=%ct", commit.as_str()];
        Ok(self.git("rev-list").args(args).text()?.parse().ok())
    }

    /// The files that are tracked, or neither ignored nor generated, relative to the root.
    pub fn files(&self) -> Result<Vec<PathBuf>, GitError> {
        Ok(files::paths(&self.source_paths(None)?).map(Path::to_path_buf).collect())
    }

    /// A mirror at `path` that borrows this repository's objects.
    pub fn mirror(&self, path: &Path) -> Result<Mirror, GitError> {
        self.git("clone").args(["--quiet", "--bare", "--shared", "--template=", "--", "."]).args([path]).run()?;
        let mut mirror = Mirror::at(path.to_owned(), self.root.to_string_lossy().parse()?, &self.cancel);
        mirror.work_tree = Some(self.root.clone());
        Ok(mirror)
    }

    /// Commits the files as they are, on top of `head`, in `mirror`. `None` if nothing differs.
    pub fn snapshot(&self, head: &Sha, mirror: &Mirror) -> Result<Option<Sha>, GitError> {
        if self.is_bare {
            return Ok(None);
        }
        self.refuse_dirty_submodules()?;
        let git = |action| {
            (self.git(action).env("GIT_DIR", &mirror.path).env("GIT_WORK_TREE", &self.root))
                .env("GIT_INDEX_FILE", mirror.path.join("snapshot-index"))
        };
        git("read-tree").args([head.as_str()]).run()?;
        let unchanged = git("write-tree").sha()?;
        git("update-index")
            .args(["--add", "--remove", "--replace", "-z", "--stdin"])
            .input(&self.source_paths(Some(head))?)?
            .run()?;
        let tree = git("write-tree").sha()?;
        if tree == unchanged {
            return Ok(None);
        }
        let identity = ["user.name=Photofinish".to_owned(), "user.email=photofinish@localhost".to_owned()];
        Git::with_settings(&mirror.path, &identity, "commit-tree", &self.cancel)
            .args(["--no-gpg-sign", "-m", "Uncommitted edits", "-p", head.as_str(), tree.as_str()])
            .sha()
            .map(Some)
    }

    /// Tracked files, and untracked ones that are neither ignored nor generated. NUL ends each.
    fn source_paths(&self, head: Option<&Sha>) -> Result<Vec<u8>, GitError> {
        let args = ["-z", "-t", "--cached", "--others", "--exclude-standard"];
        let listing = self.git("ls-files").args(args).args(head.map(|head| format!("--with-tree={head}"))).bytes()?;
        let mut generated = HashMap::new();
        let mut paths = Vec::new();
        for entry in listing.split(|&byte| byte == 0) {
            let Some(([tag, _], path)) = entry.split_first_chunk() else { continue };
            let as_path = Path::new(OsStr::from_bytes(path));
            let is_wanted = match tag {
                // A trailing slash marks another repository that merely lies inside this one.
                b'?' => {
                    !path.ends_with(b"/")
                        && !(as_path.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty())).any(
                            |parent| *generated.entry(parent).or_insert_with(|| is_generated(&self.root.join(parent))),
                        )
                }
                // Outside a sparse checkout: absent, but not deleted.
                b'S' => self.root.join(as_path).exists(),
                _ => true,
            };
            if is_wanted {
                paths.extend(path);
                paths.push(0);
            }
        }
        Ok(paths)
    }

    fn refuse_dirty_submodules(&self) -> Result<(), GitError> {
        if !self.root.join(".gitmodules").exists() {
            return Ok(());
        }
        let status = self.git("status").args(["--porcelain=v2", "--untracked-files=no"]).text()?;
        // The third field is `S<commit><modified><untracked>` for a submodule.
        let dirty = status.lines().find_map(|line| {
            let fields: Vec<&str> = line.splitn(9, ' ').collect();
            matches!(fields.get(2)?.as_bytes(), [b'S', _, b'M', _]).then(|| fields.last().copied())?
        });
        dirty.map_or(Ok(()), |path| Err(GitError::DirtySubmodule(path.to_owned())))
    }

    pub(crate) fn git<'a>(&'a self, action: &'a str) -> Git<'a> {
        Git::new(&self.root, action, &self.cancel)
    }
}

/// Whether to leave a directory out of a snapshot. A copied virtual environment points at the original, so a set-up
/// would install into the user's own. Build caches mark themselves with `CACHEDIR.TAG`.
fn is_generated(directory: &Path) -> bool {
    directory.ends_with("__pycache__")
        || ["pyvenv.cfg", "CACHEDIR.TAG"].iter().any(|marker| directory.join(marker).exists())
}

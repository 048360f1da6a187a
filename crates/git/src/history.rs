//! Questions about the commits in a mirror.

use photofinish_core::config::{self, Config, FileError};
use photofinish_core::model::archive::MAX_SUBJECT_CHARS;
use photofinish_core::model::{Commit, Sha};
use photofinish_core::planning::SideConfig;
use photofinish_core::text;

use crate::{GitError, Mirror, command};

const COMMIT_FORMAT: [&str; 2] = ["--no-commit-header", "--format=%H%x00%P%x00%ct%x00%an%x00%s"];

impl Mirror {
    pub fn branch_tip(&self, branch: &str) -> Result<Option<Sha>, GitError> {
        self.resolve(&format!("refs/heads/{branch}"))
    }

    /// `None` if the two share no history.
    pub fn merge_base(&self, one: &Sha, other: &Sha) -> Result<Option<Sha>, GitError> {
        command::merge_base(&self.path, [one, other], &self.cancel)
    }

    /// The first-parent ancestors of `head`, nearest first.
    pub fn ancestors(&self, head: &Sha, limit: usize) -> Result<Vec<Sha>, GitError> {
        let args = ["--first-parent", "--skip=1", &format!("--max-count={limit}"), head.as_str()];
        Ok(self.git("rev-list").args(args).text()?.lines().filter_map(|sha| sha.parse().ok()).collect())
    }

    /// The commits that `head` has and `base` lacks, newest first.
    pub fn commits_between(&self, base: &Sha, head: &Sha, limit: usize) -> Result<Vec<Commit>, GitError> {
        let range = ["--topo-order", &format!("--max-count={limit}"), &format!("{base}..{head}")];
        Ok(self.git("rev-list").args(COMMIT_FORMAT).args(range).text()?.lines().filter_map(parse_commit).collect())
    }

    /// The commits that a bisection searches, oldest first: the first parents of `bad` that `good` lacks, after the
    /// commit from which they start. That is `good` unless the two have parted. `None` if there is no such start.
    pub fn line_between(&self, good: &Sha, bad: &Sha) -> Result<Option<Vec<Commit>>, GitError> {
        let range = ["--first-parent", "--reverse", &format!("{good}..{bad}")];
        let listed = self.git("rev-list").args(COMMIT_FORMAT).args(range).text()?;
        let newer: Vec<Commit> = listed.lines().filter_map(parse_commit).collect();
        let Some(start) = newer.first().and_then(|oldest| oldest.parents.first()) else { return Ok(None) };
        Ok(Some([self.commits([start].into_iter())?, newer].concat()))
    }

    /// The paths that differ between the two commits. A file that has moved is listed at both places.
    pub fn changed_paths(&self, base: &Sha, head: &Sha) -> Result<Vec<String>, GitError> {
        let args =
            ["-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", base.as_str(), head.as_str()];
        Ok(self.git("diff-tree").args(args).text()?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Reads the commits with these ids, which must all be in the mirror.
    pub fn commits<'a>(&self, ids: impl Iterator<Item = &'a Sha>) -> Result<Vec<Commit>, GitError> {
        let ids: String = ids.map(|id| format!("{id}\n")).collect();
        let log = self.git("rev-list").args(COMMIT_FORMAT).args(["--no-walk", "--stdin"]).input(ids.as_bytes())?;
        Ok(log.text()?.lines().filter_map(parse_commit).collect())
    }

    /// The commit's `photofinish.toml`. A link is followed within the commit, and never out of it.
    pub fn config_at(&self, commit: &Sha) -> Result<SideConfig, GitError> {
        let entry = (self.git("cat-file").args(["--batch-check", "--follow-symlinks"]))
            .input(format!("{commit}:{}\n", config::FILE_NAME).as_bytes())?
            .text()?;
        let [blob, "blob", size] = entry.split(' ').collect::<Vec<_>>()[..] else { return Ok(None) };
        if !size.parse().is_ok_and(|size: usize| size <= config::MAX_FILE_BYTES) {
            return Ok(Some(Err(FileError::too_large(config::FILE_NAME))));
        }
        let bytes = self.git("cat-file").args(["blob", blob]).bytes()?;
        Ok(Some(Config::parse(config::FILE_NAME, &bytes)))
    }
}

fn parse_commit(line: &str) -> Option<Commit> {
    let [sha, parents, time, author, subject] = line.splitn(5, '\0').collect::<Vec<_>>()[..] else { return None };
    Some(Commit {
        sha: sha.parse().ok()?,
        parents: parents.split(' ').filter_map(|parent| parent.parse().ok()).collect(),
        author: text::one_line(author, 200),
        // Postgres stores a narrower range of years than git does.
        committed_at: chrono::DateTime::from_timestamp(time.parse::<i64>().unwrap_or(0).clamp(0, 1 << 37), 0)?,
        subject: text::one_line(subject, MAX_SUBJECT_CHARS),
    })
}

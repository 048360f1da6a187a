//! A mirror's branches and tags, and the line of its default branch.

use std::collections::HashSet;

use photofinish_core::model::{Ref, Sha};

use crate::clone_url::REMOTE;
use crate::{GitError, Mirror};

const USUAL_DEFAULTS: [&str; 2] = ["main", "master"];

impl Mirror {
    /// Lists the tags and then the branches, since git prefers a tag to a branch of the same name.
    pub fn refs(&self) -> Result<Vec<Ref>, GitError> {
        let format = "--format=%(refname) %(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)";
        let listed = self.git("for-each-ref").args([format, "--sort=-refname", "refs/heads", "refs/tags"]).text()?;
        let parse = |line: &str| {
            let (path, sha) = line.split_once(' ')?;
            let (kind, name) = path.strip_prefix("refs/")?.split_once('/')?;
            Some(Ref { name: name.to_owned(), is_tag: kind == "tags", commit: sha.parse().ok()? })
        };
        Ok(listed.lines().filter_map(parse).collect())
    }

    /// The default branch's name and tip. `delivered` is the name that GitHub has given, which is tried first.
    pub fn default_branch(&self, delivered: Option<&str>) -> Result<Option<(String, Sha)>, GitError> {
        // A local repository's `HEAD` is whatever its user has checked out, so the usual names go first.
        let usual_here = USUAL_DEFAULTS.into_iter().filter(|_| self.url.is_local());
        if let Some(found) = self.first_branch(delivered.into_iter().chain(usual_here))? {
            return Ok(Some(found));
        }
        let head = self.url.ask_remote(self.git("ls-remote").args(["--symref", REMOTE, "HEAD"]))?;
        let named = head.lines().find_map(|line| line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD"));
        self.first_branch(named.into_iter().chain(USUAL_DEFAULTS))
    }

    fn first_branch<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<Option<(String, Sha)>, GitError> {
        for name in names {
            if let Some(tip) = self.branch_tip(name)? {
                return Ok(Some((name.to_owned(), tip)));
            }
        }
        Ok(None)
    }

    /// The first-parent line that ends with `tip`, oldest first.
    pub fn first_parent_history(&self, tip: &Sha) -> Result<Vec<Sha>, GitError> {
        let listed = self.git("rev-list").args(["--first-parent", "--reverse", tip.as_str()]).text()?;
        Ok(listed.lines().filter_map(|sha| sha.parse().ok()).collect())
    }

    /// Those of `commits` that some branch holds.
    pub fn on_a_branch(&self, commits: &HashSet<Sha>) -> Result<HashSet<Sha>, GitError> {
        let listed = self.git("rev-list").args(["--branches"]).text()?;
        Ok(listed.lines().filter_map(|sha| sha.parse().ok()).filter(|sha| commits.contains(sha)).collect())
    }

    /// The commit that a user means by a tag, a branch or the start of an id.
    pub fn find(&self, name: &str) -> Result<Option<Sha>, GitError> {
        let id = Sha::could_start(name).then(|| name.to_owned());
        for revision in [format!("refs/tags/{name}"), format!("refs/heads/{name}")].into_iter().chain(id) {
            match self.resolve(&revision) {
                Ok(None) | Err(GitError::Failed { .. }) => {}
                found => return found,
            }
        }
        Ok(None)
    }

    /// Whether a branch or a tag holds the commit. A fork's commit can be in the mirror too, but on neither.
    pub fn is_own(&self, commit: &Sha) -> Result<bool, GitError> {
        let holder = ["--count=1", "--contains", commit.as_str(), "refs/heads", "refs/tags"];
        Ok(!self.git("for-each-ref").args(holder).text()?.is_empty())
    }
}

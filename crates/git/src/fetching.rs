//! Completes the shallow clone that a CI job starts with. Nothing else writes to the user's repository.

use photofinish_core::model::Sha;

use crate::command::Git;
use crate::{GitError, WorkTree};

/// A token that is sent to the addresses under `server`, and to no other.
pub struct Credentials {
    pub server: String,
    pub token: String,
}

impl WorkTree {
    /// Fetches `commits` and `branch` from `origin`, with their whole history and all tags, since builds read their
    /// version there. Returns the branch's tip.
    pub fn fetch_history(
        &self,
        commits: &[&Sha],
        branch: Option<&str>,
        credentials: Option<&Credentials>,
    ) -> Result<Option<Sha>, GitError> {
        let is_shallow = self.git("rev-parse").args(["--is-shallow-repository"]).text()? == "true";
        let tracking = |branch| format!("refs/remotes/origin/{branch}");
        let fetch = (self.git("fetch").args(["--quiet", "--no-tags", "--no-recurse-submodules"]))
            .args(is_shallow.then_some("--unshallow"))
            .args(["origin", "+refs/tags/*:refs/tags/*"])
            .args(branch.map(|branch| format!("+refs/heads/{branch}:{}", tracking(branch))))
            .args(commits.iter().map(|commit| commit.as_str()));
        signed_in(fetch, credentials).run()?;
        // Base may need an older commit of a submodule. One that cannot be had is reported when base is checked out.
        let deepen = "! $(git rev-parse --is-shallow-repository) || \
                      git fetch --quiet --unshallow origin '+refs/heads/*:refs/remotes/origin/*' || true";
        if self.root().join(".gitmodules").exists() {
            signed_in(self.git("submodule").args(["--quiet", "foreach", "--recursive", deepen]), credentials).run()?;
        }
        branch.map(|branch| self.resolve(&tracking(branch))).transpose()
    }
}

fn signed_in<'a>(git: Git<'a>, credentials: Option<&Credentials>) -> Git<'a> {
    let Some(Credentials { server, token }) = credentials else { return git };
    git.signed_in(&format!("{server}/"), format!("x-access-token:{token}").as_bytes())
}

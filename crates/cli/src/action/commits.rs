//! Finds the two commits that a workflow's event calls for, and fetches their history.

use anyhow::{Context, ensure};
use photofinish_core::comparison::Revision;
use photofinish_git::{Credentials, WorkTree};

use super::workflow;
use crate::local::measuring::Commits;
use crate::remote::upload::event;

/// `given_base` replaces the event's base.
pub fn of_event(work_tree: &WorkTree, given_base: Option<&str>) -> anyhow::Result<Commits> {
    let event = event::read()?.context("this command is for GitHub Actions; elsewhere, use `photofinish compare`")?;
    ensure!(
        !event.is_privileged,
        "this event has the repository's secrets, and measuring would run a pull request's code with them: \
         use `on: pull_request`"
    );
    let credentials = workflow::token().map(|token| Credentials { server: workflow::addresses().web, token });
    let (head, pull) = (&event.commit, event.pull_request.as_ref());
    let base_branch = pull.and_then(|pull| pull.base_branch.as_deref());
    let fetch = |commits: &[_], branch| work_tree.fetch_history(commits, branch, credentials.as_ref());
    let tip = fetch(&[head], base_branch).context("cannot fetch the history")?;

    let (base, label) = match (given_base, &tip) {
        (Some(name), _) => {
            // A job's checkout has one branch, and tags have been fetched.
            let base = match (work_tree.resolve(name), name.parse()) {
                (Ok(base), _) => Some(base),
                (Err(_), Ok(commit)) => fetch(&[&commit], None).map(|_| Some(commit.clone()))?,
                (Err(_), Err(_)) => fetch(&[], Some(name))?,
            };
            (base, Some(name))
        }
        (None, Some(tip)) => {
            // Once the pull request is merged, the tip holds head, and only the event's commit shows where it began.
            let merge_base = match (work_tree.merge_base(tip, head)?, pull.and_then(|pull| pull.base.as_ref())) {
                (Some(base), Some(earlier)) if base == *head => work_tree.merge_base(earlier, head)?,
                (found, _) => found,
            };
            (merge_base, base_branch)
        }
        (None, None) => {
            // After a forced push, the branch's last commit is no ancestor, and may be gone.
            let before = event.before.as_ref().and_then(|before| work_tree.resolve(before.as_str()).ok());
            let before = before.filter(|before| {
                before != head && work_tree.merge_base(before, head).ok().flatten().as_ref() == Some(before)
            });
            (before.or_else(|| work_tree.resolve(&format!("{head}^")).ok()), None)
        }
    };
    let base = base.with_context(|| format!("{} has no earlier commit to be compared with", head.short()))?;
    let (base, head) =
        (Revision::new(base, label.map(str::to_owned)), Revision::new(head.clone(), event.branch.clone()));
    Ok(Commits { base, head, tip, takes_edits: false })
}

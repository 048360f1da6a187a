//! Finds the two commits that a workflow's event calls for, and fetches their history.

use anyhow::{Context, ensure};
use photofinish_core::comparison::Revision;
use photofinish_core::model::Sha;
use photofinish_git::{Credentials, WorkTree};

use super::workflow;
use crate::local::measuring::Commits;
use crate::remote::upload::event::{self, Event};

/// `given_base` replaces the event's base. Where it is head, it counts only if `sides_differ` in their set-up.
pub fn of_event(work_tree: &WorkTree, given_base: Option<&str>, sides_differ: bool) -> anyhow::Result<Commits> {
    let event = event::read()?.context("this command is for GitHub Actions; elsewhere, use `photofinish compare`")?;
    ensure!(
        !event.is_privileged,
        "this event has the repository's secrets, and measuring would run a pull request's code with them: \
         use `on: pull_request`"
    );
    let (head, checked_out) = (&event.commit, work_tree.resolve("HEAD")?);
    ensure!(
        event.is_about(&checked_out),
        "{} is checked out, and the workflow runs for {}: give actions/checkout no `ref`, or run `photofinish compare` \
         yourself",
        checked_out.short(),
        head.short()
    );
    let credentials = workflow::token().map(|token| Credentials { server: workflow::addresses().web, token });
    let base_branch = event.pull_request.as_ref().and_then(|pull| pull.base_branch.as_deref());
    let fetch = |commits: &[&Sha], branch| work_tree.fetch_history(commits, branch, credentials.as_ref());
    let tip = fetch(&[head], base_branch).context("cannot fetch the history")?;

    let find = |name| -> anyhow::Result<Sha> {
        // A job's checkout has no branch but its own, and tags have been fetched.
        Ok(match (work_tree.resolve(name), name.parse::<Sha>()) {
            (Ok(base), _) => base,
            (Err(_), Ok(commit)) => fetch(&[&commit], None).map(|_| commit.clone())?,
            (Err(_), Err(_)) => {
                let merge_base = fetch(&[], Some(name))?.map(|branch| work_tree.merge_base(&branch, head));
                merge_base.transpose()?.flatten().with_context(|| format!("{name} shares no history with head"))?
            }
        })
    };
    // With `base: main`, a push to main would be compared with itself.
    let (base, label) = match given_base.map(find).transpose()?.filter(|base| base != head || sides_differ) {
        Some(base) => (Some(base), given_base),
        None => (events_base(work_tree, &event, tip.as_ref())?, base_branch),
    };
    let base = base.with_context(|| format!("{} has no earlier commit to be compared with", head.short()))?;
    let (base, head) =
        (Revision::new(base, label.map(str::to_owned)), Revision::new(head.clone(), event.branch.clone()));
    Ok(Commits { base, head, tip, takes_edits: false })
}

/// `tip` is that of a pull request's base branch.
fn events_base(work_tree: &WorkTree, event: &Event, tip: Option<&Sha>) -> anyhow::Result<Option<Sha>> {
    let head = &event.commit;
    let Some(tip) = tip else {
        // After a forced push, the branch's last commit is no ancestor, and may be gone.
        let before = event.before.as_ref().and_then(|before| work_tree.resolve(before.as_str()).ok());
        let before = before.filter(|before| {
            before != head && work_tree.merge_base(before, head).ok().flatten().as_ref() == Some(before)
        });
        return Ok(before.or_else(|| work_tree.resolve(&format!("{head}^")).ok()));
    };
    // Once the pull request is merged, the tip holds head, and only the event's commit shows where it began.
    Ok(match (work_tree.merge_base(tip, head)?, event.pull_request.as_ref().and_then(|pull| pull.base.as_ref())) {
        (Some(base), Some(earlier)) if base == *head => work_tree.merge_base(earlier, head)?,
        (found, _) => found,
    })
}

//! Works out what was measured: from the flags, else from GitHub Actions, else from git.

use std::path::Path;

use anyhow::{Context, bail};
use photofinish_core::api::UploadedPullRequest;
use photofinish_core::config::Label;
use photofinish_core::model::{RepoName, Sha};
use photofinish_core::text;
use photofinish_git::{Cancel, WorkTree};

use super::event;
use crate::settings::environment::variable;

#[derive(clap::Args, Default)]
pub struct Flags {
    /// The commit that was measured [default: from GitHub Actions, or the checkout's]
    #[arg(long, value_name = "SHA")]
    commit: Option<String>,
    /// [default: from GitHub Actions, or the checkout's]
    #[arg(long, value_name = "B")]
    branch: Option<String>,
    /// The pull request's number [default: from GitHub Actions]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(1..))]
    pull: Option<i32>,
    /// A commit of the pull request's base branch [default: from GitHub Actions, or the default branch's]
    #[arg(long, value_name = "SHA")]
    base: Option<String>,
    /// Both sides had checkouts of their own, so it does not matter what is checked out here.
    #[arg(skip)]
    is_paired: bool,
}

impl Flags {
    /// For a comparison, which knows its own head.
    pub fn or_commit(self, head: &Sha) -> Self {
        Self { commit: self.commit.or_else(|| Some(head.to_string())), is_paired: true, ..self }
    }
}

pub struct Origin {
    pub commit: Sha,
    pub branch: Option<String>,
    pub pull_request: Option<UploadedPullRequest>,
}

fn work_tree() -> Option<WorkTree> {
    WorkTree::find(Path::new("."), &Cancel::default()).ok()
}

pub fn repository(given: Option<RepoName>) -> anyhow::Result<RepoName> {
    let of_remote = || {
        let work_tree = work_tree()?;
        let url = ["upstream", "origin"].iter().find_map(|remote| work_tree.remote_url(remote).ok()?)?;
        // A remote with no colon is a local directory, which names no owner.
        let (_, path) = url.split_once(':')?;
        let mut parts = path.trim_end_matches('/').trim_end_matches(".git").rsplit('/');
        let (name, owner) = (parts.next()?, parts.next()?);
        format!("{owner}/{name}").parse().ok()
    };
    (given.or_else(|| variable("GITHUB_REPOSITORY")?.parse().ok()).or_else(of_remote))
        .context("cannot tell the repository from GitHub Actions or from a git remote: pass --repo OWNER/NAME")
}

pub fn testbed() -> anyhow::Result<Label> {
    testbed_of_actions().unwrap_or_else(|| label(&photofinish_engine::testbed(None).to_string()))
}

/// The default testbed in GitHub Actions. It leaves out the CPU, which changes from job to job.
pub fn testbed_of_actions() -> Option<anyhow::Result<Label>> {
    Some(label(&format!("{}-{}", variable("RUNNER_OS")?, variable("RUNNER_ARCH")?)))
}

fn label(name: &str) -> anyhow::Result<Label> {
    text::one_line(name, 100).parse().map_err(anyhow::Error::msg)
}

pub fn find(flags: Flags) -> anyhow::Result<Origin> {
    // git is not consulted if the flags give a full commit id and a branch, and no pull request.
    let is_whole = flags.commit.as_ref().is_some_and(|commit| commit.parse::<Sha>().is_ok()) && flags.branch.is_some();
    let work_tree = if is_whole && flags.pull.is_none() && flags.base.is_none() { None } else { work_tree() };
    let resolve = |flag: &str, revision: &str| match (revision.parse::<Sha>(), &work_tree) {
        (Ok(sha), _) => Ok(sha),
        (Err(_), Some(work_tree)) => Ok(work_tree.resolve(revision)?),
        (Err(error), None) => bail!("{flag}: {error}, and there is no checkout here to look it up in"),
    };
    let given = flags.commit.as_deref().map(|revision| resolve("--commit", revision)).transpose()?;
    let checked_out = work_tree.as_ref().and_then(|work_tree| work_tree.resolve("HEAD").ok());
    // If `--commit` is not the event's commit, the event says nothing about it and is ignored.
    let event = event::read()?.filter(|event| given.as_ref().is_none_or(|given| event.is_about(given)));
    if let (Some(event), None, Some(checked_out)) = (&event, &given, &checked_out)
        && !event.is_of_another_run
        && !event.is_about(checked_out)
    {
        bail!(
            "{} is checked out, and the workflow runs for {}: pass --commit SHA, and --pull N if it is a pull request's",
            checked_out.short(),
            event.commit.short()
        );
    }
    let commit = (event.as_ref().map(|event| event.commit.clone()).or(given).or(checked_out.clone()))
        .context("cannot tell the commit from GitHub Actions or from git: pass --commit SHA")?;
    if !flags.is_paired
        && event.as_ref().is_some_and(|event| event.merge_commit.is_some() && event.merge_commit == checked_out)
    {
        eprintln!(
            "warning: GitHub's merge commit is checked out, so the results include newer commits of the base branch; \
             check out `ref: ${{{{ github.event.pull_request.head.sha }}}}`"
        );
    }
    let local = work_tree.as_ref().filter(|_| event.is_none() && checked_out.as_ref() == Some(&commit));
    let branch =
        (flags.branch.or(event.as_ref().and_then(|event| event.branch.clone()))).or_else(|| local?.branch().ok()?);

    let base = flags.base.as_deref().map(|revision| resolve("--base", revision)).transpose()?;
    let of_event = event.as_ref().and_then(|event| event.pull_request.clone());
    let pull_request = match (flags.pull, of_event) {
        (number, Some(pull)) if number.is_none_or(|number| number == pull.number) => Some(pull),
        (Some(number), _) => {
            let time = || chrono::DateTime::from_timestamp(work_tree.as_ref()?.commit_time(&commit).ok()??, 0);
            let base_branch = (event.as_ref().and_then(|event| event.default_branch.clone()))
                .or_else(|| work_tree.as_ref()?.default_branch().ok()?);
            if base.is_none() && base_branch.is_none() {
                bail!("cannot tell the base of pull request {number}: pass --base SHA");
            }
            let pushed_at = event.as_ref().map_or_else(time, |event| event.started_at);
            Some(UploadedPullRequest { number, title: None, author: None, base: None, base_branch, pushed_at })
        }
        // A fork's results must never be stored as those of one of the repository's own branches.
        (None, _) if event.as_ref().is_some_and(|event| event.needs_pull_request) => {
            bail!("GitHub does not name the pull request of a fork's run: pass --pull N")
        }
        (None, _) if base.is_some() => bail!("--base is for a pull request: pass --pull N too"),
        (None, _) => None,
    };
    // `--base` overrides the event's base commit and base branch.
    let pull_request = pull_request.map(|pull| match base {
        Some(base) if pull.base.as_ref() != Some(&base) => {
            UploadedPullRequest { base: Some(base), base_branch: None, ..pull }
        }
        _ => pull,
    });
    Ok(Origin { commit, branch, pull_request })
}

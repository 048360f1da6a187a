//! Finds a comparison's base and config in git, and queues a job for each suite.

use std::sync::Arc;
use std::time::Duration;

use photofinish_core::config::Config;
use photofinish_core::gate::Gate;
use photofinish_core::ids::Sha;
use photofinish_core::plan::{Plan, PlanError, SideConfig};
use photofinish_git::{Cancel, GitError, Mirror};
use photofinish_store::{PlanOutcome, StoreError, Subject, Task};

use super::{Next, back_off};
use crate::App;

/// About half a minute in all. After that the error is shown, and a redelivery tries again.
const MOST_ATTEMPTS: i32 = 5;
/// A commit can be a moment behind its delivery, but no more.
const MOST_ATTEMPTS_FOR_A_COMMIT: i32 = 3;
pub(super) const MOST_COMMITS_LISTED: usize = 250;
pub(super) const MOST_ANCESTORS_SEARCHED: usize = 5000;

#[derive(Debug, thiserror::Error)]
enum Obstacle {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error("planning stopped unexpectedly: {0}")]
    Thread(#[from] tokio::task::JoinError),
}

pub(super) async fn plan(app: &App, task: &Task) -> Result<Next, StoreError> {
    let unplanned = app.store.subject(task.comparison()).await?;
    if !unplanned.is_unplanned {
        return Ok(Next::Done);
    }
    let outcome = match consult_git(app, Arc::new(unplanned)).await {
        Ok(outcome) => outcome,
        Err(Obstacle::Store(error)) => return Err(error),
        Err(error) => {
            let is_missing = matches!(error, Obstacle::Git(GitError::MissingCommit { .. }));
            if task.attempts < if is_missing { MOST_ATTEMPTS_FOR_A_COMMIT } else { MOST_ATTEMPTS } {
                return Ok(Next::Retry { delay: back_off(task, Duration::from_secs(60)), error: error.to_string() });
            }
            not_measured(error.to_string())
        }
    };
    app.store.save_plan(task.comparison(), &outcome).await?;
    Ok(Next::Done)
}

async fn consult_git(app: &App, unplanned: Arc<Subject>) -> Result<PlanOutcome, Obstacle> {
    let cancel = Cancel::default();
    let _stop_git = cancel.raise_on_drop();
    let (root, subject) = (app.settings.mirrors.clone(), Arc::clone(&unplanned));
    let (mirror, ancestors) = tokio::task::spawn_blocking(move || {
        let mirror = Mirror::open(&root, &subject.clone_url.parse()?, &cancel)?;
        mirror.update()?;
        mirror.ensure(&subject.head, subject.pull_request)?;
        let limit = if subject.pull_request.is_some() || subject.is_requested { 0 } else { MOST_ANCESTORS_SEARCHED };
        let ancestors = mirror.ancestors(&subject.head, limit)?;
        Ok::<_, GitError>((mirror, ancestors))
    })
    .await??;
    // With no history yet, a push is measured against what it was pushed onto.
    let ancestor = (app.store.last_measured(unplanned.repository, &ancestors).await?)
        .or_else(|| unplanned.previous.clone().filter(|before| ancestors.contains(before)))
        .or_else(|| ancestors.first().cloned());
    let delivered_branch = app.store.git_source(unplanned.repository).await?.delivered_branch;
    let outcome = tokio::task::spawn_blocking(move || {
        if let Some(base) = unplanned.base_hint.clone().filter(|_| unplanned.is_requested) {
            mirror.ensure(&base, None)?;
            // A commit from before the config is measured by today's.
            let tip = mirror.default_branch(delivered_branch.as_deref())?;
            let of_today = tip.map(|(_, tip)| mirror.config_at(&tip)).transpose()?.flatten();
            return read_configs(&mirror, &unplanned, base, fallback_config(&unplanned).or(of_today));
        }
        let base = match unplanned.pull_request {
            Some(_) => merge_base(&mirror, &unplanned)?,
            // A first commit starts the history by being measured against itself.
            None => ancestor.or_else(|| Some(unplanned.head.clone())),
        };
        match base {
            Some(base) => read_configs(&mirror, &unplanned, base, fallback_config(&unplanned)),
            None => Ok(not_measured(format!(
                "no merge base: the base branch {} is missing, or shares no history with the head",
                unplanned.base_branch.as_deref().unwrap_or_default()
            ))),
        }
    });
    Ok(outcome.await??)
}

/// The payload's `base.sha` is neither reliably the merge base nor the branch's tip. It serves only
/// where the branch is gone, or already holds the head.
pub(super) fn merge_base(mirror: &Mirror, pull: &Subject) -> Result<Option<Sha>, GitError> {
    let tip = pull.base_branch.as_deref().map(|branch| mirror.branch_tip(branch)).transpose()?.flatten();
    let found = tip.as_ref().map(|tip| mirror.merge_base(tip, &pull.head)).transpose()?.flatten();
    match &pull.base_hint {
        Some(hint) if tip.is_none() || found.as_ref() == Some(&pull.head) => {
            mirror.ensure(hint, None)?;
            mirror.merge_base(hint, &pull.head)
        }
        _ => Ok(found),
    }
}

pub(super) fn fallback_config(subject: &Subject) -> SideConfig {
    subject.fallback_config.as_ref().map(|text| Config::parse("the repository's stored config", text.as_bytes()))
}

fn read_configs(
    mirror: &Mirror,
    unplanned: &Subject,
    base: Sha,
    fallback: SideConfig,
) -> Result<PlanOutcome, GitError> {
    let fallback = || fallback.clone();
    let plan =
        Plan::new(mirror.config_at(&base)?.or_else(fallback), mirror.config_at(&unplanned.head)?.or_else(fallback));
    Ok(match plan {
        Ok(plan) if plan.suites.is_empty() => PlanOutcome::Failed {
            message: "the config has no suite to run, and no results have been uploaded yet".to_owned(),
            gate: None,
        },
        Ok(plan) => PlanOutcome::Planned {
            commits: mirror.commits_between(&base, &unplanned.head, MOST_COMMITS_LISTED)?,
            base,
            plan,
        },
        // A repository that has not adopted Photofinish gets no red mark for it.
        Err(error @ PlanError::NoConfig) => PlanOutcome::Failed {
            message: format!("{error}: add one, or give the repository a config with `photofinish repo add --config`"),
            gate: None,
        },
        Err(error @ PlanError::Invalid(_)) => {
            PlanOutcome::Failed { message: error.to_string(), gate: Some(Gate::Failed) }
        }
        Err(error @ PlanError::OnlyBaseAndInvalid(_)) => not_measured(error.to_string()),
    })
}

fn not_measured(message: String) -> PlanOutcome {
    PlanOutcome::Failed { message, gate: Some(Gate::NotMeasured) }
}

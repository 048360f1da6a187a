//! Finds a comparison's base and config in git, and queues a job for each suite that is to run.

use std::sync::Arc;
use std::time::Duration;

use photofinish_core::api::Idle;
use photofinish_core::comparison::{Ending, Gate, Origin};
use photofinish_core::config::GitHubConfig;
use photofinish_core::model::Sha;
use photofinish_core::planning::{Occasion, Plan, PlanError, Selection, SideConfig, SuitePlan};
use photofinish_git::{GitError, Mirror};
use photofinish_store::{ComparisonId, PlanInput, PlanOutcome, Planning};

use crate::github::{self, trust};
use crate::tasks::error::{Next, TaskError};
use crate::{App, git};

/// These attempts take about half a minute. After that the error is shown, unless GitHub is down.
const MOST_ATTEMPTS: i32 = 5;
/// A missing commit gets fewer attempts, since it can lag its delivery only by a moment.
const MOST_ATTEMPTS_FOR_A_COMMIT: i32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
pub(crate) const MOST_COMMITS_LISTED: usize = 250;
pub(crate) const MOST_ANCESTORS_SEARCHED: usize = 5000;

pub(crate) async fn plan(app: &App, id: ComparisonId, attempts: i32) -> Result<Next, TaskError> {
    let input = Arc::new(app.store.plan_input(id).await?);
    if input.is_cancelled || input.origin.is_upload() {
        return Ok(Next::Done);
    }
    let retry = |error: String| Next::back_off(app, attempts, LONGEST_PAUSE, error);
    let mut next = Next::Done;
    let mut planning = match plan_from_git(app, id, &input).await {
        Ok(planning) => planning,

        Err(TaskError::Git(error)) => {
            let is_missing = matches!(error, GitError::MissingCommit { .. });
            if attempts < if is_missing { MOST_ATTEMPTS_FOR_A_COMMIT } else { MOST_ATTEMPTS }
                || input.settled_base.is_some() && !app.store.link(input.repository).await?.is_removed
                || error.is_disk_full()
                || github::is_down(app, input.repository).await
            {
                next = retry(error.to_string());
            }
            let outcome = match next {
                _ if input.unapproved.is_some() => PlanOutcome::AwaitingApproval(Vec::new()),
                Next::Done => not_measured(error.to_string()),
                _ => return Ok(next),
            };
            Planning { outcome, github: None, trusted_by: None }
        }
        Err(error) => return Err(error),
    };
    let needs_trust = match &planning.outcome {
        PlanOutcome::Planned { selection, .. } if !selection.has_no_suite() => selection.runs_code(),
        // Nothing would run, but scripts for repositories with no App expect a fork to await approval until uploads come.
        PlanOutcome::Planned { .. } | PlanOutcome::Ended(Ending::NothingToRun(Idle::NoUploads), _) => {
            app.store.link(input.repository).await?.installation_id.is_none()
        }
        _ => false,
    };
    let mut unanswered = None;
    // The one place where a fork's code is let through.
    if let Some(fork) = input.unapproved.as_ref().filter(|_| needs_trust) {
        match trust::is_trusted(app, &input, fork, &planning.github.clone().unwrap_or_default()).await {
            Ok(true) => planning.trusted_by = Some(trust::RULE),
            Err(error @ TaskError::Store(_)) => return Err(error),
            Err(TaskError::GitHub(error)) if error.leaves_question_open() => unanswered = Some(error),
            Ok(false) | Err(_) => {}
        }
        if planning.trusted_by.is_none() {
            let commits =
                if let PlanOutcome::Planned { commits, .. } = planning.outcome { commits } else { Vec::new() };
            planning.outcome = PlanOutcome::AwaitingApproval(commits);
        }
    }
    app.store.save_plan(id, &input, &planning).await?;
    // The fork awaits approval meanwhile, and the task asks GitHub again.
    unanswered.map_or(Ok(next), |error| Err(error.into()))
}

async fn plan_from_git(app: &App, id: ComparisonId, input: &Arc<PlanInput>) -> Result<Planning, TaskError> {
    let (repository, asked) = (input.repository, Arc::clone(input));
    let is_a_push = input.origin == Origin::Push;
    let fetched = git::with_mirror(app, repository, move |mirror| {
        mirror.update()?;
        mirror.ensure(&asked.head, asked.origin.pull_request())?;
        mirror.ancestors(&asked.head, if is_a_push { MOST_ANCESTORS_SEARCHED } else { 0 })
    });
    let ancestors = fetched.await?;
    let mut base = input.settled_base.clone().or(input.base_hint.clone().filter(|_| input.origin.has_given_base()));
    if is_a_push && base.is_none() {
        let onto = app.store.absorb_waiting_pushes(repository, id, &ancestors).await?;
        // With no measured ancestor, the base is the tip before the push, else the parent, else the head itself.
        base = (app.store.last_measured(repository, &ancestors).await?)
            .or_else(|| onto.filter(|before| ancestors.contains(before)))
            .or_else(|| Some(ancestors.first().unwrap_or(&input.head).clone()));
    }
    let delivered_branch = app.store.git_source(repository).await?.delivered_branch;
    let (has_uploads, input) = (app.store.last_upload(repository).await? > 0, Arc::clone(input));
    let read = git::with_mirror(app, repository, move |mirror| {
        let Some(base) = base.map_or_else(|| merge_base(mirror, &input), |base| Ok(Some(base)))? else {
            let branch = input.base_branch.as_deref().unwrap_or_default();
            let cause =
                format!("no merge base: the base branch {branch} is missing, or shares no history with the head");
            return Ok(Planning { outcome: not_measured(cause), github: None, trusted_by: None });
        };
        mirror.ensure(&base, None)?;
        if let Some((plan, names)) = &input.bisected {
            let plan = plan.for_bisection([mirror.config_at(&base)?, mirror.config_at(&input.head)?], names);
            return plan_for_bisection(mirror, &input, base, plan);
        }
        let mut fallback = input.fallback_config.clone();
        if input.origin.has_given_base() && !input.origin.is_proposed() {
            // A commit from before the config was added is measured with the default branch's present config.
            let tip = mirror.default_branch(delivered_branch.as_deref())?;
            fallback = fallback.or(tip.map(|(_, tip)| mirror.config_at(&tip)).transpose()?.flatten());
        }
        read_configs(mirror, &input, base, fallback, has_uploads)
    });
    read.await
}

/// The merge base with the base branch's tip. The payload's `base.sha` is neither of those reliably, so it is used
/// only where the branch is gone, or already holds the head.
pub(crate) fn merge_base(mirror: &Mirror, pull: &PlanInput) -> Result<Option<Sha>, GitError> {
    let tip = base_tip(mirror, pull)?;
    let found = tip.as_ref().map(|tip| mirror.merge_base(tip, &pull.head)).transpose()?.flatten();
    match &pull.base_hint {
        Some(hint) if tip.is_none() || found.as_ref() == Some(&pull.head) => {
            mirror.ensure(hint, None)?;
            mirror.merge_base(hint, &pull.head)
        }
        _ => Ok(found),
    }
}

fn base_tip(mirror: &Mirror, input: &PlanInput) -> Result<Option<Sha>, GitError> {
    Ok(input.base_branch.as_deref().map(|branch| mirror.branch_tip(branch)).transpose()?.flatten())
}

pub(crate) fn config_at_tip(mirror: &Mirror, input: &PlanInput, fallback: &SideConfig) -> Result<SideConfig, GitError> {
    let Some(tip) = base_tip(mirror, input)? else { return Ok(None) };
    Ok(mirror.config_at(&tip)?.or_else(|| fallback.clone()))
}

/// The `[github]` rules of the base branch's tip. A pull request chooses its merge base, whose rules may be lax.
pub(crate) fn github_rules(of_tip: SideConfig, otherwise: Option<&GitHubConfig>) -> Option<GitHubConfig> {
    match of_tip {
        Some(config) => Some(config.map(|config| config.github).unwrap_or_default()),
        None => otherwise.map(|rules| GitHubConfig { allow: Vec::new(), ..rules.clone() }),
    }
}

fn read_configs(
    mirror: &Mirror,
    input: &PlanInput,
    base: Sha,
    fallback: SideConfig,
    has_uploads: bool,
) -> Result<Planning, GitError> {
    let config_at = |commit: &Sha| Ok::<_, GitError>(mirror.config_at(commit)?.or_else(|| fallback.clone()));
    let of_base = config_at(&base)?;
    let base_has_none = !matches!(of_base, Some(Ok(_)));
    let of_tip = config_at_tip(mirror, input, &fallback)?;

    let tip = of_tip.as_ref().filter(|_| input.origin.is_proposed()).and_then(|config| config.as_ref().ok());
    let plan = match (Plan::with_tip(of_base, config_at(&input.head)?, tip), tip) {
        // A branch from before the config was added must still bring the uploads that the tip requires.
        (Err(PlanError::NoConfig), Some(tip)) if tip.suites.is_empty() => Plan::new(None, Some(Ok(tip.clone()))),
        (plan, _) => plan,
    };
    let is_behind = base_has_none
        && input.origin.pull_request().is_some()
        && matches!(&of_tip, Some(Ok(tip)) if !tip.suites.is_empty());
    let github = github_rules(of_tip, plan.as_ref().ok().map(|plan| &plan.github));
    let outcome = match plan {
        Ok(plan) if plan.suites.is_empty() && input.origin.pull_request().is_none() => PlanOutcome::Ended(
            Ending::NothingToRun(Idle::NoUploads),
            "the config has no suite to run, and no results have been uploaded yet".to_owned(),
        ),
        Ok(plan) => PlanOutcome::Planned {
            selection: select(mirror, input, &plan, &base)?,
            commits: mirror.commits_between(&base, &input.head, MOST_COMMITS_LISTED)?,
            idle: if plan.required_uploads.is_empty() && !plan.suites.is_empty() {
                Idle::NoSuite
            } else {
                Idle::NoUploads
            },
            // Uploads play no part in a merge queue, and a push has no check to hold up.
            required_uploads: if input.origin.pull_request().is_some() { plan.required_uploads } else { Vec::new() },
            threshold: plan.threshold,
            note: plan.note,
            base,
        },
        // A repository that has not adopted Photofinish gets no red mark for it.
        Err(error @ PlanError::NoConfig) => PlanOutcome::Ended(
            Ending::NothingToRun(if has_uploads { Idle::NoUploads } else { Idle::NoConfig }),
            format!("{error}: add one, or give the repository a config with `photofinish repo add --config`"),
        ),
        Err(error @ PlanError::Invalid(_)) => PlanOutcome::Ended(Ending::PlanFailed(Gate::Failed), error.to_string()),
        Err(error @ PlanError::OnlyBaseAndInvalid(_)) => not_measured(error.to_string()),
    };
    let runs_nothing = match &outcome {
        PlanOutcome::Planned { selection, .. } => selection.wanted.is_empty(),
        outcome => matches!(outcome, PlanOutcome::Ended(Ending::NothingToRun(_), _)),
    };
    // Starting from an old commit must not be a way past the gate.
    let advice = "this branch began before the base branch's config; merge that branch into it, or rebase";
    let outcome = if is_behind && runs_nothing { not_measured(advice.to_owned()) } else { outcome };
    Ok(Planning { outcome, github, trusted_by: None })
}

fn plan_for_bisection(mirror: &Mirror, input: &PlanInput, base: Sha, plan: SuitePlan) -> Result<Planning, GitError> {
    let outcome = PlanOutcome::Planned {
        commits: mirror.commits_between(&base, &input.head, MOST_COMMITS_LISTED)?,
        base,
        threshold: plan.threshold,
        note: None,
        selection: Selection { wanted: vec![plan], ..Selection::default() },
        required_uploads: Vec::new(),
        idle: Idle::NoSuite,
    };
    Ok(Planning { outcome, github: None, trusted_by: None })
}

fn not_measured(message: String) -> PlanOutcome {
    PlanOutcome::Ended(Ending::PlanFailed(Gate::NotMeasured), message)
}

fn select(mirror: &Mirror, input: &PlanInput, plan: &Plan, base: &Sha) -> Result<Selection, GitError> {
    let changed = if plan.depends_on_paths() { mirror.changed_paths(base, &input.head)? } else { Vec::new() };
    let occasion =
        Occasion { origin: &input.origin, labels: &input.labels, is_draft: input.is_draft, changed: &changed };
    Ok(Selection::new(plan, &occasion, &input.run_requests))
}

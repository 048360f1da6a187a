//! Starts the bisections of steps.

use std::collections::BTreeMap;

use photofinish_core::planning::{Plan, SuitePlan};
use photofinish_core::stats::verdict::Status;
use photofinish_store::{BisectionId, NewBisection, RepositoryId, StoreError, UnexplainedStep};

use crate::App;
use crate::history::default_branch::DefaultBranch;

/// An older step is bisected only on request, so that a backfill or an import does not set off years of work.
const MOST_DAYS_OLD: i32 = 30;

/// Why a step cannot be bisected.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Obstacle {
    #[error("The default branch's config has no [[suite]] that measures this benchmark.")]
    NoSuite,
    #[error("The default branch does not have the commits on both sides of this step.")]
    NoCommits,
}

pub(crate) async fn start_for_new_steps(
    app: &App,
    repository: RepositoryId,
    branch: &DefaultBranch,
) -> Result<(), StoreError> {
    if app.settings.bisect_budget.is_zero() || branch.plan().is_none_or(|plan| plan.suites.is_empty()) {
        return Ok(());
    }
    let mut steps = app.store.unexplained_steps(repository, MOST_DAYS_OLD).await?;
    // One commit needs no search. A loss is measured once more all the same, since it leads to a notice.
    let spans_commits = |[good, bad]: &[_; 2]| branch.between(good, bad).is_some_and(|commits| commits.len() > 2);
    steps.retain(|step| step.sought == Status::Regression || spans_commits(&step.ends));
    start(app, repository, branch, &steps, false).await.map(drop)
}

/// Starts one bisection for each suite, range and direction. The answer is for the first of `steps`.
pub(crate) async fn start(
    app: &App,
    repository: RepositoryId,
    branch: &DefaultBranch,
    steps: &[UnexplainedStep],
    is_requested: bool,
) -> Result<Result<BisectionId, Obstacle>, StoreError> {
    let Some(plan) = branch.plan() else { return Ok(Err(Obstacle::NoSuite)) };
    let mut groups = BTreeMap::<_, (usize, NewBisection<'_>)>::new();
    let mut first = Err(Obstacle::NoCommits);
    for (place, step) in steps.iter().enumerate() {
        let ([good, bad], sought) = (&step.ends, step.sought);
        let (Some(plan), Some(commits)) = (suite_for(&plan, step), branch.between(good, bad)) else {
            if place == 0 && branch.between(good, bad).is_some() {
                first = Err(Obstacle::NoSuite);
            }
            continue;
        };
        let (benchmarks, steps) = Default::default();
        let empty = NewBisection { plan, sought, commits, benchmarks, pull_request: None, steps, is_requested };
        let (_, new) = groups.entry((&plan.name, good.as_str(), bad.as_str(), sought)).or_insert((place, empty));
        new.benchmarks.insert(step.name.clone());
        new.steps.push(step.id);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|(place, _)| *place);
    for (place, new) in groups {
        let id = app.store.start_bisection(repository, &new).await?;
        first = if place == 0 { Ok(id) } else { first };
    }
    Ok(first)
}

/// Uploads name their suites freely. So it may also be one that has measured the benchmark, or the only one.
fn suite_for<'a>(plan: &'a Plan, step: &UnexplainedStep) -> Option<&'a SuitePlan> {
    let named = |name: &String| plan.suites.iter().find(|suite| suite.name == *name);
    let only = plan.suites.first().filter(|_| plan.suites.len() == 1);
    named(&step.suite).or_else(|| step.suites_with_it.iter().find_map(named)).or(only)
}

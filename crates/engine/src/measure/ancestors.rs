//! Measures against a near ancestor when base cannot be set up or started, so that a repair still gets a verdict.

use photofinish_core::model::{Measurement, Problem, Run, Sha, Side, SubstituteBase};
use photofinish_core::planning::Commands;
use photofinish_git::Mirror;

use crate::scheduler::stopping_rule::Goal;
use crate::{EngineError, Job};

/// Few ancestors are tried, since each costs a set-up.
const MOST_ANCESTORS: usize = 3;

/// Sets base up and measures, trying its ancestors if it is broken. Head must have been set up already.
pub(crate) fn measure_against_a_working_base(
    job: Job<'_>,
    goal: Goal,
    base: &Commands,
    head: &Commands,
) -> Result<Measurement, EngineError> {
    let first = attempt(job, goal, base, head)?;
    let Some(problem) = why_base_is_useless(job, &first).cloned() else { return Ok(first) };
    job.workspace.restored_cache.check_side(Side::Base, Some(&problem))?;
    let may_substitute = goal == Goal::Verdicts && !job.plan.is_first_config;
    for (commit, commands) in if may_substitute { candidates(job, base)? } else { Vec::new() } {
        job.stage(format!("Base is broken, so its ancestor {} takes its place", commit.short()));
        match job.workspace.replace_base(&commit) {
            Err(EngineError::Git(error)) => {
                job.note(&error.to_string());
                continue;
            }
            replaced => replaced?,
        }
        let measurement = attempt(job, goal, &commands, head)?;
        if why_base_is_useless(job, &measurement).is_none() {
            return Ok(Measurement { substitute_base: Some(SubstituteBase { commit, problem }), ..measurement });
        }
    }
    if first.head.benchmarks.iter().any(|run| !run.metrics.is_empty()) {
        return Ok(first);
    }
    // No base works, so measure head alone to check that it does.
    Ok(Measurement { base: first.base, ..job.measure_sides(goal, None, head)? })
}

fn attempt(job: Job<'_>, goal: Goal, base: &Commands, head: &Commands) -> Result<Measurement, EngineError> {
    match job.set_up(Side::Base, base)? {
        Some(problem) => Ok(job.measurement(Some(Run { problem: Some(problem), ..Run::default() }), Run::default())),
        None => job.measure_sides(goal, Some(base), head),
    }
}

/// Base's problem, if base gave no sample through its own fault and head has not failed as a whole.
fn why_base_is_useless<'m>(job: Job<'_>, measurement: &'m Measurement) -> Option<&'m Problem> {
    let base = measurement.base.as_ref().filter(|_| measurement.head.problem.is_none())?;
    let has_samples = base.benchmarks.iter().any(|run| !run.details.borrowed && !run.metrics.is_empty());
    // A shard's few failures say nothing of the other shards' benchmarks, and all must have the same base.
    base.problem.as_ref().or(base.total_failure(1).filter(|_| job.plan.shard.is_none())).filter(|_| !has_samples)
}

/// The ancestors to try, nearest first, each with its own commands.
fn candidates(job: Job<'_>, of_base: &Commands) -> Result<Vec<(Sha, Commands)>, EngineError> {
    let Some((mirror, base)) = job.workspace.history()? else { return Ok(Vec::new()) };
    // If base's commands are not from its own config file, one config was given for all commits.
    let has_own_config = commands_at(&mirror, base, &job.plan.name).as_ref() == Some(of_base);
    let with_commands = |commit: Sha| {
        let commands = if has_own_config { commands_at(&mirror, &commit, &job.plan.name)? } else { of_base.clone() };
        (commands.can_run_in_rounds() == of_base.can_run_in_rounds()).then_some((commit, commands))
    };
    Ok(mirror.ancestors(base, MOST_ANCESTORS)?.into_iter().filter_map(with_commands).collect())
}

fn commands_at(mirror: &Mirror, commit: &Sha, suite: &str) -> Option<Commands> {
    mirror.fetch_missing_objects(commit).ok()?;
    mirror.config_at(commit).ok()??.ok()?.suite(suite).map(Commands::of)
}

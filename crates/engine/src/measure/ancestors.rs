//! Lets one of base's nearest ancestors serve where base cannot be set up or started, so that a repair gets a verdict.

use photofinish_core::model::{Measurement, Problem, Run, Sha, Side, SubstituteBase};
use photofinish_core::planning::Commands;
use photofinish_git::Mirror;

use crate::scheduler::stopping_rule::Goal;
use crate::{EngineError, Job};

/// Each costs a set-up.
const MOST_ANCESTORS: usize = 3;

/// Head has been set up.
pub(crate) fn measure_against_a_working_base(
    job: Job<'_>,
    goal: Goal,
    base: &Commands,
    head: &Commands,
) -> Result<Measurement, EngineError> {
    let first = attempt(job, goal, base, head)?;
    let Some(problem) = why_base_is_useless(&first).cloned() else { return Ok(first) };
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
        if why_base_is_useless(&measurement).is_none() {
            return Ok(Measurement { substitute_base: Some(SubstituteBase { commit, problem }), ..measurement });
        }
    }
    if first.head.benchmarks.iter().any(|run| !run.metrics.is_empty()) {
        return Ok(first);
    }
    // Head must still show that it works.
    Ok(Measurement { base: first.base, ..job.measure_sides(goal, None, head)? })
}

fn attempt(job: Job<'_>, goal: Goal, base: &Commands, head: &Commands) -> Result<Measurement, EngineError> {
    match job.set_up(Side::Base, base)? {
        Some(problem) => Ok(job.measurement(Some(Run { problem: Some(problem), ..Run::default() }), Run::default())),
        None => job.measure_sides(goal, Some(base), head),
    }
}

/// Set where base gave no sample at all, through its own fault, and head has not failed as a whole.
fn why_base_is_useless(measurement: &Measurement) -> Option<&Problem> {
    let base = measurement.base.as_ref().filter(|_| measurement.head.problem.is_none())?;
    let has_samples = base.benchmarks.iter().any(|run| !run.details.borrowed && !run.metrics.is_empty());
    base.problem.as_ref().or(base.total_failure(1)).filter(|_| !has_samples)
}

/// Nearest first, each with its own commands.
fn candidates(job: Job<'_>, of_base: &Commands) -> Result<Vec<(Sha, Commands)>, EngineError> {
    let Some((mirror, base)) = job.workspace.history()? else { return Ok(Vec::new()) };
    // Otherwise one config was given for all commits.
    let has_own_config = commands_at(&mirror, base, &job.plan.name).as_ref() == Some(of_base);
    let with_commands = |commit: Sha| {
        let commands = if has_own_config { commands_at(&mirror, &commit, &job.plan.name)? } else { of_base.clone() };
        (commands.is_in_rounds() == of_base.is_in_rounds()).then_some((commit, commands))
    };
    Ok(mirror.ancestors(base, MOST_ANCESTORS)?.into_iter().filter_map(with_commands).collect())
}

fn commands_at(mirror: &Mirror, commit: &Sha, suite: &str) -> Option<Commands> {
    mirror.fetch_missing_objects(commit).ok()?;
    mirror.config_at(commit).ok()??.ok()?.suite(suite).map(Commands::of)
}

//! Takes the profiles of some rows in fresh processes, within a time of their own.

use std::time::{Duration, Instant};

use photofinish_core::comparison::Row;
use photofinish_core::model::Side;
use photofinish_core::profile::{ProfileOutcome, Recording};

use super::pair::profiling::{Profiler, RowProfile};
use super::pair::rules::{Memory, SamplingRules};
use super::runner::LockstepRunner;
use super::side::LockstepSide;
use crate::EngineError;
use crate::error::io_error;
use crate::profile::Sources;
use crate::profile::native::Binaries;
use crate::scheduler::budget::Budget;
use crate::scheduler::stopping_rule::Goal;
use crate::workspace::overlay::Overlay;

/// Each row samples for its share of the time that is left, and for at least this long.
const LEAST_SAMPLING: Duration = Duration::from_millis(500);
/// A row that needs more samples than its share or its benchmark allows gets up to this many pairs.
const MOST_PAIRS: usize = 5;
const OUT_OF_TIME: &str = "the time for profiles went to other rows";

/// Gives an outcome for each of `rows`, which come in the order of their importance. Both sides have been set up.
pub(crate) fn take<'a>(
    base: Option<LockstepSide<'a>>,
    head: LockstepSide<'a>,
    rows: &[&Row],
    allowance: Duration,
) -> Result<Vec<ProfileOutcome>, EngineError> {
    let job = head.job;
    let mut runner = LockstepRunner::new(job, Goal::Verdicts, base, head);
    let mut profiler = Profiler { sources: Sources::new(job.workspace)?, binaries: Binaries::default() };
    let new = |row| RowProfile {
        row,
        recording: Recording::default(),
        failure: None,
        sampled: Duration::ZERO,
        needs_pair: true,
    };
    let mut profiles: Vec<RowProfile<'_>> = rows.iter().copied().map(new).collect();
    runner.start_workers(&Side::BOTH)?;
    let listing = runner.list();
    // A step that is under way may take as long again, since all that went before it would be lost.
    let now = Instant::now();
    runner.schedule.budget = Budget { deadline: now + allowance, cutoff: now + 2 * allowance };

    let (mut borrowed, mut own): (Vec<_>, Vec<_>) = profiles.iter_mut().partition(|profile| profile.row.borrowed);
    runner.profile_each(&mut profiler, &mut own)?;
    if !borrowed.is_empty() {
        let overlay = Overlay::lay(job.workspace, &listing.sources);
        let profiled = runner.profile_each(&mut profiler, &mut borrowed);
        drop(runner);
        overlay.lift().map_err(io_error("put base's own files back"))?;
        profiled?;
    }
    let outcome = |RowProfile { row, recording, failure, sampled, .. }: RowProfile<'_>| match failure {
        Some(reason) => ProfileOutcome::failed(&reason),
        None if sampled.is_zero() => ProfileOutcome::failed(OUT_OF_TIME),
        None => recording.finish(row, |side, file, lines| profiler.sources.differs(side, file, lines)),
    };
    Ok(profiles.into_iter().map(outcome).collect())
}

impl LockstepRunner<'_> {
    fn profile_each(
        &mut self,
        profiler: &mut Profiler<'_>,
        profiles: &mut [&mut RowProfile<'_>],
    ) -> Result<(), EngineError> {
        for _ in 0..MOST_PAIRS {
            let mut open: Vec<_> = profiles.iter_mut().filter(|one| one.needs_pair && one.failure.is_none()).collect();
            let names: Vec<String> = open.iter().map(|profile| profile.row.name.clone()).collect();
            self.schedule.open = vec![names.clone()];
            for (place, profile) in open.iter_mut().enumerate() {
                if !self.schedule.budget.left().is_zero() {
                    let had_a_pair = !profile.sampled.is_zero();
                    self.profile_one(profiler, profile, &names[place + 1..])?;
                    // What an earlier pair has found stands, as when this one is cut off.
                    if had_a_pair && profile.failure.take().is_some() {
                        profile.needs_pair = false;
                    }
                }
            }
            self.stop_workers()?;
        }
        Ok(())
    }

    fn profile_one(
        &mut self,
        profiler: &mut Profiler<'_>,
        profile: &mut RowProfile<'_>,
        later: &[String],
    ) -> Result<(), EngineError> {
        let (job, name) = (self.schedule.job, &profile.row.name);
        job.stage(format!("Profiling {name}"));
        let measured = Side::BOTH.into_iter().zip(profile.row.values());
        let wanted: Vec<Side> = measured.filter_map(|(side, time)| time.map(|_| side)).collect();
        self.start_workers(&wanted)?;
        let share = self.schedule.budget.left() / (later.len() as u32 + 1);
        let rules = SamplingRules {
            allowance: share.max(LEAST_SAMPLING),
            memory: Memory::NotWanted,
            // Steps that overlap can fail where the sides share a file, and here there is no second try.
            may_overlap: false,
            ..self.rules(name, later.len(), false, Default::default())
        };
        let mut sides = self.sides_among(&wanted);
        if let Some(side) = wanted
            .iter()
            .find(|side| !sides.iter().any(|one| one.side == **side && one.can_run(name) && one.has_worker()))
        {
            let problem = sides.iter().find_map(|side| side.run.problem.as_ref());
            profile.failure = Some(
                problem.map_or_else(|| format!("it did not start again on {side}"), |problem| problem.message.clone()),
            );
            return Ok(());
        }
        let mut samplers: Vec<_> = (sides.iter_mut())
            .filter_map(|side| side.sampler(name, later.first().filter(|next| side.can_run(next)).map(String::as_str)))
            .collect();
        profiler.profile_pair(&mut samplers, &wanted, &rules, profile)?;
        let results: Vec<_> = samplers.into_iter().map(|sampler| sampler.result).collect();
        // This gives up a worker that has been lost, so that the next row gets a new one.
        sides.into_iter().zip(results).try_for_each(|(side, result)| side.record(name, None, result).map(drop))
    }
}

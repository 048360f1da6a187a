//! Profiles one benchmark in one pair: both workers set it up, warm up, and are sampled in turns.

use std::time::{Duration, Instant};

use photofinish_core::comparison::Row;
use photofinish_core::model::{FIRST_CALL, Side};
use photofinish_core::profile::Recording;
use photofinish_protocol::FromEngine;
use photofinish_protocol::extensions::{PROFILES_ITSELF, Profiled};

use super::rules::SamplingRules;
use super::sampler::{Overlap, Sampler, running, take_turns};
use super::{set_up, warm_up};
use crate::EngineError;
use crate::profile::native::{self, Binaries, Process};
use crate::profile::{self, Sources};

/// A turn holds about fifty samples, and is still short against the drift of a machine's speed.
pub(crate) const TURN: Duration = Duration::from_millis(25);
/// Where a worker does not say when its timed calls ended, its reply stands for that. It is too late for shorter turns.
const SHORTEST_UNMARKED_NS: u64 = 1_000_000;
/// A batch that was too short grows to this, which leaves room for calls that get faster as they warm up.
const GROWN_BATCH_NS: f64 = 4.0 * SHORTEST_UNMARKED_NS as f64;
/// Untimed set-ups can make a turn far longer than its timed calls, so they bound how far a batch grows.
const LONGEST_GROWN_TURN: Duration = Duration::from_secs(1);
/// However long the calls are, a profile gets this many turns if there is time, to show how much they vary.
const FEWEST_TURNS: u32 = 2;
const FEWEST_TURNS_IN_HASTE: u32 = 6;
/// A change that is not explained by now is spread too thinly.
const MOST_SAMPLING: Duration = Duration::from_secs(10);

/// What the pairs of one job share.
pub(crate) struct Profiler<'a> {
    pub sources: Sources<'a>,
    pub binaries: Binaries,
}

/// One row's profile, over as many pairs as it needs.
pub(crate) struct RowProfile<'r> {
    pub row: &'r Row,
    pub recording: Recording,
    /// Why it cannot go on.
    pub failure: Option<String>,
    /// For how long it has been sampled.
    pub sampled: Duration,
    /// Set while more samples would help.
    pub needs_pair: bool,
}

/// How many calls one side makes in a turn.
#[derive(Clone, Copy)]
struct Batch {
    calls: u64,
    most_calls: u64,
}

impl Batch {
    fn fixed(calls: u64) -> Self {
        Self { calls, most_calls: calls }
    }

    /// The batch to follow one whose calls took only `wall_ns`, if a much larger one is possible.
    fn grown(self, wall_ns: u64, waited: Duration) -> Option<Self> {
        let growth = (GROWN_BATCH_NS / wall_ns.max(1) as f64).min(LONGEST_GROWN_TURN.div_duration_f64(waited));
        let calls = ((self.calls as f64 * growth) as u64).min(self.most_calls);
        (growth >= 2.0 && calls > self.calls).then_some(Self { calls, ..self })
    }
}

impl Profiler<'_> {
    /// `samplers` are those of `sides`. They sample for at most the allowance in `rules`.
    pub fn profile_pair(
        &mut self,
        samplers: &mut [Sampler<'_>],
        sides: &[Side],
        rules: &SamplingRules,
        profile: &mut RowProfile<'_>,
    ) -> Result<(), EngineError> {
        take_turns(samplers, rules, Overlap::IfLong, |sampler| sampler.start.clone())?;
        let (mut batches, most_turns) = if profile.row.metric == FIRST_CALL {
            (vec![Batch::fixed(1); sides.len()], 1)
        } else {
            prepare(samplers, rules)?
        };
        let mut processes = Vec::new();
        for sampler in samplers.iter_mut() {
            sampler.is_profiled = true;
            let is_native = sampler.is_running() && !sampler.worker.can(PROFILES_ITSELF);
            match sampler.pid.filter(|_| is_native).map(|pid| Process::open(pid, &mut self.binaries)).transpose() {
                Ok(process) => processes.push(process),
                Err(error) => profile.failure = Some(native::explain(&error)),
            }
        }
        let (started, mut turns) = (Instant::now(), 0);
        while profile.failure.is_none() && samplers.iter().all(Sampler::is_running) {
            for (place, process) in processes.iter_mut().enumerate() {
                let turn = self.turn(
                    &mut samplers[place..=place],
                    process.as_mut(),
                    (sides[place], &mut batches[place]),
                    rules,
                    &mut profile.recording,
                )?;
                profile.failure = profile.failure.take().or(turn.err());
            }
            turns += 1;
            let RowProfile { row, recording, sampled, .. } = profile;
            // The large changes come first, and leave most of their shares to the small ones, which need more samples.
            let is_in_haste = turns >= FEWEST_TURNS_IN_HASTE && started.elapsed() > rules.allowance / 4;
            let has_enough = *sampled + started.elapsed() > MOST_SAMPLING || recording.is_enough_for(row, is_in_haste);
            profile.needs_pair = !(recording.is_full() || (has_enough && turns >= FEWEST_TURNS.min(most_turns)));
            let is_out_of_time = started.elapsed() > rules.allowance || Instant::now() > rules.deadline;
            if !profile.needs_pair || is_out_of_time || turns >= most_turns {
                break;
            }
        }
        profile.sampled += started.elapsed();

        profile.failure = profile.failure.take().or_else(|| {
            sides
                .iter()
                .zip(&*samplers)
                .find_map(|(side, sampler)| Some(sampler.result.ending.as_ref()?.describe(*side)))
        });
        samplers.iter_mut().for_each(|sampler| sampler.is_profiled = false);
        take_turns(samplers, rules, Overlap::Never, |_| FromEngine::Finish)
    }

    /// One batch of the one sampler in `own`. The inner error says why it cannot be profiled.
    fn turn(
        &self,
        own: &mut [Sampler<'_>],
        mut process: Option<&mut Process>,
        (side, batch): (Side, &mut Batch),
        rules: &SamplingRules,
        recording: &mut Recording,
    ) -> Result<Result<(), String>, EngineError> {
        let mut take = || {
            take_turns(own, rules, Overlap::Never, |_| FromEngine::Sample { batch: batch.calls })
                .map(|()| native::monotonic_ns())
        };
        let (replied_at, traced) = match &mut process {
            Some(process) => process.sample_during(take),
            None => (take(), Ok(Vec::new())),
        };
        let (replied_at, Some(sampler)) = (replied_at?, running(own).next()) else { return Ok(Ok(())) };
        let (wall_ns, waited) = sampler.latest.map(|(sample, waited)| (sample.wall_ns, waited)).unwrap_or_default();
        let Ok(Profiled { profile: reported, ended_at_ns, timed_spans, .. }) = sampler.worker.further_fields() else {
            return Ok(Err(format!("{side}'s worker sent a profile that is not in the worker protocol")));
        };
        match (process, reported, traced) {
            (None, Some(reported), _) => profile::add_reported(recording, &self.sources, side, reported),
            (None, None, _) => return Ok(Err("it has a timer or a process of its own".to_owned())),
            (Some(_), _, Err(error)) => return Ok(Err(native::explain(&error))),
            (Some(process), _, Ok(traced)) if !timed_spans.is_empty() => {
                process.add_turn(recording, &self.sources, side, &timed_spans, &traced);
            }
            (Some(_), ..) if ended_at_ns.is_none() && Duration::from_nanos(wall_ns) > waited => {
                return Ok(Err("its worker reports more time than has passed".to_owned()));
            }
            (Some(process), ..) if ended_at_ns.is_none() && wall_ns < SHORTEST_UNMARKED_NS => {
                // The batch was sized by one turn, whose reply may have been late, so a larger one gets a try.
                let Some(grown) = batch.grown(wall_ns, waited) else {
                    return Ok(Err(format!(
                        "its batches are under 1 ms, and {side}'s worker does not say when they end"
                    )));
                };
                *batch = grown;
                return self.turn(own, Some(process), (side, batch), rules, recording);
            }
            (Some(process), _, Ok(traced)) => {
                let end = ended_at_ns.unwrap_or(replied_at);
                process.add_turn(recording, &self.sources, side, &[[end.saturating_sub(wall_ns), end]], &traced);
            }
        }
        Ok(Ok(()))
    }
}

/// Brings the calls into the state in which they were timed. Returns each side's batch, and the most turns that are left.
fn prepare(samplers: &mut [Sampler<'_>], rules: &SamplingRules) -> Result<(Vec<Batch>, u32), EngineError> {
    let set_ups = set_up::choose(samplers, rules)?;
    set_up::apply(samplers, set_ups);
    let limit = running(samplers).filter_map(|sampler| sampler.ready.max_samples).min().map(|limit| limit.max(1));
    let warm = warm_up::run(samplers, rules, limit.map_or(u32::MAX, |limit| limit / 2), true)?;
    if let Some(limit) = limit {
        return Ok((vec![Batch::fixed(warm.batch); samplers.len()], limit - warm.turns));
    }
    // One more turn shows what a batch of this size takes, untimed set-ups included.
    if !warm_up::is_long_call(samplers) {
        take_turns(samplers, rules, Overlap::Never, |_| FromEngine::Sample { batch: warm.batch })?;
    }
    let batches = samplers.iter().map(|sampler| {
        let waited = sampler.time_of_batch().unwrap_or(TURN);
        let fitting = (warm.batch as f64 * TURN.div_duration_f64(waited)) as u64;
        let most_calls = sampler.ready.max_batch.unwrap_or(warm_up::LARGEST_BATCH);
        Batch { calls: fitting.min(most_calls).max(1), most_calls }
    });
    Ok((batches.collect(), u32::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grown(calls: u64, most_calls: u64, wall_ns: u64, waited_ms: u64) -> Option<u64> {
        Batch { calls, most_calls }.grown(wall_ns, Duration::from_millis(waited_ms)).map(|batch| batch.calls)
    }

    #[test]
    fn a_short_batch_grows_as_far_as_its_benchmark_and_its_set_ups_allow() {
        assert_eq!(grown(10, 1000, 200_000, 1), Some(200));
        assert_eq!(grown(10, 15, 200_000, 1), Some(15));
        assert_eq!(grown(10, 1000, 200_000, 250), Some(40));
        assert_eq!(grown(10, 10, 200_000, 1), None);
        assert_eq!(grown(10, 1000, 200_000, 900), None);
    }
}

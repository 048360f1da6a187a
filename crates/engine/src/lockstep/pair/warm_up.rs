//! The calls before the timed ones. They find the batch size, and one of them shows the peak memory.

use std::time::{Duration, Instant};

use photofinish_protocol::{CAN_TRIM, FromEngine};

use super::rules::{Memory, SamplingRules};
use super::sampler::{Overlap, Sampler, running, take_turns};
use crate::EngineError;
use crate::machine::procfs::PeakWatch;

/// Short calls are batched up to this, so that the clock and the switch of process do not count.
const TARGET_SAMPLE_NS: f64 = 500_000.0;
/// A card takes about 0.2 ms to switch from one process to the other, and a sample's first launch waits for that.
const TARGET_GPU_SAMPLE_NS: f64 = 10_000_000.0;
/// Both sides use one batch size, so a much slower side bounds it.
pub(crate) const LONGEST_BATCH_NS: f64 = 50_000_000.0;
/// Calls that are timed one by one, between set-ups, are batched only to average their noise.
const LONGEST_BATCH_OF_SET_UPS_NS: f64 = 4_000_000.0;
/// The bound for a benchmark that sets none, whose calls may have been optimised away.
pub(super) const LARGEST_BATCH: u64 = 1 << 30;
const WARM_UP_TURNS: u32 = 2;
/// After a call this long, the next is timed: another to warm up would cost too much.
const LONG_CALL: Duration = Duration::from_millis(100);

pub(crate) struct Warm {
    pub batch: u64,
    pub turns: u32,
}

/// Warms up. With `may_end_early`, one long call is enough. That call may have been filling a cache or compiling,
/// so the caller must warm up again if the next one is short.
pub(crate) fn run(
    samplers: &mut [Sampler<'_>],
    rules: &SamplingRules,
    most_turns: u32,
    may_end_early: bool,
) -> Result<Warm, EngineError> {
    // A benchmark that limits its number of samples has also fixed its batch size.
    let chosen = running(samplers).filter_map(|sampler| sampler.ready.max_samples.and(sampler.ready.max_batch)).min();
    let (mut batch, mut turns) = (chosen.unwrap_or(1).max(1), 0);
    let watches_memory = wants_memory(samplers, rules);
    // Peak memory takes two calls: the first shows what stays allocated, and the second what each later call needs.
    let memory_turns = if can_trim(samplers) { 2 } else { 1 };
    while turns < most_turns && running(samplers).next().is_some() {
        let is_memory_turn = watches_memory && turns < memory_turns;
        if is_memory_turn {
            with_peak_memory(samplers, rules, Overlap::IfLong, chosen.unwrap_or(1).max(1))?;
        } else {
            take_turns(samplers, rules, Overlap::IfLong, |_| FromEngine::Sample { batch })?;
        }
        turns += 1;
        let previous = batch;
        let next_is_memory_turn = watches_memory && turns < memory_turns;
        if chosen.is_none() && !next_is_memory_turn {
            batch = batch_size(samplers, previous, rules);
        }
        let is_long =
            may_end_early && is_long_call(samplers) && !(next_is_memory_turn && rules.memory == Memory::Gated);
        let is_warm = turns >= WARM_UP_TURNS + u32::from(watches_memory) || is_long;
        if (is_warm && batch <= 2 * previous) || Instant::now() > rules.deadline {
            break;
        }
    }
    Ok(Warm { batch, turns })
}

pub(crate) fn is_long_call(samplers: &[Sampler<'_>]) -> bool {
    running(samplers).any(|sampler| sampler.latest.is_some_and(|(_, waited)| waited > LONG_CALL))
}

/// Whether a side's last sample was so short that it should have been a batch.
pub(crate) fn is_too_short(samplers: &[Sampler<'_>], batch: u64, rules: &SamplingRules) -> bool {
    batch_size(samplers, batch, rules) > 2 * batch
}

pub(crate) fn wants_memory(samplers: &[Sampler<'_>], rules: &SamplingRules) -> bool {
    rules.memory == Memory::Gated || (rules.memory == Memory::Shown && can_trim(samplers))
}

/// One turn, around which the kernel's high-water mark is read.
pub(crate) fn with_peak_memory(
    samplers: &mut [Sampler<'_>],
    rules: &SamplingRules,
    overlap: Overlap,
    batch: u64,
) -> Result<(), EngineError> {
    if can_trim(samplers) {
        take_turns(samplers, rules, Overlap::Never, |_| FromEngine::Trim)?;
    }
    let watches: Vec<_> = samplers.iter().map(|sampler| sampler.pid.and_then(PeakWatch::start)).collect();
    take_turns(samplers, rules, overlap, |_| FromEngine::Sample { batch })?;
    for (sampler, watch) in samplers.iter_mut().zip(watches) {
        sampler.result.peak_memory = sampler.result.peak_memory.max(watch.and_then(PeakWatch::growth));
    }
    Ok(())
}

/// Whether every worker can trim its memory. Trimming only one side would measure the two differently.
fn can_trim(samplers: &[Sampler<'_>]) -> bool {
    running(samplers).all(|sampler| sampler.worker.can(CAN_TRIM))
}

fn batch_size(samplers: &[Sampler<'_>], current: u64, rules: &SamplingRules) -> u64 {
    let turns = running(samplers).filter_map(|sampler| {
        let ((sample, _), waited) = sampler.latest.zip(sampler.time_of_batch())?;
        let repeats_set_up = sampler.terms.set_up_ns.is_some() && !sampler.flags.keep_set_up;
        Some(LastTurn { wall_ns: sample.wall_ns, waited, max_batch: sampler.ready.max_batch, repeats_set_up })
    });
    let outside = running(samplers).map(|sampler| sampler.outside).max().unwrap_or_default();
    next_batch(turns, current, target_ns(rules.uses_gpu, outside), rules.batch)
}

/// How long a sample should be. One that begins with a slow set-up, `outside` its loop, may as well be longer: its
/// first calls find the caches cold.
pub(crate) fn target_ns(uses_gpu: bool, outside: Duration) -> f64 {
    let least = if uses_gpu { TARGET_GPU_SAMPLE_NS } else { TARGET_SAMPLE_NS };
    (outside.as_nanos() as f64 / 4.0).clamp(least, LONGEST_BATCH_NS / 2.0)
}

/// One side's latest turn.
struct LastTurn {
    wall_ns: u64,
    /// This includes any untimed set-up between the calls.
    waited: Duration,
    max_batch: Option<u64>,
    repeats_set_up: bool,
}

fn next_batch(
    turns: impl IntoIterator<Item = LastTurn>,
    current: u64,
    target_ns: f64,
    other_sides: Option<u64>,
) -> u64 {
    let (mut wanted, mut allowed) = (1.0_f64, 100.0 * current as f64);
    for turn in turns {
        wanted = wanted.max(target_ns * current as f64 / turn.wall_ns.max(1) as f64);
        let longest_ns = if turn.repeats_set_up { LONGEST_BATCH_OF_SET_UPS_NS } else { LONGEST_BATCH_NS };
        allowed = allowed.min(longest_ns * current as f64 / turn.waited.as_nanos() as f64);
        allowed = allowed.min(turn.max_batch.unwrap_or(LARGEST_BATCH) as f64);
    }
    (other_sides.map_or(wanted.ceil(), |batch| batch as f64).min(allowed) as u64).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next_batch(turns: impl IntoIterator<Item = LastTurn>, current: u64, other_sides: Option<u64>) -> u64 {
        super::next_batch(turns, current, TARGET_SAMPLE_NS, other_sides)
    }

    fn turn(wall_ns: u64, waited_ms: u64) -> LastTurn {
        LastTurn { wall_ns, waited: Duration::from_millis(waited_ms), max_batch: None, repeats_set_up: false }
    }

    #[test]
    fn the_faster_side_sets_the_batch() {
        assert_eq!(next_batch([turn(10_000, 1), turn(40_000, 1)], 100, None), 5000);
        assert_eq!(next_batch([turn(2_000_000, 2), turn(500_000, 1)], 5000, None), 5000);
    }

    #[test]
    fn a_batch_is_bounded_by_its_growth_the_longest_wait_and_the_benchmark() {
        assert_eq!(next_batch([turn(100, 0)], 1, None), 100);
        assert_eq!(next_batch([turn(10_000, 1), turn(40_000, 25)], 100, None), 200);
        assert_eq!(next_batch([turn(10_000, 1), LastTurn { max_batch: Some(7), ..turn(10_000, 1) }], 100, None), 7);
        assert_eq!(next_batch([turn(100, 900)], 1, None), 1);
        assert_eq!(next_batch([LastTurn { repeats_set_up: true, ..turn(10_000, 2) }], 100, None), 200);
    }

    #[test]
    fn in_rounds_the_other_sides_batch_is_used() {
        assert_eq!(next_batch([turn(10_000, 1)], 100, Some(300)), 300);
    }
}

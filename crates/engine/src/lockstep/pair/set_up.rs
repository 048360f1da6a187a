//! Whether a benchmark that is set up anew for each call may keep a slow set-up instead.
//!
//! The engine decides, since both sides must do the same: a call that follows a set-up finds other data in the caches.

use photofinish_protocol::FromEngine;

use super::rules::SamplingRules;
use super::sampler::{Overlap, Sampler, running, take_turns};
use super::steady;
use crate::EngineError;

/// A quicker set-up is always repeated.
const SLOW_SET_UP_NS: f64 = 10e6;
/// So is one that takes less than this many calls do.
const CALLS_IN_A_SLOW_SET_UP: f64 = 2.0;
/// Calls that differ by no more than this factor and this time are alike. Cold caches explain as much.
const ALIKE_FACTOR: f64 = 1.25;
const ALIKE_NS: f64 = 100_000.0;
/// The first call may be slow for being the process's first, and the next may meet noise.
const FRESH_CALLS_TRIED: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SetUps {
    Repeated,
    Kept,
}

/// The set-up is kept only if the first call leaves it as it was. A worker cannot see all state, such as that in files
/// or in C, so calls on a used set-up must also take as long as calls on a fresh one.
pub(super) fn choose(samplers: &mut [Sampler<'_>], rules: &SamplingRules) -> Result<SetUps, EngineError> {
    let of_first = running(samplers).filter_map(|sampler| sampler.terms.set_up_ns).max();
    let mut set_up_ns = of_first.unwrap_or(0) as f64;
    let mut quickest = [[f64::INFINITY; 2]; 2];
    for trial in 0..FRESH_CALLS_TRIED {
        for (times, choice) in quickest.iter_mut().zip([SetUps::Repeated, SetUps::Kept]) {
            if set_up_ns < SLOW_SET_UP_NS || !may_be_kept(samplers) {
                return Ok(SetUps::Repeated);
            }
            apply(samplers, choice);
            let is_first_call = trial == 0 && choice == SetUps::Repeated;
            samplers.iter_mut().for_each(|sampler| sampler.flags.check_set_up = is_first_call);
            take_turns(samplers, rules, Overlap::IfLong, |_| FromEngine::Sample { batch: 1 })?;
            if running(samplers).any(|sampler| sampler.terms.may_keep_set_up && !sampler.leaves_set_up_unchanged) {
                return Ok(SetUps::Repeated);
            }
            let calls: Vec<_> = samplers.iter().filter_map(|sampler| sampler.latest).collect();
            times.iter_mut().zip(&calls).for_each(|(time, (call, _))| *time = time.min(steady::of_one_call(call)));
            if trial > 0 && choice == SetUps::Repeated {
                // The first set-up may have been slow only for its imports.
                let untimed = calls.iter().map(|(call, waited)| waited.as_nanos() as f64 - call.wall_ns as f64);
                set_up_ns = set_up_ns.min(untimed.fold(0.0, f64::max));
            }
        }
        let sides = || (0..samplers.len()).map(|side| (quickest[0][side], quickest[1][side]));
        if !samplers.iter().all(Sampler::is_running)
            || sides().all(|(_, kept)| set_up_ns < CALLS_IN_A_SLOW_SET_UP * kept)
        {
            break;
        }
        if sides().all(|(fresh, kept)| fresh.max(kept) <= ALIKE_FACTOR * fresh.min(kept) + ALIKE_NS) {
            return Ok(SetUps::Kept);
        }
    }
    Ok(SetUps::Repeated)
}

pub(super) fn apply(samplers: &mut [Sampler<'_>], choice: SetUps) {
    let keeps = choice == SetUps::Kept && may_be_kept(samplers);
    for sampler in samplers {
        (sampler.flags.keep_set_up, sampler.flags.check_set_up) = (keeps && sampler.terms.may_keep_set_up, false);
    }
}

fn may_be_kept(samplers: &[Sampler<'_>]) -> bool {
    running(samplers).all(|sampler| sampler.terms.may_keep_set_up || sampler.terms.set_up_ns.is_none())
}

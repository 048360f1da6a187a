//! Measures one benchmark in one pair: both workers set it up, warm up, and take samples in turns.

pub(crate) mod pace;
pub(crate) mod profiling;
pub(crate) mod rules;
mod sampler;
mod sampling;
mod set_up;
pub(crate) mod steady;
mod waiting;
pub(crate) mod warm_up;

use std::time::Instant;

use pace::Pace;
use photofinish_protocol::{CAN_OVERLAP, FromEngine};
use rules::{CpuUsageHistory, Memory, SamplingRules};
pub(crate) use sampler::{Ending, PairResult, Sampler};
use sampler::{Overlap, running, take_turns};
use sampling::Sampled;
pub(crate) use set_up::SetUps;

use crate::EngineError;
use crate::scheduler::budget::Spent;

pub(crate) struct PairMeasurement {
    /// One result for each sampler, in the same order.
    pub results: Vec<PairResult>,
    /// The calls in each sample.
    pub batch: u64,
    pub spent: Spent,
    /// Set if both sides ran these calls at once on any cores. They count only if the benchmark is proved unreached.
    pub only_checks_proof: bool,
}

/// `is_unreached` says whether the benchmark has reached nothing that differs so far. `set_ups` is chosen in the first
/// pair, and holds for the later ones.
pub(crate) fn measure_pair(
    mut samplers: Vec<Sampler<'_>>,
    rules: SamplingRules,
    cpu_usage: &mut CpuUsageHistory,
    set_ups: &mut Option<SetUps>,
    is_unreached: impl FnOnce() -> bool,
) -> Result<PairMeasurement, EngineError> {
    let may_overlap = rules.may_overlap && samplers.iter().all(|sampler| sampler.worker.can(CAN_OVERLAP));
    let rules = &SamplingRules { may_overlap, ..rules };
    let started = Instant::now();
    take_turns(&mut samplers, rules, Overlap::IfLong, |sampler| sampler.start.clone())?;
    let set_up = started.elapsed();
    let (mut warmed, mut sampled) = (set_up, Sampled { batch: 1, turns: 0, only_checks_proof: false });
    let needs_rounds = samplers.iter().any(|sampler| matches!(sampler.result.ending, Some(Ending::NeedsRounds(_))));
    if !needs_rounds && running(&samplers).all(|sampler| sampler.terms.unit.is_none()) {
        if set_ups.is_none() && running(&samplers).next().is_some() {
            *set_ups = Some(set_up::choose(&mut samplers, rules)?);
        }
        set_up::apply(&mut samplers, set_ups.unwrap_or(SetUps::Repeated));
        let limit = running(&samplers).filter_map(|sampler| sampler.ready.max_samples).min().map(|limit| limit.max(1));
        // Peak memory is read in a warm-up call.
        cpu_usage.turn_without_warm_up.take_if(|_| rules.memory != Memory::NotWanted || running(&samplers).count() < 2);
        let most_turns =
            if cpu_usage.turn_without_warm_up.is_some() { 0 } else { limit.map_or(u32::MAX, |limit| limit / 2) };
        let warm = warm_up::run(&mut samplers, rules, most_turns, true)?;
        warmed = started.elapsed();

        let pace = Pace::new(rules, warmed, warm.batch, limit.map(|limit| limit - warm.turns), is_unreached());
        sampled = sampling::run(&mut samplers, rules, &warm, pace, cpu_usage)?;
    }
    let (warming, sampling) = (warmed - set_up, started.elapsed() - warmed);

    take_turns(&mut samplers, rules, Overlap::Never, |_| FromEngine::Finish)?;
    let Sampled { batch, turns, only_checks_proof } = sampled;
    let spent = Spent { setting_up: started.elapsed().saturating_sub(warming + sampling), warming, sampling, turns };
    let results = samplers.into_iter().map(|sampler| PairResult { calls: batch * u64::from(turns), ..sampler.result });
    Ok(PairMeasurement { results: results.collect(), batch, spent, only_checks_proof })
}

//! Measures one benchmark in one pair: both workers set it up, warm up, and take samples in turns.

pub(crate) mod rules;
mod sampler;
mod sampling;
mod steady;
mod warm_up;

use std::time::{Duration, Instant};

use photofinish_protocol::{CAN_OVERLAP, FromEngine};
use rules::{CpuUsageHistory, SamplingRules};
pub(crate) use sampler::{Ending, PairResult, Sampler};
use sampler::{Overlap, running, take_turns};

use crate::EngineError;
use crate::scheduler::budget::Spent;

/// The longest that one benchmark goes on sampling in one pair.
const LONGEST_ALLOWANCE: Duration = Duration::from_secs(30);

pub(crate) struct PairMeasurement {
    /// One result for each sampler, in the same order.
    pub results: Vec<PairResult>,
    /// The calls in each sample.
    pub batch: u64,
    pub spent: Spent,
}

pub(crate) fn measure_pair(
    mut samplers: Vec<Sampler<'_>>,
    rules: SamplingRules,
    cpu_usage: &mut CpuUsageHistory,
) -> Result<PairMeasurement, EngineError> {
    let may_overlap = rules.may_overlap && samplers.iter().all(|sampler| sampler.worker.can(CAN_OVERLAP));
    let rules = &SamplingRules { may_overlap, ..rules };
    let started = Instant::now();
    take_turns(&mut samplers, rules, Overlap::IfLong, |sampler| sampler.start.clone())?;
    let set_up = started.elapsed();
    let limit = running(&samplers).filter_map(|sampler| sampler.ready.max_samples).min().map(|limit| limit.max(1));
    let warm = warm_up::run(&mut samplers, rules, limit.map_or(u32::MAX, |limit| limit / 2), true)?;
    let warmed = started.elapsed();

    let allowance = (warmed / 2).clamp(rules.allowance, 3 * rules.allowance).min(LONGEST_ALLOWANCE);
    let (batch, turns) = sampling::run(&mut samplers, rules, &warm, limit, allowance, cpu_usage)?;
    let sampled = started.elapsed() - warmed;

    take_turns(&mut samplers, rules, Overlap::Never, |_| FromEngine::Finish)?;
    let warming = warmed - set_up;
    let spent =
        Spent { setting_up: started.elapsed().saturating_sub(warming + sampled), warming, sampling: sampled, turns };
    let results = samplers.into_iter().map(|sampler| PairResult { calls: batch * u64::from(turns), ..sampler.result });
    Ok(PairMeasurement { results: results.collect(), batch, spent })
}

//! One benchmark in one pair: both workers stand at it, and take samples in turns.

mod entrant;
mod sampling;
mod steady;
mod warm_up;

use std::ops::AddAssign;
use std::time::{Duration, Instant};

pub(crate) use entrant::{Ending, Entrant, PairResult};
use entrant::{Overlap, take_turns};
use photofinish_core::config::{Threshold, TimeLimit};
use photofinish_protocol::{CAN_OVERLAP, FromEngine};
use steady::Usage;

use crate::EngineError;

/// The longest that one benchmark goes on sampling in one pair.
const LONGEST_ALLOWANCE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Memory {
    NotWanted,
    Shown,
    Gated,
}

#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub timeout: TimeLimit,
    pub threshold: Threshold,
    /// The time after which one sample is enough. A long set-up earns a little more.
    pub allowance: Duration,
    /// Until this has passed, samples beyond the usual number are worth taking.
    pub least_sampling: Duration,
    /// No further sample is begun after `deadline`, and a step is abandoned at `cutoff`.
    pub deadline: Instant,
    pub cutoff: Instant,
    pub pair: u16,
    /// In rounds, the batch size that the other side has used.
    pub batch: Option<u64>,
    pub memory: Memory,
    pub may_overlap: bool,
    pub uses_gpu: bool,
    /// Variants are compared by plain calls, so each pair needs one.
    pub needs_plain_call: bool,
}

/// How a benchmark's long, plain calls have used the cores, over all its pairs.
#[derive(Default)]
pub(crate) struct Habits {
    plain_turns: Vec<Vec<Usage>>,
    /// Run at once, one call waits for something that the other holds.
    block_each_other: bool,
}

pub(crate) struct Raced {
    /// One for each entrant, in their order.
    pub results: Vec<PairResult>,
    /// The calls in each sample.
    pub batch: u64,
    pub spent: Spent,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Spent {
    /// With the tear-down.
    pub setting_up: Duration,
    pub warming: Duration,
    pub sampling: Duration,
    /// Of the last race.
    pub turns: u32,
}

impl Spent {
    pub fn total(&self) -> Duration {
        self.setting_up + self.warming + self.sampling
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, more: Self) {
        self.setting_up += more.setting_up;
        self.warming += more.warming;
        self.sampling += more.sampling;
        self.turns = more.turns;
    }
}

pub(crate) fn race(mut entrants: Vec<Entrant<'_>>, rules: Rules, habits: &mut Habits) -> Result<Raced, EngineError> {
    let may_overlap = rules.may_overlap && entrants.iter().all(|entrant| entrant.worker.can(CAN_OVERLAP));
    let rules = &Rules { may_overlap, ..rules };
    let started = Instant::now();
    take_turns(&mut entrants, rules, Overlap::IfLong, |entrant| entrant.start.clone())?;
    let set_up = started.elapsed();
    let limit = running(&entrants).filter_map(|entrant| entrant.ready.max_samples).min().map(|limit| limit.max(1));
    let warm = warm_up::run(&mut entrants, rules, limit.map_or(u32::MAX, |limit| limit / 2), true)?;
    let warmed = started.elapsed();

    let allowance = (warmed / 2).clamp(rules.allowance, 3 * rules.allowance).min(LONGEST_ALLOWANCE);
    let (batch, turns) = sampling::run(&mut entrants, rules, &warm, limit, allowance, habits)?;
    let sampled = started.elapsed() - warmed;

    take_turns(&mut entrants, rules, Overlap::Never, |_| FromEngine::Finish)?;
    let warming = warmed - set_up;
    let spent =
        Spent { setting_up: started.elapsed().saturating_sub(warming + sampled), warming, sampling: sampled, turns };
    Ok(Raced {
        results: entrants
            .into_iter()
            .map(|entrant| PairResult { calls: batch * u64::from(turns), ..entrant.result })
            .collect(),
        batch,
        spent,
    })
}

fn running<'a, 'w>(entrants: &'a [Entrant<'w>]) -> impl Iterator<Item = &'a Entrant<'w>> {
    entrants.iter().filter(|entrant| entrant.is_running())
}

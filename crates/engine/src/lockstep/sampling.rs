//! The timed part of a race: plain calls in turns, or long ones at once on one core.

use std::time::{Duration, Instant};

use photofinish_core::verdict::FEW_CALLS;
use photofinish_protocol::{FromEngine, Sample};

use super::entrant::{Entrant, Overlap, take_turns, take_turns_in_order};
use super::steady::{self, Usage};
use super::warm_up::{self, Warm};
use super::{Habits, Rules, running};
use crate::EngineError;
use crate::machine::Pinned;
use crate::procfs::BusyWatch;

const SAMPLES_PER_PAIR: usize = 24;
const MOST_SAMPLES_PER_PAIR: usize = 96;
/// After this, a few samples will do.
const LONG_SAMPLING: Duration = Duration::from_millis(1500);
/// Calls from this length on span several of the kernel's time slices, so two can share a core finely.
const SHAREABLE_NS: u64 = 20_000_000;
/// The kernel counts the machine's idle time in steps of 10 ms.
const LONG_ENOUGH_FOR_IDLE_TIME_NS: u64 = 100_000_000;
const TURNS_IN_ONE_ORDER: usize = 12;
const REMEMBERED_TURNS: usize = 30;

/// `limit` is the benchmark's own, on all its turns. Returns the batch size, and the turns taken.
pub(super) fn run(
    entrants: &mut [Entrant<'_>],
    rules: &Rules,
    warm: &Warm,
    limit: Option<u32>,
    allowance: Duration,
    habits: &mut Habits,
) -> Result<(u64, u32), EngineError> {
    let most = limit.map_or(usize::MAX, |limit| (limit - warm.turns) as usize).min(MOST_SAMPLES_PER_PAIR);
    let (batch, started) = (warm.batch, Instant::now());
    let mut sampling = Sampling {
        entrants,
        rules,
        batch,
        allowance,
        most,
        started,
        turns: 0,
        head_begins: fastrand::bool(),
        plain: Vec::new(),
    };
    sampling.run(habits, limit.is_none(), warm.turns == 0)?;
    Ok((sampling.batch, sampling.turns as u32))
}

struct Sampling<'r, 'w> {
    entrants: &'r mut [Entrant<'w>],
    rules: &'r Rules,
    batch: u64,
    allowance: Duration,
    most: usize,
    started: Instant,
    turns: usize,
    head_begins: bool,
    /// The plain turns for which every side gave an account.
    plain: Vec<Vec<Usage>>,
}

impl Sampling<'_, '_> {
    fn run(&mut self, habits: &mut Habits, is_unlimited: bool, is_cold: bool) -> Result<(), EngineError> {
        if is_cold && warm_up::wants_memory(self.entrants, self.rules) {
            // It allows no call but this one.
            warm_up::with_peak_memory(self.entrants, self.rules, Overlap::Never, self.batch)?;
            self.keep_plain_turn(&[]);
        } else if self.may_be_long() {
            let turn_time: Duration = running(self.entrants).filter_map(|entrant| Some(entrant.latest?.1)).sum();
            let is_affordable = self.rules.needs_plain_call || turn_time * 6 < self.allowance;
            if is_affordable || !self.may_share(habits) {
                self.watched_turn(habits)?;
            }
            if is_unlimited && self.turns > 0 && warm_up::is_too_short(self.entrants, self.batch, self.rules) {
                // The first call was slow only because it was the first.
                self.batch = warm_up::run(self.entrants, self.rules, u32::MAX, false)?.batch;
                self.entrants.iter_mut().for_each(|entrant| entrant.result.samples.clear());
                (self.turns, self.plain, habits.plain_turns) = Default::default();
            } else if self.may_share(habits) && self.share_a_core(habits)? {
                return Ok(());
            }
        }
        let is_single_threaded = self.samples().all(|sample| steady::is_single_threaded(&sample));
        let pinned = is_single_threaded.then(|| Pinned::main_threads(&self.pids(), self.rules.pair.into())).flatten();
        // Handing over on one core is quick, and keeps that core from looking free to other processes.
        let _engine_too = pinned.as_ref().and_then(Pinned::join);
        while self.wants_more(self.turns) {
            if pinned.is_none() && self.may_be_long() {
                self.watched_turn(habits)?;
            } else {
                self.plain_turn()?;
            }
        }
        if self.plain.len() == self.turns {
            for (side, entrant) in self.entrants.iter_mut().enumerate() {
                let times = steady::of_plain_turns(&self.plain, side);
                entrant.result.steady = times.into_iter().map(|time| time / self.batch as f64).collect();
            }
        }
        Ok(())
    }

    /// Runs both calls at once on one core, where the kernel gives them turns of a few milliseconds.
    /// False if that gave nothing to judge.
    fn share_a_core(&mut self, habits: &mut Habits) -> Result<bool, EngineError> {
        let Some(_pinned) = Pinned::all_threads(&self.pids(), self.rules.pair.into()) else { return Ok(false) };
        let (batch, plain_turns, mut shared) = (self.batch, self.turns, Vec::new());
        while self.wants_more(shared.len()) && self.entrants.iter().all(Entrant::is_running) {
            take_turns(self.entrants, self.rules, Overlap::Always, |_| FromEngine::Sample { batch })?;
            self.turns += 1;
            shared.extend(self.usages(&[]));
        }
        habits.block_each_other |= steady::block_each_other(&shared);
        if shared.is_empty() || habits.block_each_other {
            self.most -= self.turns - plain_turns;
            (self.turns, self.started) = (plain_turns, if shared.is_empty() { self.started } else { Instant::now() });
            return Ok(false);
        }
        for (side, entrant) in self.entrants.iter_mut().enumerate() {
            entrant.result.steady =
                shared.iter().map(|turn| steady::of_shared_turn(turn, side) / batch as f64).collect();
            entrant.result.shared_core = true;
        }
        Ok(true)
    }

    fn plain_turn(&mut self) -> Result<(), EngineError> {
        let (batch, head_first) = (self.batch, self.is_head_first());
        take_turns_in_order(self.entrants, self.rules, Overlap::Never, head_first, |_| FromEngine::Sample { batch })?;
        self.keep_plain_turn(&[]);
        Ok(())
    }

    /// A plain turn on all the cores, which shows how many of them the benchmark uses.
    fn watched_turn(&mut self, habits: &mut Habits) -> Result<(), EngineError> {
        let batch = self.batch;
        let mut order: Vec<usize> = (0..self.entrants.len()).collect();
        if self.is_head_first() {
            order.reverse();
        }
        let mut busy = vec![None; order.len()];
        for side in order {
            let watch = BusyWatch::start();
            take_turns(&mut self.entrants[side..=side], self.rules, Overlap::Never, |_| FromEngine::Sample { batch })?;
            let is_long =
                self.entrants[side].latest.is_some_and(|(sample, _)| sample.wall_ns > LONG_ENOUGH_FOR_IDLE_TIME_NS);
            busy[side] = watch.filter(|_| is_long).and_then(BusyWatch::busy_ns);
        }
        self.keep_plain_turn(&busy);
        if habits.plain_turns.len() < REMEMBERED_TURNS {
            habits.plain_turns.extend(self.usages(&busy).filter(|turn| turn.len() == 2));
        }
        Ok(())
    }

    fn keep_plain_turn(&mut self, machine_busy_ns: &[Option<f64>]) {
        self.turns += 1;
        self.plain.extend(self.usages(machine_busy_ns));
        for entrant in self.entrants.iter_mut().filter(|entrant| entrant.is_running()) {
            entrant
                .result
                .samples
                .extend(entrant.latest.map(|(sample, _)| sample.wall_ns.max(1) as f64 / self.batch as f64));
        }
    }

    /// The last turn's accounts, if every side gave one.
    fn usages(&self, machine_busy_ns: &[Option<f64>]) -> Option<Vec<Usage>> {
        let usage = |(side, entrant): (usize, &Entrant<'_>)| {
            let (sample, _) = entrant.latest.filter(|_| entrant.is_running())?;
            Usage::of(&sample, machine_busy_ns.get(side).copied().flatten())
        };
        self.entrants.iter().enumerate().map(usage).collect()
    }

    /// A side that follows itself finds its data still in the caches, and that is noise. So the sides
    /// alternate strictly, and change places only now and then.
    fn is_head_first(&self) -> bool {
        self.head_begins ^ (self.turns / TURNS_IN_ONE_ORDER % 2 == 1)
    }

    /// `useful` counts the turns that will be judged.
    fn wants_more(&self, useful: usize) -> bool {
        let elapsed = self.started.elapsed();
        let has_enough = (useful >= SAMPLES_PER_PAIR && elapsed >= self.rules.least_sampling)
            || (useful >= FEW_CALLS && elapsed > LONG_SAMPLING)
            || (self.turns > 0 && (elapsed > self.allowance || Instant::now() > self.rules.deadline));
        !has_enough && self.turns < self.most && running(self.entrants).next().is_some()
    }

    fn may_share(&self, habits: &Habits) -> bool {
        self.rules.may_overlap
            && running(self.entrants).count() == 2
            && !habits.block_each_other
            && self.samples().any(|sample| sample.cpu_ns >= Some(SHAREABLE_NS))
            && steady::may_share_a_core(&habits.plain_turns, self.rules.threshold)
    }

    fn may_be_long(&self) -> bool {
        self.samples().any(|sample| sample.wall_ns >= SHAREABLE_NS && self.batch == 1)
            || warm_up::is_long_call(self.entrants)
    }

    fn samples(&self) -> impl Iterator<Item = Sample> {
        let unknown = Sample { wall_ns: 0, cpu_ns: None, thread_cpu_ns: None, scheduling: None };
        running(self.entrants).map(move |entrant| entrant.latest.map_or(unknown, |(sample, _)| sample))
    }

    fn pids(&self) -> Vec<i32> {
        running(self.entrants).map(|entrant| entrant.worker.pid).collect()
    }
}

//! The timed part of a pair: plain calls, which run one side at a time, or long calls run at once on one core.

use std::time::{Duration, Instant};

use photofinish_core::stats::verdict::FEW_CALLS;
use photofinish_protocol::{FromEngine, Sample};

use super::rules::{CpuUsageHistory, SamplingRules};
use super::sampler::{Overlap, Sampler, running, take_turns, take_turns_in_order};
use super::steady::{self, Usage};
use super::warm_up::{self, Warm};
use crate::EngineError;
use crate::machine::cpu::Pinned;
use crate::machine::procfs::BusyWatch;

const SAMPLES_PER_PAIR: usize = 24;
const MOST_SAMPLES_PER_PAIR: usize = 96;
/// After sampling for this long, [`FEW_CALLS`] samples are enough.
const LONG_SAMPLING: Duration = Duration::from_millis(1500);
/// Calls from this length on span several of the kernel's time slices, so two can share a core finely.
const SHAREABLE_NS: u64 = 20_000_000;
/// The kernel counts the machine's idle time in steps of 10 ms.
const LONG_ENOUGH_FOR_IDLE_TIME_NS: u64 = 100_000_000;
const TURNS_IN_ONE_ORDER: usize = 12;
const REMEMBERED_TURNS: usize = 30;

/// Returns the batch size and the turns taken. `limit` is the benchmark's own cap on turns, warm-up included.
pub(crate) fn run(
    samplers: &mut [Sampler<'_>],
    rules: &SamplingRules,
    warm: &Warm,
    limit: Option<u32>,
    allowance: Duration,
    cpu_usage: &mut CpuUsageHistory,
) -> Result<(u64, u32), EngineError> {
    let most = limit.map_or(usize::MAX, |limit| (limit - warm.turns) as usize).min(MOST_SAMPLES_PER_PAIR);
    let (batch, started) = (warm.batch, Instant::now());
    let mut sampling = Sampling {
        samplers,
        rules,
        batch,
        allowance,
        most,
        started,
        turns: 0,
        head_begins: fastrand::bool(),
        plain: Vec::new(),
    };
    sampling.run(cpu_usage, limit.is_none(), warm.turns == 0)?;
    Ok((sampling.batch, sampling.turns as u32))
}

struct Sampling<'r, 'w> {
    samplers: &'r mut [Sampler<'w>],
    rules: &'r SamplingRules,
    batch: u64,
    allowance: Duration,
    most: usize,
    started: Instant,
    turns: usize,
    head_begins: bool,
    /// The CPU usage of each plain turn for which every side reported it.
    plain: Vec<Vec<Usage>>,
}

impl Sampling<'_, '_> {
    fn run(&mut self, cpu_usage: &mut CpuUsageHistory, is_unlimited: bool, is_cold: bool) -> Result<(), EngineError> {
        if is_cold && warm_up::wants_memory(self.samplers, self.rules) {
            // The benchmark allows no warm-up call, so the timed call must also measure peak memory.
            warm_up::with_peak_memory(self.samplers, self.rules, Overlap::Never, self.batch)?;
            self.keep_plain_turn(&[]);
        } else if self.may_be_long() {
            let turn_time: Duration = running(self.samplers).filter_map(|sampler| Some(sampler.latest?.1)).sum();
            let is_affordable = self.rules.needs_plain_call || turn_time * 6 < self.allowance;
            if is_affordable || !self.may_share(cpu_usage) {
                self.watched_turn(cpu_usage)?;
            }
            if is_unlimited && self.turns > 0 && warm_up::is_too_short(self.samplers, self.batch, self.rules) {
                // The first call was slow only because it was the first.
                self.batch = warm_up::run(self.samplers, self.rules, u32::MAX, false)?.batch;
                self.samplers.iter_mut().for_each(|sampler| sampler.result.samples.clear());
                (self.turns, self.plain, cpu_usage.plain_turns) = Default::default();
            } else if self.may_share(cpu_usage) && self.share_a_core(cpu_usage)? {
                return Ok(());
            }
        }
        let is_single_threaded = self.samples().all(|sample| steady::is_single_threaded(&sample));
        let pinned = is_single_threaded.then(|| Pinned::main_threads(&self.pids(), self.rules.pair.into())).flatten();
        // The engine joins that core: switching on one core is quick, and other processes do not find it idle.
        let _engine_too = pinned.as_ref().and_then(Pinned::join);
        while self.wants_more(self.turns) {
            if pinned.is_none() && self.may_be_long() {
                self.watched_turn(cpu_usage)?;
            } else {
                self.plain_turn()?;
            }
        }
        if self.plain.len() == self.turns {
            for (side, sampler) in self.samplers.iter_mut().enumerate() {
                let times = steady::of_plain_turns(&self.plain, side);
                sampler.result.steady = times.into_iter().map(|time| time / self.batch as f64).collect();
            }
        }
        Ok(())
    }

    /// Runs both calls at once on one core, where the kernel gives them turns of a few milliseconds.
    /// False if that gave nothing to judge.
    fn share_a_core(&mut self, cpu_usage: &mut CpuUsageHistory) -> Result<bool, EngineError> {
        let Some(_pinned) = Pinned::all_threads(&self.pids(), self.rules.pair.into()) else { return Ok(false) };
        let (batch, plain_turns, mut shared) = (self.batch, self.turns, Vec::new());
        while self.wants_more(shared.len()) && self.samplers.iter().all(Sampler::is_running) {
            take_turns(self.samplers, self.rules, Overlap::Always, |_| FromEngine::Sample { batch })?;
            self.turns += 1;
            shared.extend(self.usages(&[]));
        }
        cpu_usage.block_each_other |= steady::block_each_other(&shared);
        if shared.is_empty() || cpu_usage.block_each_other {
            self.most -= self.turns - plain_turns;
            (self.turns, self.started) = (plain_turns, if shared.is_empty() { self.started } else { Instant::now() });
            return Ok(false);
        }
        for (side, sampler) in self.samplers.iter_mut().enumerate() {
            sampler.result.steady =
                shared.iter().map(|turn| steady::of_shared_turn(turn, side) / batch as f64).collect();
            sampler.result.shared_core = true;
        }
        Ok(true)
    }

    fn plain_turn(&mut self) -> Result<(), EngineError> {
        let (batch, head_first) = (self.batch, self.is_head_first());
        take_turns_in_order(self.samplers, self.rules, Overlap::Never, head_first, |_| FromEngine::Sample { batch })?;
        self.keep_plain_turn(&[]);
        Ok(())
    }

    /// A plain turn on all the cores, which shows how many of them the benchmark uses.
    fn watched_turn(&mut self, cpu_usage: &mut CpuUsageHistory) -> Result<(), EngineError> {
        let batch = self.batch;
        let mut order: Vec<usize> = (0..self.samplers.len()).collect();
        if self.is_head_first() {
            order.reverse();
        }
        let mut busy = vec![None; order.len()];
        for side in order {
            let watch = BusyWatch::start();
            take_turns(&mut self.samplers[side..=side], self.rules, Overlap::Never, |_| FromEngine::Sample { batch })?;
            let is_long =
                self.samplers[side].latest.is_some_and(|(sample, _)| sample.wall_ns > LONG_ENOUGH_FOR_IDLE_TIME_NS);
            busy[side] = watch.filter(|_| is_long).and_then(BusyWatch::busy_ns);
        }
        self.keep_plain_turn(&busy);
        if cpu_usage.plain_turns.len() < REMEMBERED_TURNS {
            cpu_usage.plain_turns.extend(self.usages(&busy).filter(|turn| turn.len() == 2));
        }
        Ok(())
    }

    fn keep_plain_turn(&mut self, machine_busy_ns: &[Option<f64>]) {
        self.turns += 1;
        self.plain.extend(self.usages(machine_busy_ns));
        for sampler in self.samplers.iter_mut().filter(|sampler| sampler.is_running()) {
            let time = sampler.latest.map(|(sample, _)| sample.wall_ns.max(1) as f64 / self.batch as f64);
            sampler.result.samples.extend(time);
        }
    }

    /// Each side's CPU usage in the last turn, if every side reported it.
    fn usages(&self, machine_busy_ns: &[Option<f64>]) -> Option<Vec<Usage>> {
        let usage = |(side, sampler): (usize, &Sampler<'_>)| {
            let (sample, _) = sampler.latest.filter(|_| sampler.is_running())?;
            Usage::of(&sample, machine_busy_ns.get(side).copied().flatten())
        };
        self.samplers.iter().enumerate().map(usage).collect()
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
        !has_enough && self.turns < self.most && running(self.samplers).next().is_some()
    }

    fn may_share(&self, cpu_usage: &CpuUsageHistory) -> bool {
        self.rules.may_overlap
            && running(self.samplers).count() == 2
            && !cpu_usage.block_each_other
            && self.samples().any(|sample| sample.cpu_ns >= Some(SHAREABLE_NS))
            && steady::may_share_a_core(&cpu_usage.plain_turns, self.rules.threshold)
    }

    fn may_be_long(&self) -> bool {
        self.samples().any(|sample| sample.wall_ns >= SHAREABLE_NS && self.batch == 1)
            || warm_up::is_long_call(self.samplers)
    }

    fn samples(&self) -> impl Iterator<Item = Sample> {
        let unknown = Sample { wall_ns: 0, cpu_ns: None, thread_cpu_ns: None, scheduling: None };
        running(self.samplers).map(move |sampler| sampler.latest.map_or(unknown, |(sample, _)| sample))
    }

    fn pids(&self) -> Vec<i32> {
        running(self.samplers).map(|sampler| sampler.worker.pid).collect()
    }
}

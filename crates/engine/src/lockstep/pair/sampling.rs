//! The timed part of a pair: plain calls, which run one side at a time, or long calls run at once on one core.

use std::time::{Duration, Instant};

use photofinish_core::stats;
use photofinish_protocol::{FromEngine, Sample};

use super::pace::Pace;
use super::rules::{CpuUsageHistory, SamplingRules};
use super::sampler::{Overlap, Sampler, running, take_turns, take_turns_in_order};
use super::steady::{self, Usage};
use super::waiting::WaitingTest;
use super::warm_up::{self, Warm};
use crate::EngineError;
use crate::machine::cpu::{self, Pinned};
use crate::machine::procfs::BusyWatch;

/// Calls from this length on span several of the kernel's time slices, so two can share a core finely.
const SHAREABLE_NS: u64 = 20_000_000;
/// The kernel counts the machine's idle time in steps of 10 ms.
const LONG_ENOUGH_FOR_IDLE_TIME_NS: u64 = 100_000_000;
const TURNS_IN_ONE_ORDER: usize = 12;
/// An unreached benchmark's calls get this many turns at once in which to agree with the proof.
const TURNS_TO_AGREE: usize = 3;
const REMEMBERED_TURNS: usize = 30;
/// Plain turns go on for this long even where they already allow CPU time, since each tightens the test for waiting.
const CHEAP_TESTING: Duration = Duration::from_millis(300);
/// A first call that takes at most this many times a later one can be judged with them.
const USUAL_FIRST_CALL: f64 = 1.25;

/// What is judged of calls that share a core.
#[derive(Clone, Copy, PartialEq)]
enum SharedClock {
    /// Wall time less the waits for the core. It still sees a sleep, but only that of a single thread.
    Steady,
    /// The CPU time of all threads.
    Cpu { waiting_within: f64 },
}

pub(super) struct Sampled {
    pub batch: u64,
    pub turns: u32,
    pub only_checks_proof: bool,
}

pub(super) fn run<'r>(
    samplers: &'r mut [Sampler<'_>],
    rules: &'r SamplingRules,
    warm: &Warm,
    pace: Pace<'r>,
    cpu_usage: &mut CpuUsageHistory,
) -> Result<Sampled, EngineError> {
    let mut sampling = Sampling {
        samplers,
        rules,
        pace,
        turns: 0,
        head_begins: fastrand::bool(),
        plain: Vec::new(),
        plain_ratios: Vec::new(),
    };
    let is_cold = warm.turns == 0;
    let only_checks_proof =
        !is_cold && sampling.may_check_proof_at_once() && sampling.check_proof_at_once(cpu_usage)?;
    if !only_checks_proof {
        sampling.run(cpu_usage, is_cold)?;
    }
    Ok(Sampled { batch: sampling.pace.batch, turns: sampling.turns as u32, only_checks_proof })
}

struct Sampling<'r, 'w> {
    samplers: &'r mut [Sampler<'w>],
    rules: &'r SamplingRules,
    pace: Pace<'r>,
    turns: usize,
    head_begins: bool,
    /// The CPU usage of each plain turn for which every side reported it.
    plain: Vec<Vec<Usage>>,
    /// The logarithm of each plain turn's ratio of wall times.
    plain_ratios: Vec<f64>,
}

impl Sampling<'_, '_> {
    fn run(&mut self, cpu_usage: &mut CpuUsageHistory, is_cold: bool) -> Result<(), EngineError> {
        if is_cold && warm_up::wants_memory(self.samplers, self.rules) {
            // The benchmark allows no warm-up call, so the timed call must also measure peak memory.
            warm_up::with_peak_memory(self.samplers, self.rules, Overlap::Never, self.pace.batch)?;
            self.keep_plain_turn(&[]);
        } else if (self.may_be_long() || cpu_usage.turn_without_warm_up.is_some()) && self.time_long_calls(cpu_usage)? {
            return Ok(());
        }
        cpu_usage.is_by_cpu_time &= self.shared_clock(cpu_usage).is_some();
        cpu_usage.turn_without_warm_up = None;
        self.samplers.iter_mut().for_each(|sampler| sampler.result.is_only_shown = cpu_usage.is_by_cpu_time);
        let is_single_threaded = self.samples().all(|sample| steady::is_single_threaded(&sample));
        let pinned = is_single_threaded.then(|| Pinned::main_threads(&self.pids(), self.rules.pair.into())).flatten();
        // The engine joins that core: switching on one core is quick, and other processes do not find it idle.
        let _engine_too = pinned.as_ref().and_then(Pinned::join);
        while self.wants_plain_turn() {
            if pinned.is_none() && self.may_be_long() {
                self.watched_turn(cpu_usage)?;
            } else {
                self.plain_turn()?;
            }
        }
        if self.plain.len() == self.turns {
            for (side, sampler) in self.samplers.iter_mut().enumerate() {
                let times = steady::of_plain_turns(&self.plain, side);
                sampler.result.steady = times.into_iter().map(|time| time / self.pace.batch as f64).collect();
            }
        }
        Ok(())
    }

    fn may_check_proof_at_once(&self) -> bool {
        // A benchmark that limits its samples has none to spare, if these must be dropped.
        self.pace.is_unreached
            && self.pace.allows_for_noise
            && !self.pace.has_own_limit
            && self.may_be_long()
            && self.rules.may_overlap
            && !(self.rules.uses_gpu || self.rules.needs_plain_call)
            && running(self.samplers).count() == 2
            && cpu::shared_cores(&self.pids()).len() > 1
    }

    /// An unreached benchmark's times only check the proof, so both sides run their long calls at once, each where
    /// it finds a core. True if those agree with it. If not, they are dropped, since they are too noisy to judge.
    fn check_proof_at_once(&mut self, cpu_usage: &mut CpuUsageHistory) -> Result<bool, EngineError> {
        let batch = self.pace.batch;
        while self.turns < self.pace.most_turns
            && Instant::now() < self.rules.deadline
            && running(self.samplers).count() == 2
            && (self.turns < TURNS_TO_AGREE || !self.pace.has_watched_enough(self.turns))
        {
            take_turns(self.samplers, self.rules, Overlap::Always, |_| FromEngine::Sample { batch })?;
            self.keep_plain_turn(&[]);
            if self.warm_up_again_if_short(cpu_usage)? {
                return Ok(false);
            }
            if running(self.samplers).count() == 2 && self.pace.agrees_with_proof(&self.plain_ratios) {
                return Ok(true);
            }
        }
        (self.pace.allows_for_noise, self.pace.started) = (false, Instant::now());
        self.drop_turns();
        Ok(false)
    }

    /// The first call may have been slow only because it was the first.
    fn warm_up_again_if_short(&mut self, cpu_usage: &mut CpuUsageHistory) -> Result<bool, EngineError> {
        let is_short = !self.pace.has_own_limit && warm_up::is_too_short(self.samplers, self.pace.batch, self.rules);
        if is_short {
            self.pace.batch = warm_up::run(self.samplers, self.rules, u32::MAX, false)?.batch;
            cpu_usage.plain_turns.clear();
            self.drop_turns();
        }
        Ok(is_short)
    }

    fn drop_turns(&mut self) {
        self.samplers.iter_mut().for_each(|sampler| sampler.result.samples.clear());
        (self.turns, self.plain, self.plain_ratios) = Default::default();
    }

    /// Takes the plain turns that show whether the calls may share a core. True if they then did.
    fn time_long_calls(&mut self, cpu_usage: &mut CpuUsageHistory) -> Result<bool, EngineError> {
        let of_warm_up = || running(self.samplers).filter_map(|sampler| Some(sampler.latest?.1)).sum();
        let turn_time = cpu_usage.turn_without_warm_up.unwrap_or_else(of_warm_up);
        let is_affordable =
            turn_time * 6 < if self.rules.has_costly_pairs { 6 * CHEAP_TESTING } else { self.pace.allowance };
        let is_loose = cpu_usage.is_by_cpu_time
            && WaitingTest::of(&cpu_usage.plain_turns).is_some_and(|test| test.is_loose(self.rules.threshold));
        if is_affordable || is_loose || self.rules.needs_plain_call || self.shared_clock(cpu_usage).is_none() {
            self.watched_turn(cpu_usage)?;
        }
        if self.turns > 0 && self.warm_up_again_if_short(cpu_usage)? {
            return Ok(false);
        }
        while self.tests_for_waiting(cpu_usage) && self.wants_plain_turn() {
            self.watched_turn(cpu_usage)?;
        }
        let clock = self.shared_clock(cpu_usage).filter(|_| !self.pace.agrees_with_proof(&self.plain_ratios));
        clock.map_or(Ok(false), |clock| self.share_a_core(cpu_usage, clock))
    }

    /// Whether a further plain turn may yet allow a shared core, or is cheap and tightens the test.
    fn tests_for_waiting(&self, cpu_usage: &CpuUsageHistory) -> bool {
        let is_open =
            || WaitingTest::of(&cpu_usage.plain_turns).is_some_and(|test| !test.shows_a_change(self.rules.threshold));
        cpu_usage.plain_turns.len() < REMEMBERED_TURNS
            && match self.shared_clock(cpu_usage) {
                None => self.can_share(cpu_usage) && is_open(),
                Some(SharedClock::Steady) => false,
                Some(SharedClock::Cpu { .. }) => {
                    (1..4).contains(&self.turns) && self.pace.started.elapsed() < CHEAP_TESTING
                }
            }
    }

    /// Runs both calls at once on one core, where the kernel gives them turns of a few milliseconds.
    /// False if that gave nothing to judge.
    fn share_a_core(&mut self, cpu_usage: &mut CpuUsageHistory, clock: SharedClock) -> Result<bool, EngineError> {
        let Some(_pinned) = Pinned::all_threads(&self.pids(), self.rules.pair.into()) else { return Ok(false) };
        let time = |turn: &[Usage], side: usize| match clock {
            SharedClock::Steady => steady::of_shared_turn(turn, side),
            SharedClock::Cpu { .. } => turn[side].cpu(),
        };
        let (batch, plain_turns, started) = (self.pace.batch, self.turns, Instant::now());
        let (mut shared, mut ratios) = (Vec::new(), Vec::new());
        let is_cold = self.samplers.iter().all(|sampler| sampler.latest.is_none());
        while self.pace.wants_more(self.turns, if is_cold && ratios.len() == 1 { &[] } else { &ratios }, true)
            && self.samplers.iter().all(Sampler::is_running)
        {
            take_turns(self.samplers, self.rules, Overlap::Always, |_| FromEngine::Sample { batch })?;
            self.turns += 1;
            if let Some(turn) = self.usages(&[]) {
                ratios.push((time(&turn, 0) / time(&turn, 1)).ln());
                shared.push(turn);
            }
        }
        let took = started.elapsed() / shared.len().max(1) as u32;
        // With no warm-up, the first turn serves as one after all if one side did more in it.
        if let (true, [first, later @ ..]) = (is_cold, &ratios[..]) {
            let limit = self.rules.threshold.bounds().1.ln() / 2.0;
            if stats::median(later.iter().copied()).is_some_and(|later| (first - later).abs() > limit) {
                shared.remove(0);
            }
        }
        cpu_usage.block_each_other |= clock == SharedClock::Steady && steady::block_each_other(&shared);
        if shared.is_empty() || cpu_usage.block_each_other {
            self.pace.most_turns -= self.turns - plain_turns;
            self.turns = plain_turns;
            if !shared.is_empty() {
                self.pace.started = Instant::now();
            }
            return Ok(false);
        }
        let waiting_within = if let SharedClock::Cpu { waiting_within } = clock { Some(waiting_within) } else { None };
        for (side, sampler) in self.samplers.iter_mut().enumerate() {
            sampler.result.steady = shared.iter().map(|turn| time(turn, side) / batch as f64).collect();
            (sampler.result.shared_core, sampler.result.waiting_within) = (true, waiting_within);
        }
        cpu_usage.is_by_cpu_time = waiting_within.is_some();
        if self.rules.has_costly_pairs && batch == 1 && self.samplers.iter().all(has_a_usual_first_call) {
            cpu_usage.turn_without_warm_up = Some(took);
        }
        Ok(true)
    }

    fn plain_turn(&mut self) -> Result<(), EngineError> {
        let (batch, head_first) = (self.pace.batch, self.is_head_first());
        take_turns_in_order(self.samplers, self.rules, Overlap::Never, head_first, |_| FromEngine::Sample { batch })?;
        self.keep_plain_turn(&[]);
        Ok(())
    }

    /// A plain turn on all the cores, which shows how many of them the benchmark uses.
    fn watched_turn(&mut self, cpu_usage: &mut CpuUsageHistory) -> Result<(), EngineError> {
        let batch = self.pace.batch;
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
            let time = sampler.latest.map(|(sample, _)| sample.wall_ns.max(1) as f64 / self.pace.batch as f64);
            sampler.result.samples.extend(time);
        }
        let times: Vec<f64> = self.samples().map(|sample| sample.wall_ns.max(1) as f64).collect();
        self.plain_ratios.push(if let [base, head] = times[..] { (base / head).ln() } else { 0.0 });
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

    fn wants_plain_turn(&self) -> bool {
        self.pace.wants_more(self.turns, &self.plain_ratios, false) && running(self.samplers).next().is_some()
    }

    fn can_share(&self, cpu_usage: &CpuUsageHistory) -> bool {
        let is_long = self.samples().any(|sample| sample.cpu_ns >= Some(SHAREABLE_NS));
        self.rules.may_overlap
            && running(self.samplers).count() == 2
            && !cpu_usage.block_each_other
            && (is_long || cpu_usage.turn_without_warm_up.is_some())
    }

    /// `None` unless the plain turns so far show that sharing a core would hide no change.
    fn shared_clock(&self, cpu_usage: &CpuUsageHistory) -> Option<SharedClock> {
        if !self.can_share(cpu_usage) {
            return None;
        }
        if !cpu_usage.is_by_cpu_time && steady::keep_one_thread_busy(&cpu_usage.plain_turns) {
            return Some(SharedClock::Steady);
        }
        let (test, threshold) = (WaitingTest::of(&cpu_usage.plain_turns)?, self.rules.threshold);
        let is_allowed =
            if cpu_usage.is_by_cpu_time { !test.shows_a_change(threshold) } else { test.allows_cpu_time(threshold) };
        is_allowed.then(|| SharedClock::Cpu { waiting_within: test.bound() })
    }

    fn may_be_long(&self) -> bool {
        self.samples().any(|sample| sample.wall_ns >= SHAREABLE_NS && self.pace.batch == 1)
            || warm_up::is_long_call(self.samplers)
    }

    fn samples(&self) -> impl Iterator<Item = Sample> {
        let unknown = Sample { wall_ns: 0, cpu_ns: None, thread_cpu_ns: None, scheduling: None };
        running(self.samplers).map(move |sampler| sampler.latest.map_or(unknown, |(sample, _)| sample))
    }

    fn pids(&self) -> Vec<i32> {
        running(self.samplers).filter_map(|sampler| sampler.pid).collect()
    }
}

fn has_a_usual_first_call(sampler: &Sampler<'_>) -> bool {
    let times = sampler.result.first_call.zip(stats::median(sampler.result.steady.iter().copied()));
    times.is_some_and(|(first, later)| first <= USUAL_FIRST_CALL * later)
}

//! Takes one pair through some benchmarks: in lockstep where it can, and then in rounds.

use std::time::{Duration, Instant};

use photofinish_core::model::{Outcome, PEAK_MEMORY, Progress, Side, TIME};
use photofinish_core::stats::evidence;
use photofinish_core::stats::verdict::CHECKPOINTS;

use super::contention::FailureContext;
use super::pair::rules::{Memory, SamplingRules};
use super::pair::{self, Ending, PairResult, SetUps};
use super::runner::LockstepRunner;
use crate::EngineError;
use crate::reach::watch::{Reach, Watch};
use crate::scheduler::PairRunner;
use crate::scheduler::budget::Spent;

/// If sampling explains less than this share of the variance, more samples in a pair are not worth their time.
const LEAST_SHARE_OF_SAMPLES: f64 = 0.3;

/// The most and the least time for which each benchmark of one pair samples.
#[derive(Clone, Copy, Default)]
pub(super) struct Pace {
    allowance: Duration,
    least_sampling: Duration,
}

impl LockstepRunner<'_> {
    /// Runs one pair of processes through `names`. `share` is the budget for each benchmark in this pair.
    pub(crate) fn run_processes(&mut self, names: &[String], share: Duration) -> Result<(), EngineError> {
        // When few benchmarks are left, starting the processes costs more than they do.
        let start_each = self.process_start() / names.len() as u32;
        let least_sampling = if self.schedule.pairs_run < CHECKPOINTS[0] { Duration::ZERO } else { start_each };
        // Half the share is left for set-up and warm-up. Sampling for less time than a process takes to start
        // would waste the budget.
        let pace = Pace { allowance: (share / 2).max(start_each), least_sampling };
        names.iter().for_each(|name| self.state(name).last_pair = Spent::default());

        let in_rounds = |runner: &Self, name: &str| runner.states.get(name).is_some_and(|state| state.in_rounds);
        let (watched, others): (Vec<String>, Vec<String>) =
            names.iter().filter(|name| !in_rounds(self, name)).cloned().partition(|name| self.awaits_proof(name));
        // Reached benchmarks go first, so that the end of the budget does not fall on them.
        for (names, wants_watch) in [(others, false), (watched, true)] {
            if !names.is_empty() {
                self.wants_watch = wants_watch;
                self.run_through(&names, &Side::BOTH, pace)?;
            }
        }
        self.wants_watch = false;

        if self.has_contention {
            self.schedule.still_open(names).iter().for_each(|name| self.state(name).in_rounds = true);
        }
        let names: Vec<String> = names.iter().filter(|name| !self.left_to_rounds.contains(*name)).cloned().collect();
        let apart: Vec<String> = names.iter().filter(|name| in_rounds(self, name)).cloned().collect();
        for name in &apart {
            self.sides().into_iter().for_each(|side| side.move_to_rounds(name));
        }
        // An earlier benchmark may be what broke head, so its second try repeats those too.
        let repeated =
            self.head_failed_at.take().and_then(|name| names.iter().position(|own| *own == name)).unwrap_or(0);
        let on_head: Vec<String> = (names.iter().enumerate())
            .filter(|(place, name)| *place < repeated || in_rounds(self, name))
            .map(|(_, name)| name.clone())
            .collect();
        let mut order = [(Side::Base, apart), (Side::Head, on_head)];
        fastrand::shuffle(&mut order);
        self.batches.clear();
        order.into_iter().try_for_each(|(side, names)| self.run_through(&names, &[side], pace))
    }

    /// Takes one fresh process of each of the `wanted` sides through `names`.
    fn run_through(&mut self, names: &[String], wanted: &[Side], pace: Pace) -> Result<(), EngineError> {
        let must_stop = |runner: &Self| !runner.has_work() || (runner.has_contention && wanted.len() > 1);
        let (steps_done, total) = self.steps();
        for (position, name) in names.iter().enumerate() {
            let message =
                format!("Pair {}, {} undecided: {name}", self.schedule.pairs_run + 1, self.schedule.undecided());
            let done = steps_done + if self.schedule.pairs_run < CHECKPOINTS[0] { position as u32 } else { 0 };
            self.schedule.job.observer.progress(Progress { message, done: done.min(total), total });
            // Start workers at first, and again after a benchmark has killed one. This loops because a failed start
            // also stops the other side's worker.
            while !must_stop(self)
                && self.sides_among(wanted).iter().any(|side| side.needs_worker() && side.can_run(name))
            {
                let started = Instant::now();
                self.start_workers(wanted)?;
                self.process_start = started.elapsed();
            }
            if must_stop(self) {
                break;
            }
            self.measure_pair(name, &names[position + 1..], wanted, pace)?;
            if wanted.len() > 1 && self.sides().iter().all(|side| side.can_run(name) && side.has_worker()) {
                let spent = self.state(name).last_pair;
                self.shared_set_up.record(name, position == 0, spent);
            }
        }
        let started = Instant::now();
        self.stop_workers()?;
        self.process_start += started.elapsed();
        Ok(())
    }

    /// The progress bar's steps, done and total: one for each pair before the first test, and one for the verdict.
    fn steps(&self) -> (u32, u32) {
        let each = u32::from(CHECKPOINTS[0]) + 1;
        let rules = || self.schedule.stopping_rules.values();
        let done = rules().map(|rule| if rule.is_closed { each } else { rule.tries.min(CHECKPOINTS[0]).into() });
        let closed = rules().filter(|rule| rule.is_closed).count();
        (done.sum(), (closed + self.schedule.undecided()) as u32 * each)
    }

    fn gains_from_samples(&self, name: &str) -> bool {
        let share = || {
            evidence::share_of_samples(
                self.base.as_ref()?.benchmark(name)?.metric(TIME)?,
                self.head.benchmark(name)?.metric(TIME)?,
            )
        };
        share().is_none_or(|share| share > LEAST_SHARE_OF_SAMPLES)
    }

    /// `later` is how many benchmarks follow it in this pair.
    pub(super) fn rules(&self, name: &str, later: usize, is_alone: bool, pace: Pace) -> SamplingRules {
        let is_gated = self.schedule.job.plan.policy.memory_threshold(self.name_on_base(name)).is_some();
        let runs = || self.base.as_ref().into_iter().chain([&self.head]).filter_map(|side| side.benchmark(name));
        let lacks_memory = runs().any(|run| run.outcome == Outcome::Ok && run.metric(PEAK_MEMORY).is_none());
        SamplingRules {
            timeout: self.schedule.job.plan.timeout,
            threshold: self.threshold(name),
            allowance: pace.allowance,
            least_sampling: if self.gains_from_samples(name) { pace.least_sampling } else { Duration::ZERO },
            // Half is kept back, since the later set-ups may be slower still.
            spare: self.schedule.budget.left() / (2 * (later as u32 + 1)),
            has_costly_pairs: self.has_costly_pairs,
            has_probes: self.watch.as_ref().is_some_and(|watch| watch.has_probes),
            was_timed_before: self.states.get(name).is_some_and(|state| state.calls > 0),
            deadline: self.schedule.budget.deadline,
            cutoff: self.schedule.budget.cutoff,
            pair: self.schedule.pairs_run,
            batch: self.batches.get(name).copied().filter(|_| is_alone),
            memory: match (is_gated, lacks_memory) {
                (true, _) => Memory::Gated,
                (false, true) => Memory::Shown,
                (false, false) => Memory::NotWanted,
            },
            uses_gpu: self.schedule.job.gpu.card().is_some(),
            needs_plain_call: runs().any(|run| run.variant.is_some()),
            may_overlap: self.states.get(name).is_none_or(|state| !state.must_not_overlap),
        }
    }

    fn measure_pair(&mut self, name: &str, later: &[String], wanted: &[Side], pace: Pace) -> Result<(), EngineError> {
        let (job, pair, rules) =
            (self.schedule.job, self.schedule.pairs_run, self.rules(name, later.len(), wanted.len() == 1, pace));
        let tries = self.schedule.stopping_rules.get(name).map_or(0, |rule| rule.tries);
        let mut state = self.states.remove(name).unwrap_or_default();
        let counts = wanted.len() > 1 || state.in_rounds;
        let mut watch = self.watch.take();
        let mut sides = self.sides_among(wanted);
        let both_are_alive = sides.iter().filter(|side| side.has_worker()).count() > 1;
        sides.iter_mut().for_each(|side| side.skip_if_displaced(name));
        sides.retain(|side| side.can_run(name));
        let samplers: Option<Vec<_>> = (sides.iter_mut())
            .map(|side| {
                let next = later.iter().find(|name| side.can_run(name));
                side.sampler(name, next.map(String::as_str))
            })
            .collect();
        let is_unreached = || watch.as_mut().is_some_and(Watch::is_clear);
        let (samplers, chosen_before) = (samplers.unwrap_or_default(), state.set_ups);
        let measured = pair::measure_pair(samplers, rules, &mut state.cpu_usage, &mut state.set_ups, is_unreached)?;
        if (chosen_before, state.set_ups) == (None, Some(SetUps::Kept)) {
            job.note(&format!("{name} keeps its slow set-up between calls, since they leave it as it was"));
        }

        let finished = measured.results.iter().filter(|result| matches!(result.ending, Some(Ending::Finished(_))));
        let reach = watch.as_mut().map(|watch| watch.end_benchmark(finished.count() == 2));
        let is_proved = matches!(reach, Some((Reach::Unreached, _)));
        let counts = counts && (is_proved || !measured.only_checks_proof);
        let (mut lost, mut head_gets_a_try, lost_before) = (Duration::ZERO, false, state.lost_tries);
        let ready = measured.results.iter().filter(|result| result.was_ready).count();
        // Samples are compared turn by turn, so both sides' samples are dropped if either side is cut short.
        let is_cut_short = |one: &PairResult| {
            one.ended_in_overlap
                || one.ended_on_kept_set_up
                || one.is_unusable
                || matches!(one.ending, Some(Ending::CutOff))
        };
        let is_whole = !measured.results.iter().any(is_cut_short);
        for (current, result) in sides.iter_mut().zip(measured.results) {
            let (waited, hung) = match result.ending {
                Some(Ending::Lost { waited, hung, .. }) => (waited, hung),
                _ => (Duration::ZERO, false),
            };
            let died = !hung && matches!(result.ending, Some(Ending::Lost { .. }));
            let (side, was_ready, was_in_overlap) = (current.side, result.was_ready, result.ended_in_overlap);
            let was_on_kept_set_up = result.ended_on_kept_set_up;
            lost += if hung { waited } else { Duration::ZERO };
            let Some(outcome) = current.record(name, (counts && is_whole).then_some(pair), result)? else { continue };
            let is_borrowed = current.benchmark(name).is_some_and(|run| run.details.borrowed);
            let other_was_ready = ready > was_ready.into();
            let is_first_try = tries <= state.lost_tries;
            let context = FailureContext { side, is_first_try, was_ready, hung, died, other_was_ready, is_borrowed };
            if was_on_kept_set_up {
                job.note(&format!("{name} stopped on {side} in a call with no fresh set-up, so each call gets one"));
                (state.set_ups, state.lost_tries) = (Some(SetUps::Repeated), lost_before + 1);
                current.defer(name, outcome);
            } else if was_in_overlap {
                let cause = if let Outcome::Failed(problem) = &outcome { &problem.message } else { "it was skipped" };
                job.observer.warn(&format!(
                    "{name} stopped on {side} while both sides ran it at once, so it goes on in turns: {cause}"
                ));
                (state.must_not_overlap, state.lost_tries) = (true, lost_before + 1);
                current.defer(name, outcome);
            } else if both_are_alive && context.should_retry_alone(&outcome) {
                job.note(&format!("{name} did not run on {side} while both sides were alive; trying one at a time"));
                state.in_rounds = true;
                head_gets_a_try |= side == Side::Head;
                current.defer(name, outcome);
            } else {
                current.settle(name, outcome);
            }
        }
        self.watch = watch;
        if head_gets_a_try {
            self.head_failed_at = Some(name.to_owned());
        }
        self.batches.insert(name.to_owned(), measured.batch);
        // One benchmark that hangs must not use up the others' time.
        self.schedule.budget.extend(lost.min(measured.spent.total()));
        state.last_pair += measured.spent;
        self.head.benchmark_mut(name).into_iter().for_each(|run| run.details.note_pair_time(state.last_pair.total()));
        state.calls += measured.batch * u64::from(measured.spent.turns);
        self.spent += measured.spent;
        self.note_preparation();
        self.states.insert(name.to_owned(), state);
        if let Some((reach, functions)) = reach {
            self.record_reach(name, reach, functions);
        }
        self.leave_to_rounds_if_needed(name);
        Ok(())
    }
}

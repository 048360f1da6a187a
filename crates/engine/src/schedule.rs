//! Runs fresh pairs of workers until every benchmark is decided, or the budget ends.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use photofinish_core::judge::judge;
use photofinish_core::measurement::{Metric, Outcome, Progress, TIME};
use photofinish_core::text;
use photofinish_core::verdict::{LOOKS, MIN_PAIRS, Status};

use crate::contender::Contender;
use crate::lockstep::{self, Rules};
use crate::{EngineError, Job};

/// The longest that one benchmark goes on sampling in one pair, once it has a few samples.
const LONGEST_ALLOWANCE: Duration = Duration::from_millis(1500);
const SLOW_CALL_NS: f64 = 100e6;

pub(crate) fn run<'a>(
    job: Job<'a>,
    base: Option<&mut Contender<'a>>,
    head: &mut Contender<'a>,
) -> Result<(), EngineError> {
    let mut schedule = Schedule { job, base, head, open: Vec::new(), deadline: Instant::now() };
    job.stage("Listing the benchmarks".to_owned());
    schedule.start_workers()?;
    if !schedule.head.is_usable() {
        return Ok(());
    }
    schedule.list();
    // Only now, since a first start may compile.
    schedule.deadline = Instant::now() + job.plan.budget.duration();
    let mut pair = 0;
    for look in LOOKS {
        let first = pair;
        while pair < look && schedule.has_work() {
            schedule.run_pair(pair, first..look)?;
            pair += 1;
            schedule.close_unpaired(pair);
        }
        if !schedule.has_work() {
            break;
        }
        schedule.close_decided();
        job.note(&format!("After {pair} pairs: {} undecided", schedule.open.len()));
    }
    if Instant::now() >= schedule.deadline {
        job.note(&format!("The budget of {} has ended", job.plan.budget));
    }
    schedule.stop_workers()
}

struct Schedule<'s, 'a> {
    job: Job<'a>,
    base: Option<&'s mut Contender<'a>>,
    head: &'s mut Contender<'a>,
    /// The benchmarks that need more pairs, in head's order.
    open: Vec<String>,
    deadline: Instant,
}

impl<'a> Schedule<'_, 'a> {
    fn sides(&mut self) -> Vec<&mut Contender<'a>> {
        self.base.as_deref_mut().into_iter().chain([&mut *self.head]).collect()
    }

    fn has_work(&self) -> bool {
        !self.open.is_empty() && self.head.is_usable() && Instant::now() < self.deadline
    }

    fn list(&mut self) {
        let base_benchmarks = self.base.as_ref().map(|base| base.run().benchmarks.clone()).unwrap_or_default();
        if let Some(base) = &mut self.base {
            base.account_for_unlisted(&self.head.run().benchmarks);
        }
        self.head.account_for_unlisted(&base_benchmarks);
        let mut seen = HashSet::new();
        let names = self.head.run().benchmarks.iter().chain(&base_benchmarks).map(|benchmark| &benchmark.name);
        self.open = names.filter(|name| seen.insert(*name)).cloned().collect();
    }

    /// Both start at once, which is fair, and nothing is being timed meanwhile.
    fn start_workers(&mut self) -> Result<(), EngineError> {
        let open = self.open.clone();
        let mut sides = self.sides();
        sides.retain(|side| side.needs_worker() && (open.is_empty() || open.iter().any(|name| side.can_run(name))));
        fastrand::shuffle(&mut sides);
        sides.iter_mut().try_for_each(|side| side.spawn())?;
        sides.iter_mut().try_for_each(|side| side.greet())
    }

    fn stop_workers(&mut self) -> Result<(), EngineError> {
        let mut sides = self.sides();
        sides.iter_mut().for_each(|side| side.begin_exit());
        sides.iter_mut().try_for_each(|side| side.await_exit())
    }

    /// `round` holds the pairs between two looks.
    fn run_pair(&mut self, pair: u16, round: std::ops::Range<u16>) -> Result<(), EngineError> {
        let names = self.open.clone();
        let count = names.len() as u32;
        // Shorter turns, where the budget would not reach the next look otherwise.
        let share = self.deadline.saturating_duration_since(Instant::now()) / (2 * count * u32::from(round.end - pair));
        self.job.note(&format!("Pair {}: {}", pair + 1, text::count(names.len(), "benchmark")));
        for (position, name) in names.iter().enumerate() {
            if !self.has_work() {
                break;
            }
            self.job.observer.progress(Progress {
                message: format!("Pair {} of {}: {name}", pair + 1, round.end),
                done: u32::from(pair - round.start) * count + position as u32,
                total: u32::from(round.end - round.start) * count,
            });
            // At the start of a pair, and past a benchmark that took its worker down.
            if self.sides().iter().any(|side| side.needs_worker() && side.can_run(name)) {
                self.start_workers()?;
            }
            self.race(name, &names[position + 1..], pair, share.min(LONGEST_ALLOWANCE))?;
        }
        self.stop_workers()
    }

    fn race(&mut self, name: &str, later: &[String], pair: u16, allowance: Duration) -> Result<(), EngineError> {
        let (timeout, deadline) = (self.job.plan.timeout, self.deadline);
        let mut sides = self.sides();
        sides.retain(|side| side.can_run(name));
        let is_known_to_be_slow = sides.iter().all(|side| {
            side.benchmark(name)
                .and_then(|run| run.metric(TIME))
                .and_then(Metric::value)
                .is_some_and(|time| time > SLOW_CALL_NS)
        });
        let entrants: Option<Vec<_>> = (sides.iter_mut())
            .map(|side| {
                let next = later.iter().find(|name| side.can_run(name));
                side.entrant(name, next.map(String::as_str))
            })
            .collect();
        let rules = Rules { timeout, allowance, deadline, pair, is_known_to_be_slow };
        let results = lockstep::race(entrants.unwrap_or_default(), &rules)?;
        let lost: Duration = sides.iter_mut().zip(results).map(|(side, result)| side.record(name, pair, result)).sum();
        // One benchmark that hangs must not use up the others' time.
        self.deadline += lost;
        Ok(())
    }

    /// A benchmark that runs on one side alone needs a value, but can get no verdict.
    fn close_unpaired(&mut self, pairs: u16) {
        let (base, head) = (&self.base, &self.head);
        self.open.retain(|name| {
            let on_base = base.as_ref().is_some_and(|base| base.can_run(name));
            match head.benchmark(name).map(|benchmark| &benchmark.outcome) {
                Some(Outcome::Ok) => on_base || usize::from(pairs) < MIN_PAIRS,
                _ => false,
            }
        });
    }

    fn close_decided(&mut self) {
        let so_far = crate::measurement(self.base.as_ref().map(|base| base.run().clone()), self.head.run().clone());
        let rows = judge(self.job.plan, &so_far).rows;
        let undecided: HashSet<String> =
            rows.into_iter().filter(|row| row.status == Status::Inconclusive).map(|row| row.name).collect();
        self.open.retain(|name| undecided.contains(name));
    }
}

//! Runs fresh pairs of workers until every benchmark is decided, or the budget ends.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::time::{Duration, Instant};

use photofinish_core::judge::judge;
use photofinish_core::measurement::{Metric, Outcome, Progress, Side, TIME};
use photofinish_core::text;
use photofinish_core::verdict::{LOOKS, MIN_PAIRS, Status};

use crate::contender::Contender;
use crate::lockstep::{self, Ending, Rules};
use crate::{EngineError, Job, results};

/// The longest that one benchmark goes on sampling in one pair, once it has a few samples.
const LONGEST_ALLOWANCE: Duration = Duration::from_millis(1500);
const SLOW_CALL_NS: f64 = 100e6;

pub(crate) fn run<'a>(
    job: Job<'a>,
    base: Option<&mut Contender<'a>>,
    head: &mut Contender<'a>,
) -> Result<(), EngineError> {
    let mut schedule = Schedule {
        job,
        base,
        head,
        open: Vec::new(),
        in_rounds: HashSet::new(),
        is_crowded: false,
        batches: HashMap::new(),
        deadline: Instant::now(),
    };
    job.stage("Listing the benchmarks".to_owned());
    schedule.start_workers(&Side::BOTH)?;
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
    /// Those that the two sides cannot run at once.
    in_rounds: HashSet<String>,
    /// The two sides cannot even be started at once.
    is_crowded: bool,
    /// The batch sizes of the side that went first in this pair's rounds.
    batches: HashMap<String, u64>,
    deadline: Instant,
}

/// One pair's number, its share of the budget, and how far the progress bar is.
#[derive(Clone, Copy)]
struct Turn {
    pair: u16,
    last_pair: u16,
    allowance: Duration,
    done: u32,
    total: u32,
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

    fn some(&mut self, wanted: &[Side]) -> Vec<&mut Contender<'a>> {
        self.sides().into_iter().filter(|contender| wanted.contains(&contender.side)).collect()
    }

    /// Both start at once, which is fair, and nothing is being timed meanwhile.
    fn start_workers(&mut self, wanted: &[Side]) -> Result<(), EngineError> {
        let open = self.open.clone();
        let mut starting = self.some(wanted);
        starting.retain(|side| side.needs_worker() && (open.is_empty() || open.iter().any(|name| side.can_run(name))));
        fastrand::shuffle(&mut starting);
        starting.iter_mut().try_for_each(|side| side.spawn())?;
        starting.iter_mut().try_for_each(|side| side.greet())?;
        let failed: Vec<Side> = starting.iter().filter(|side| !side.is_usable()).map(|side| side.side).collect();
        if failed.len() == 1 && self.sides().iter().any(|side| side.has_worker()) {
            self.job.note(&format!("Starting {} again, alone", failed[0]));
            self.stop_workers()?;
            self.some(&failed).into_iter().for_each(Contender::pardon);
            self.start_workers(&failed)?;
            self.is_crowded |= self.some(&failed).iter().all(|side| side.is_usable());
            self.stop_workers()?;
        }
        Ok(())
    }

    fn stop_workers(&mut self) -> Result<(), EngineError> {
        let mut sides = self.sides();
        sides.iter_mut().for_each(|side| side.begin_exit());
        sides.iter_mut().try_for_each(|side| side.await_exit())
    }

    /// `stage` holds the pairs between two looks.
    fn run_pair(&mut self, pair: u16, stage: Range<u16>) -> Result<(), EngineError> {
        let count = self.open.len() as u32;
        self.job.note(&format!("Pair {}: {}", pair + 1, text::count(self.open.len(), "benchmark")));
        // Shorter turns, where the budget would not reach the next look otherwise.
        let share = self.deadline.saturating_duration_since(Instant::now()) / (2 * count * u32::from(stage.end - pair));
        let mut turn = Turn {
            pair,
            allowance: share.min(LONGEST_ALLOWANCE),
            done: u32::from(pair - stage.start) * count,
            total: u32::from(stage.end - stage.start) * count,
            last_pair: stage.end,
        };

        let together: Vec<String> = self.open.iter().filter(|name| !self.in_rounds.contains(*name)).cloned().collect();
        self.run_through(&together, &Side::BOTH, &mut turn)?;

        let apart: Vec<String> =
            self.open.iter().filter(|name| self.is_crowded || self.in_rounds.contains(*name)).cloned().collect();
        for name in &apart {
            self.sides().into_iter().for_each(|side| side.move_to_rounds(name));
        }
        let mut order = Side::BOTH;
        fastrand::shuffle(&mut order);
        self.batches.clear();
        order.into_iter().try_for_each(|side| self.run_through(&apart, &[side], &mut turn))
    }

    /// Takes one fresh process of each of the `wanted` sides through `names`.
    fn run_through(&mut self, names: &[String], wanted: &[Side], turn: &mut Turn) -> Result<(), EngineError> {
        let must_stop = |schedule: &Self| !schedule.has_work() || (schedule.is_crowded && wanted.len() > 1);
        for (position, name) in names.iter().enumerate() {
            let message = format!("Pair {} of {}: {name}", turn.pair + 1, turn.last_pair);
            self.job.observer.progress(Progress { message, done: turn.done.min(turn.total), total: turn.total });
            turn.done += u32::from(wanted.contains(&Side::Head));
            // At the start, and past a benchmark that took its worker down. A start that fails stops
            // the other side's worker too.
            while !must_stop(self) && self.some(wanted).iter().any(|side| side.needs_worker() && side.can_run(name)) {
                self.start_workers(wanted)?;
            }
            if must_stop(self) {
                break;
            }
            self.race(name, &names[position + 1..], wanted, turn)?;
        }
        self.stop_workers()
    }

    fn race(&mut self, name: &str, later: &[String], wanted: &[Side], turn: &Turn) -> Result<(), EngineError> {
        let Turn { pair, allowance, .. } = *turn;
        let (job, deadline) = (self.job, self.deadline);
        let batch = self.batches.get(name).copied().filter(|_| wanted.len() == 1);
        let mut sides = self.some(wanted);
        let has_company = sides.iter().filter(|side| side.has_worker()).count() > 1;
        sides.retain(|side| side.can_run(name));
        let time = |side: &Contender<'_>| side.benchmark(name).and_then(|run| run.metric(TIME)).and_then(Metric::value);
        let is_known_to_be_slow = sides.iter().all(|side| time(side).is_some_and(|time| time > SLOW_CALL_NS));
        let entrants: Option<Vec<_>> = (sides.iter_mut())
            .map(|side| {
                let next = later.iter().find(|name| side.can_run(name));
                side.entrant(name, next.map(String::as_str))
            })
            .collect();
        let rules = Rules { timeout: job.plan.timeout, allowance, deadline, pair, is_known_to_be_slow, batch };
        let raced = lockstep::race(entrants.unwrap_or_default(), &rules)?;

        let (mut lost, mut is_crowding, batch) = (Duration::ZERO, false, raced.first().map(|result| result.batch));
        for (side, result) in sides.iter_mut().zip(raced) {
            let waited = if let Some(Ending::Lost { waited, .. }) = result.ending { waited } else { Duration::ZERO };
            let hung_while_timed = result.was_ready && waited >= job.plan.timeout.duration();
            lost += waited;
            match side.record(name, pair, result)? {
                outcome if has_company && results::may_be_crowding(&outcome, pair, hung_while_timed) => {
                    job.note(&format!(
                        "{name} failed on {} while both sides were running; trying one side at a time",
                        side.side
                    ));
                    is_crowding = true;
                }
                outcome => side.settle(name, outcome),
            }
        }
        self.in_rounds.extend(is_crowding.then(|| name.to_owned()));
        self.batches.extend(batch.map(|batch| (name.to_owned(), batch)));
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
        let so_far = self.job.measurement(self.base.as_ref().map(|base| base.run().clone()), self.head.run().clone());
        let rows = judge(self.job.plan, &so_far).rows;
        let undecided: HashSet<String> = rows
            .into_iter()
            .filter(|row| row.status == Status::Inconclusive && row.pairs > 0)
            .map(|row| row.name)
            .collect();
        self.open.retain(|name| undecided.contains(name));
    }
}

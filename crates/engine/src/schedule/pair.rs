//! Takes one pair through the open benchmarks: in lockstep where it can, and then in rounds.

use std::ops::Range;
use std::time::{Duration, Instant};

use photofinish_core::measurement::{Metric, Progress, Side, TIME};
use photofinish_core::text;

use super::Schedule;
use crate::EngineError;
use crate::contender::Contender;
use crate::crowding::Setback;
use crate::lockstep::{self, Ending, Rules};

/// The longest that one benchmark goes on sampling in one pair, once it has a few samples.
const LONGEST_ALLOWANCE: Duration = Duration::from_millis(1500);
const SLOW_CALL_NS: f64 = 100e6;

/// One pair's number, its share of the budget, and how far the progress bar is.
#[derive(Clone, Copy)]
struct Turn {
    pair: u16,
    last_pair: u16,
    allowance: Duration,
    done: u32,
    total: u32,
}

impl Schedule<'_, '_> {
    /// `stage` holds the pairs between two looks.
    pub(super) fn run_pair(&mut self, pair: u16, stage: Range<u16>) -> Result<(), EngineError> {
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

        if self.is_crowded {
            self.in_rounds.extend(self.open.iter().cloned());
        }
        let apart: Vec<String> = self.open.iter().filter(|name| self.in_rounds.contains(*name)).cloned().collect();
        for name in &apart {
            self.sides().into_iter().for_each(|side| side.move_to_rounds(name));
        }
        // An earlier benchmark may be what broke head, so its second try repeats those too.
        let repeated =
            self.head_failed_at.take().and_then(|name| self.open.iter().position(|open| *open == name)).unwrap_or(0);
        let on_head: Vec<String> = (self.open.iter().enumerate())
            .filter(|(place, name)| *place < repeated || self.in_rounds.contains(*name))
            .map(|(_, name)| name.clone())
            .collect();
        let mut order = [(Side::Base, apart), (Side::Head, on_head)];
        fastrand::shuffle(&mut order);
        self.batches.clear();
        order.into_iter().try_for_each(|(side, names)| self.run_through(&names, &[side], &mut turn))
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
        let counts = wanted.len() > 1 || self.in_rounds.contains(name);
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

        let (mut lost, mut to_retry, batch) = (Duration::ZERO, Vec::new(), raced.first().map(|result| result.batch));
        let ready = raced.iter().filter(|result| result.was_ready).count();
        for (contender, result) in sides.iter_mut().zip(raced) {
            let waited = if let Some(Ending::Lost { waited, .. }) = result.ending { waited } else { Duration::ZERO };
            let (side, was_ready, hung) = (contender.side, result.was_ready, waited >= job.plan.timeout.duration());
            lost += waited;
            let outcome = contender.record(name, counts.then_some(pair), result)?;
            let setback =
                Setback { side, outcome: &outcome, pair, was_ready, hung, other_was_ready: ready > was_ready.into() };
            if has_company && setback.deserves_a_try_alone() {
                job.note(&format!("{name} did not run on {side} while both sides were alive; trying one at a time"));
                to_retry.push(side);
            } else {
                contender.settle(name, outcome);
            }
        }
        self.in_rounds.extend(to_retry.first().map(|_| name.to_owned()));
        if to_retry.contains(&Side::Head) {
            self.head_failed_at = Some(name.to_owned());
        }
        self.batches.extend(batch.map(|batch| (name.to_owned(), batch)));
        // One benchmark that hangs must not use up the others' time.
        self.deadline += lost;
        Ok(())
    }
}

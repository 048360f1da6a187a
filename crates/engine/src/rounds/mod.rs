//! For harnesses that cannot go sample by sample: base and head take turns with short runs of one benchmark.

mod capture;
mod drivers;
mod party;
mod shell;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use party::Party;
use photofinish_core::comparison::Row;
use photofinish_core::evidence::{self, PairSpeedup};
use photofinish_core::judge::{RowJudge, main_metrics, match_sides};
use photofinish_core::measurement::{BenchmarkRun, Method, Progress, Run, Side};
use photofinish_core::plan::Commands;
use photofinish_core::text;
use photofinish_core::verdict::LOOKS;

use crate::budget::{self, Budget, Prospect};
use crate::lockstep::Spent;
use crate::looks::{Goal, Looks, Standing};
use crate::{EngineError, Job, machine};

/// Within a pair, the sides go on taking turns for this long.
const PAIR_TIME: Duration = Duration::from_millis(600);
const MOST_TURNS: usize = 12;

/// Returns base's run and head's. Both sides have been set up.
pub(crate) fn measure<'a>(
    job: Job<'a>,
    goal: Goal,
    base: Option<&'a Commands>,
    head: &'a Commands,
) -> Result<(Option<Run>, Run), EngineError> {
    let (mut base, mut head) = (base.map(|base| Party::new(job, Side::Base, base)), Party::new(job, Side::Head, head));
    job.stage("Listing the benchmarks".to_owned());
    head.list()?;
    if let Some(base) = base.as_mut().filter(|_| head.is_usable()) {
        base.list()?;
        head.account_for_unlisted(base.benchmarks());
        base.account_for_unlisted(head.benchmarks());
    }
    job.workspace.inheritance.check(base.as_ref().map(Party::run), head.run())?;
    if head.is_usable() && base.as_ref().is_none_or(Party::is_usable) {
        Rounds::new(job, goal, base.as_mut(), &mut head).run()?;
    }
    Ok((base.map(Party::into_run), head.into_run()))
}

/// A benchmark, by its place on each side.
struct Entry {
    base: Option<usize>,
    head: Option<usize>,
    looks: Looks,
}

/// The benchmarks that one run of each side measures together.
#[derive(Default)]
struct Heat {
    entries: Vec<Entry>,
    last_pair: Duration,
}

struct Rounds<'s, 'a> {
    job: Job<'a>,
    goal: Goal,
    base: Option<&'s mut Party<'a>>,
    head: &'s mut Party<'a>,
    budget: Budget,
    /// How many benchmarks both sides have.
    compared: usize,
}

impl<'s, 'a> Rounds<'s, 'a> {
    fn new(job: Job<'a>, goal: Goal, base: Option<&'s mut Party<'a>>, head: &'s mut Party<'a>) -> Self {
        Self { job, goal, base, head, budget: Budget::from_now(job.plan.budget.duration()), compared: 0 }
    }

    fn run(mut self) -> Result<(), EngineError> {
        let started = Instant::now();
        let mut heats = self.heats();
        // Pair 0 is the listing, where that has measured something.
        for pair in 1..u16::MAX {
            heats.retain(|heat| !heat.entries.is_empty());
            let prospects: Vec<Prospect> = heats.iter().map(|heat| self.prospect(heat)).collect();
            let choices = budget::choose(&prospects, self.budget.left(), Duration::ZERO);
            let mut chosen: Vec<&mut Heat> =
                heats.iter_mut().zip(choices).filter(|(_, is)| *is).map(|(heat, _)| heat).collect();
            if chosen.is_empty() || self.budget.left().is_zero() || !self.head.is_usable() {
                break;
            }
            let message = format!(
                "Pair {pair}: {}",
                text::count(chosen.iter().map(|heat| heat.entries.len()).sum(), "benchmark")
            );
            self.job.note(&message);
            let total = chosen.len() as u32;
            for (done, heat) in (0..).zip(&mut chosen) {
                self.job.observer.progress(Progress { message: message.clone(), done, total });
                if self.race(heat, pair)? {
                    heat.entries.retain_mut(|entry| !self.closes(entry));
                }
            }
        }
        let open: usize = heats.iter().map(|heat| heat.entries.len()).sum();
        if open > 0 && self.head.is_usable() {
            self.job.note(&format!(
                "The budget of {} has ended for {}",
                self.job.plan.budget,
                text::count(open, "benchmark")
            ));
        }
        self.job.note(&format!(
            "Measured for {}",
            photofinish_core::display::quantity(started.elapsed().as_nanos() as f64, "ns")
        ));
        Ok(())
    }

    fn heats(&mut self) -> Vec<Heat> {
        let (base, policy) = (self.base.as_deref(), &self.job.plan.policy);
        let mut heats = Vec::<Heat>::new();
        let mut places = HashMap::new();
        for (on_base, on_head) in match_sides(policy, base.map_or(&[], Party::benchmarks), self.head.benchmarks()) {
            if on_base.or(on_head).is_some_and(|run| policy.ignores(&run.name)) {
                continue;
            }
            let entry = Entry {
                base: base.zip(on_base).and_then(|(base, run)| base.place(&run.name)),
                head: on_head.and_then(|run| self.head.place(&run.name)),
                looks: Looks::default(),
            };
            self.compared += usize::from(entry.base.and(entry.head).is_some());
            let on_base = base.zip(entry.base).map(|(base, place)| base.selection(place));
            // New and removed benchmarks go with the others of their run.
            let key = entry.head.map(|place| self.head.selection(place)).or(on_base);
            let place = *places.entry(key).or_insert_with(|| {
                heats.push(Heat::default());
                heats.len() - 1
            });
            heats[place].entries.push(entry);
        }
        heats
    }

    /// One pair. False if the budget cut it off.
    fn race(&mut self, heat: &mut Heat, pair: u16) -> Result<bool, EngineError> {
        let started = Instant::now();
        let mut order = Side::BOTH;
        fastrand::shuffle(&mut order);
        let mut is_whole = true;
        for turn in 0..MOST_TURNS {
            for side in order {
                let (party, places): (_, Vec<usize>) = match side {
                    Side::Base => {
                        (self.base.as_deref_mut(), heat.entries.iter().filter_map(|entry| entry.base).collect())
                    }
                    Side::Head => (Some(&mut *self.head), heat.entries.iter().filter_map(|entry| entry.head).collect()),
                };
                is_whole &= party.map_or(Ok(true), |party| party.take_turn(&places, pair, self.budget.cutoff))?;
            }
            if !is_whole || (started.elapsed() > PAIR_TIME || self.budget.left().is_zero()) {
                is_whole |= turn > 0;
                break;
            }
        }
        heat.last_pair = started.elapsed();
        Ok(is_whole)
    }

    fn sides(&self, entry: &Entry) -> (Option<&BenchmarkRun>, Option<&BenchmarkRun>) {
        let base = self.base.as_deref().zip(entry.base).and_then(|(base, place)| base.benchmarks().get(place));
        (base, entry.head.and_then(|place| self.head.benchmarks().get(place)))
    }

    fn pairs(&self, entry: &Entry) -> Vec<PairSpeedup> {
        let (base, head) = self.sides(entry);
        match main_metrics(base, head) {
            (Some(base), Some(head)) => evidence::of_times(base, head, Method::Rounds),
            _ => Vec::new(),
        }
    }

    fn threshold(&self, entry: &Entry) -> photofinish_core::config::Threshold {
        let (base, head) = self.sides(entry);
        base.or(head).map_or(self.job.plan.threshold, |run| self.job.plan.threshold_of(&run.name))
    }

    /// That of the heat's benchmark which is nearest to a verdict.
    fn prospect(&self, heat: &Heat) -> Prospect {
        let cost = Spent { setting_up: heat.last_pair, ..Spent::default() };
        let each = heat.entries.iter().map(|entry| Prospect::new(cost, &self.pairs(entry), self.threshold(entry)));
        let nearest = each.min_by(|a, b| a.pairs_to_go.total_cmp(&b.pairs_to_go));
        let prospect = nearest.unwrap_or_else(|| Prospect::new(cost, &[], self.job.plan.threshold));
        if self.goal == Goal::Calibration { Prospect { pairs_to_go: 1.0, ..prospect } } else { prospect }
    }

    fn closes(&self, entry: &mut Entry) -> bool {
        let pairs = self.pairs(entry);
        let standing = Standing {
            goal: self.goal,
            runs_on_base: self.base.as_deref().zip(entry.base).is_some_and(|(base, place)| base.can_run(place)),
            runs_on_head: entry.head.is_some_and(|place| self.head.can_run(place)),
            is_in_doubt: false,
            pairs: &pairs,
            threshold: self.threshold(entry),
        };
        let mut looks = entry.looks;
        // Values of zero give no pair, however often they are measured.
        let is_closed = looks.close(&standing, || self.rows(entry)) || (pairs.is_empty() && looks.tries >= LOOKS[0]);
        entry.looks = looks;
        if is_closed && self.goal == Goal::Verdicts {
            self.job.observer.decided(self.rows(entry));
        }
        is_closed
    }

    fn rows(&self, entry: &Entry) -> Vec<Row> {
        let testbed = machine::testbed(self.job.gpu.card()).to_string();
        let base_is_broken = self.base.as_ref().is_some_and(|base| !base.is_usable());
        let (base, head) = self.sides(entry);
        RowJudge::new(self.job.plan, testbed, base_is_broken, self.compared).rows(base, head)
    }
}

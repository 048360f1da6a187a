//! Runs fresh pairs of workers until every benchmark is decided, or the budget ends.

mod pair;
mod roster;
mod workers;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use photofinish_core::comparison::Row;
use photofinish_core::config::Threshold;
use photofinish_core::evidence::{self, PairSpeedup};
use photofinish_core::judge::RowJudge;
use photofinish_core::measurement::{Outcome, Side, TIME};
use photofinish_core::{display, text};
use roster::Roster;

use crate::budget::{self, Budget, Prospect};
use crate::contender::Contender;
use crate::lockstep::{Habits, Spent};
use crate::looks::{Goal, Looks, Standing};
use crate::overlay::Overlay;
use crate::{EngineError, Job, io_error, machine};

/// The least share of the budget for new benchmarks, which are often the point of a pull request.
const LEAST_SHARE_FOR_NEW: f64 = 0.25;
const MOST_SHARE_FOR_NEW: f64 = 0.75;

pub(crate) fn run<'a>(
    job: Job<'a>,
    goal: Goal,
    base: Option<&mut Contender<'a>>,
    head: &mut Contender<'a>,
) -> Result<(), EngineError> {
    let mut schedule = Schedule {
        job,
        goal,
        base,
        head,
        open: Vec::new(),
        courses: HashMap::new(),
        compared: 0,
        next_pair: 0,
        is_crowded: false,
        head_failed_at: None,
        batches: HashMap::new(),
        budget: Budget::from_now(Duration::ZERO),
        process_start: Duration::ZERO,
        spent: Spent::default(),
    };
    job.stage("Listing the benchmarks".to_owned());
    schedule.start_workers(&Side::BOTH)?;
    job.workspace.inheritance.check(schedule.base.as_deref().map(Contender::run), schedule.head.run())?;
    if !schedule.head.is_usable() {
        return Ok(());
    }
    let mut roster = schedule.list();
    if schedule.base.as_ref().is_some_and(|base| !base.is_usable()) {
        // An ancestor may take its place.
        return schedule.stop_workers();
    }
    // Only now, since a first start may compile.
    let started = Instant::now();
    schedule.budget = Budget::from_now(job.plan.budget.duration());
    if !roster.borrowed.is_empty() {
        let share = roster.borrowed.len() as f64 / (roster.borrowed.len() + roster.own.len()) as f64;
        let unfinished = schedule.measure_borrowed(&roster, share.clamp(LEAST_SHARE_FOR_NEW, MOST_SHARE_FOR_NEW))?;
        roster.own.extend(unfinished);
    }
    schedule.measure(roster.own)?;
    schedule.head.settle_doubts();
    schedule.note_time(started.elapsed());
    Ok(())
}

struct Schedule<'s, 'a> {
    job: Job<'a>,
    goal: Goal,
    base: Option<&'s mut Contender<'a>>,
    head: &'s mut Contender<'a>,
    /// The benchmarks that need more pairs, in head's order.
    open: Vec<String>,
    courses: HashMap<String, Course>,
    /// How many benchmarks both sides have.
    compared: usize,
    next_pair: u16,
    /// The two sides cannot even be started at once.
    is_crowded: bool,
    /// The last benchmark of this pair for which head gets a second try.
    head_failed_at: Option<String>,
    /// The batch sizes of the side that went first in this pair's rounds.
    batches: HashMap<String, u64>,
    budget: Budget,
    /// How long the last pair's processes took to start and end.
    process_start: Duration,
    spent: Spent,
}

/// How the measuring of one benchmark has gone so far.
#[derive(Default)]
struct Course {
    looks: Looks,
    last_pair: Spent,
    habits: Habits,
    /// The two sides cannot have it set up at once.
    in_rounds: bool,
    /// It went wrong while both sides were running it.
    needs_turns: bool,
    is_closed: bool,
}

impl<'a> Schedule<'_, 'a> {
    /// Measures the new benchmarks with head's files over base's. Returns those that have still to run on head.
    fn measure_borrowed(&mut self, roster: &Roster, share: f64) -> Result<Vec<String>, EngineError> {
        self.job
            .note(&format!("Trying {} against base's library", text::count(roster.borrowed.len(), "new benchmark")));
        self.stop_workers()?;
        let reserved = self.budget.left().mul_f64(1.0 - share);
        self.budget.shorten(reserved);
        let overlay = Overlay::lay(self.job.workspace, &roster.sources);
        self.measure(roster.borrowed.clone())?;
        overlay.lift().map_err(io_error("put base's own files back"))?;
        self.budget.extend(reserved);
        let unfinished: Vec<String> = roster
            .borrowed
            .iter()
            .filter(|name| self.head.can_run(name) && !self.has_run_on_head(name))
            .cloned()
            .collect();
        self.base.iter_mut().for_each(|base| base.stop_borrowing(&unfinished));
        Ok(unfinished)
    }

    fn measure(&mut self, names: Vec<String>) -> Result<(), EngineError> {
        self.open = names;
        while self.has_work() && self.next_pair < u16::MAX {
            let left = self.budget.left();
            let prospects: Vec<Prospect> = self.open.iter().map(|name| self.prospect(name)).collect();
            let choices = budget::choose(&prospects, left, self.process_start);
            let chosen = || self.open.iter().zip(&prospects).zip(&choices).filter(|(_, is_chosen)| **is_chosen);
            let names: Vec<String> = chosen().map(|((name, _), _)| name.clone()).collect();
            if names.is_empty() {
                break;
            }
            let races_to_go: f64 = chosen().map(|((_, prospect), _)| prospect.pairs_to_go).sum();
            self.run_pair(&names, left.div_f64(races_to_go))?;
            self.next_pair += 1;
            names.iter().for_each(|name| self.review(name));
            self.open.retain(|name| self.courses.get(name).is_none_or(|course| !course.is_closed));
        }
        if !self.open.is_empty() && self.head.is_usable() {
            let undecided = text::count(self.open.len(), "benchmark");
            self.job.note(&format!("The budget of {} has ended for {undecided}", self.job.plan.budget));
        }
        self.stop_workers()
    }

    fn sides(&mut self) -> Vec<&mut Contender<'a>> {
        self.base.as_deref_mut().into_iter().chain([&mut *self.head]).collect()
    }

    fn some(&mut self, wanted: &[Side]) -> Vec<&mut Contender<'a>> {
        self.sides().into_iter().filter(|contender| wanted.contains(&contender.side)).collect()
    }

    fn course(&mut self, name: &str) -> &mut Course {
        self.courses.entry(name.to_owned()).or_default()
    }

    fn has_work(&self) -> bool {
        !self.open.is_empty() && self.head.is_usable() && !self.budget.left().is_zero()
    }

    fn pairs(&self, name: &str) -> Vec<PairSpeedup> {
        let pairs = || {
            let (base, head) = (self.base.as_ref()?.benchmark(name)?, self.head.benchmark(name)?);
            Some(evidence::of_times(base.metric(TIME)?, head.metric(TIME)?, head.method))
        };
        pairs().unwrap_or_default()
    }

    fn has_run_on_head(&self, name: &str) -> bool {
        self.head.benchmark(name).is_some_and(|run| run.metric(TIME).is_some()) && !self.head.is_in_doubt(name)
    }

    fn prospect(&self, name: &str) -> Prospect {
        // What has not yet run on head might fail there, so it is never left out.
        let course = self.courses.get(name).filter(|_| self.has_run_on_head(name));
        let last_pair = course.map(|course| course.last_pair).unwrap_or_default();
        let prospect = Prospect::new(last_pair, &self.pairs(name), self.threshold(name));
        match self.goal {
            Goal::Verdicts => prospect,
            Goal::Calibration => Prospect { pairs_to_go: 1.0, ..prospect },
        }
    }

    /// The name that the config's rules are matched against.
    fn name_on_base<'n>(&'n self, name: &'n str) -> &'n str {
        self.base.as_ref().and_then(|base| base.benchmark(name)).map_or(name, |run| &run.name)
    }

    fn threshold(&self, name: &str) -> Threshold {
        self.job.plan.threshold_of(self.name_on_base(name))
    }

    /// Closes a benchmark that needs no further pair.
    fn review(&mut self, name: &str) {
        let pairs = self.pairs(name);
        let standing = Standing {
            goal: self.goal,
            runs_on_base: self.base.as_ref().is_some_and(|base| base.can_run(name)),
            runs_on_head: self.head.benchmark(name).is_some_and(|run| run.outcome == Outcome::Ok),
            is_in_doubt: self.head.is_in_doubt(name),
            pairs: &pairs,
            threshold: self.threshold(name),
        };
        let mut looks = self.course(name).looks;
        let is_closed = looks.close(&standing, || self.rows(name));
        let course = self.course(name);
        (course.looks, course.is_closed) = (looks, is_closed);
        if is_closed && self.goal == Goal::Verdicts {
            self.job.observer.decided(self.rows(name));
        }
    }

    fn rows(&self, name: &str) -> Vec<Row> {
        let testbed = machine::testbed(self.job.gpu.card()).to_string();
        let base_is_broken = self.base.as_ref().is_some_and(|base| !base.is_usable());
        let judge = RowJudge::new(self.job.plan, testbed, base_is_broken, self.compared);
        judge.rows(self.base.as_ref().and_then(|base| base.benchmark(name)), self.head.benchmark(name))
    }

    fn note_time(&self, all: Duration) {
        let Spent { setting_up, warming, sampling, .. } = self.spent;
        let [all, sampling, warming, setting_up, rest] =
            [all, sampling, warming, setting_up, all.saturating_sub(self.spent.total())]
                .map(|time| display::quantity(time.as_nanos() as f64, "ns"));
        self.job.note(&format!(
            "Measured for {all}: {sampling} sampling, {warming} warming up, {setting_up} in the benchmarks' set-up and \
             tear-down, {rest} starting and ending processes"
        ));
    }
}

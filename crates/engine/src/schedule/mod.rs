//! Runs fresh pairs of workers until every benchmark is decided, or the budget ends.

mod pair;
mod workers;

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use photofinish_core::judge::judge;
use photofinish_core::measurement::{Outcome, Side};
use photofinish_core::verdict::{LOOKS, MIN_PAIRS, Status};

use crate::contender::Contender;
use crate::{EngineError, Job};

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
        head_failed_at: None,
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
    /// The last benchmark of this pair for which head gets a second try.
    head_failed_at: Option<String>,
    /// The batch sizes of the side that went first in this pair's rounds.
    batches: HashMap<String, u64>,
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

    fn some(&mut self, wanted: &[Side]) -> Vec<&mut Contender<'a>> {
        self.sides().into_iter().filter(|contender| wanted.contains(&contender.side)).collect()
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

//! Measures in lockstep, with a fresh pair of workers for each pair.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use photofinish_core::judge::Sides;
use photofinish_core::model::{Run, Side};
use photofinish_core::{display, text};

use super::pair::SetUps;
use super::pair::rules::CpuUsageHistory;
use super::side::LockstepSide;
use crate::error::io_error;
use crate::reach::watch::{Reach, Watch};
use crate::scheduler::budget::{Budget, Spent};
use crate::scheduler::shared_set_up::SharedSetUp;
use crate::scheduler::stopping_rule::Goal;
use crate::scheduler::{BenchmarkGroup, PairRunner, Schedule};
use crate::workspace::overlay::Overlay;
use crate::{EngineError, Job};

/// The least share of the budget for new benchmarks, which are often the point of a pull request.
const LEAST_SHARE_FOR_NEW: f64 = 0.25;
const MOST_SHARE_FOR_NEW: f64 = 0.75;

pub(crate) struct Measured<'a> {
    pub base: Option<Run>,
    pub head: Run,
    /// The benchmarks of a hooked harness that turned out to need rounds, by head's names.
    pub left_to_rounds: HashSet<String>,
    /// For those, with what is left of the budget.
    pub schedule: Schedule<'a>,
}

/// Both sides have been set up.
pub(crate) fn measure<'a>(
    job: Job<'a>,
    goal: Goal,
    base: Option<LockstepSide<'a>>,
    head: LockstepSide<'a>,
) -> Result<Measured<'a>, EngineError> {
    let mut runner = LockstepRunner::new(job, goal, base, head);
    runner.run()?;
    let LockstepRunner { mut schedule, base, mut head, left_to_rounds, kept_for_rounds, .. } = runner;
    head.run.budget_needed = schedule.budget_needed();
    schedule.budget.extend(kept_for_rounds);
    Ok(Measured { base: base.map(|base| base.run), head: head.run, left_to_rounds, schedule })
}

pub(super) struct LockstepRunner<'a> {
    pub schedule: Schedule<'a>,
    pub base: Option<LockstepSide<'a>>,
    pub head: LockstepSide<'a>,
    pub states: HashMap<String, BenchmarkState>,
    /// Set if the two sides' processes cannot be alive at once, so that all benchmarks run in rounds.
    pub has_contention: bool,
    /// Set if the set-ups are so slow that benchmarks may be decided from few pairs.
    pub has_costly_pairs: bool,
    /// Whether benchmarks may be proved unreached, and whether the workers that start next are to be watched for that.
    pub may_prove: bool,
    pub wants_watch: bool,
    pub watch: Option<Watch<'a>>,
    /// The last benchmark of this pair for which head gets a second try.
    pub head_failed_at: Option<String>,
    /// The batch sizes of the side that went first in this pair's rounds.
    pub batches: HashMap<String, u64>,
    /// How long the last pair's processes took to start and end.
    pub process_start: Duration,
    pub shared_set_up: SharedSetUp,
    pub spent: Spent,
    pub left_to_rounds: HashSet<String>,
    /// Their share of the budget.
    pub kept_for_rounds: Duration,
}

/// How the measuring of one benchmark has gone so far.
#[derive(Default)]
pub(super) struct BenchmarkState {
    pub last_pair: Spent,
    /// The calls that each side has timed, over all pairs.
    pub calls: u64,
    /// What it reached when it was last watched.
    pub reach: Option<Reach>,
    pub cpu_usage: CpuUsageHistory,
    pub set_ups: Option<SetUps>,
    /// How many pairs were lost to a way of measuring that the benchmark does not allow.
    pub lost_tries: u16,
    /// Set if the two sides cannot have the benchmark set up at once.
    pub in_rounds: bool,
    /// Set if the benchmark failed or was skipped while both sides ran it at once, so they must not overlap again.
    pub must_not_overlap: bool,
}

impl<'a> LockstepRunner<'a> {
    pub fn new(job: Job<'a>, goal: Goal, base: Option<LockstepSide<'a>>, head: LockstepSide<'a>) -> Self {
        Self {
            schedule: Schedule::new(job, goal),
            base,
            head,
            states: HashMap::new(),
            has_contention: false,
            has_costly_pairs: false,
            may_prove: false,
            wants_watch: false,
            watch: None,
            head_failed_at: None,
            batches: HashMap::new(),
            process_start: Duration::ZERO,
            shared_set_up: SharedSetUp::default(),
            spent: Spent::default(),
            left_to_rounds: HashSet::new(),
            kept_for_rounds: Duration::ZERO,
        }
    }

    fn run(&mut self) -> Result<(), EngineError> {
        let job = self.schedule.job;
        if !self.head.is_listed() {
            job.stage("Listing the benchmarks".to_owned());
        }
        self.may_prove = self.can_prove_unreached();
        self.wants_watch = self.may_prove;
        self.start_workers(&Side::BOTH)?;
        job.workspace.check_listing(self.base.as_ref().map(|base| &base.run), &self.head.run)?;
        if self.is_broken(Side::Head) {
            return Ok(());
        }
        let mut listing = self.list();
        if self.is_broken(Side::Base) {
            // Stop here, since the caller may try one of base's ancestors instead.
            return self.stop_workers();
        }
        // The budget starts only now, since a first start may compile.
        let started = Instant::now();
        (self.schedule.budget, self.schedule.started) = (Budget::from_now(job.plan.budget.duration()), started);
        if !listing.borrowed.is_empty() {
            let share = listing.borrowed.len() as f64 / (listing.borrowed.len() + listing.own.len()) as f64;
            let unfinished = self.measure_borrowed(&listing, share.clamp(LEAST_SHARE_FOR_NEW, MOST_SHARE_FOR_NEW))?;
            listing.own.extend(unfinished);
        }
        listing.own.iter().for_each(|name| self.leave_to_rounds_if_needed(name));
        listing.own.retain(|name| !self.left_to_rounds.contains(name));
        self.measure_each(&listing.own)?;
        self.head.settle_deferred();
        if self.schedule.pairs_run > 0 {
            self.note_time(started.elapsed());
        }
        job.workspace.measuring_time.get_or_init(|| started.elapsed());
        Ok(())
    }

    fn measure_each(&mut self, names: &[String]) -> Result<(), EngineError> {
        self.measure(names.iter().map(|name| vec![name.clone()]).collect())?;
        self.stop_workers()
    }

    /// Measures the new benchmarks with head's files over base's. Returns those that have still to run on head.
    fn measure_borrowed(&mut self, listing: &Listing, share: f64) -> Result<Vec<String>, EngineError> {
        let count = text::count(listing.borrowed.len(), "new benchmark");
        self.schedule.job.note(&format!("Trying {count} against base's library"));
        self.stop_workers()?;
        let reserved = self.schedule.budget.left().mul_f64(1.0 - share);
        self.schedule.budget.shorten(reserved);
        let overlay = Overlay::lay(self.schedule.job.workspace, &listing.sources);
        // Base lacks these benchmarks, so they differ by that alone.
        let may_prove = std::mem::take(&mut self.may_prove);
        self.measure_each(&listing.borrowed)?;
        self.may_prove = may_prove;
        overlay.lift().map_err(io_error("put base's own files back"))?;
        self.schedule.budget.extend(reserved);
        let mut unfinished = listing.borrowed.clone();
        unfinished.retain(|name| self.head.can_run(name) && !self.has_run_on_head(name));
        self.base.iter_mut().for_each(|base| base.stop_borrowing(&unfinished));
        Ok(unfinished)
    }

    pub fn sides(&mut self) -> Vec<&mut LockstepSide<'a>> {
        self.base.as_mut().into_iter().chain([&mut self.head]).collect()
    }

    pub fn sides_among(&mut self, wanted: &[Side]) -> Vec<&mut LockstepSide<'a>> {
        self.sides().into_iter().filter(|current| wanted.contains(&current.side)).collect()
    }

    pub fn state(&mut self, name: &str) -> &mut BenchmarkState {
        self.states.entry(name.to_owned()).or_default()
    }

    fn has_run_on_head(&self, name: &str) -> bool {
        self.head.benchmark(name).is_some_and(|run| run.main_metric().is_some()) && !self.head.awaits_retry(name)
    }

    fn note_time(&self, all: Duration) {
        let Spent { setting_up, warming, sampling, .. } = self.spent;
        let [all, sampling, warming, setting_up, rest] =
            [all, sampling, warming, setting_up, all.saturating_sub(self.spent.total())]
                .map(|time| display::quantity(time.as_nanos() as f64, "ns"));
        self.schedule.job.note(&format!(
            "Measured for {all}: {sampling} sampling, {warming} warming up, {setting_up} in the benchmarks' set-up and \
             tear-down, {rest} starting and ending processes"
        ));
    }
}

impl<'a> PairRunner<'a> for LockstepRunner<'a> {
    fn closes_without_pairs(&self, name: &str) -> bool {
        // Times lack a pair only by mishap, so they are tried again.
        let (base, head) = self.runs(name);
        base.zip(head).is_some_and(|(base, head)| base.details.is_untimed && head.details.is_untimed)
    }

    fn schedule(&self) -> &Schedule<'a> {
        &self.schedule
    }

    fn schedule_mut(&mut self) -> &mut Schedule<'a> {
        &mut self.schedule
    }

    fn is_broken(&self, side: Side) -> bool {
        self.base.iter().chain([&self.head]).any(|one| one.side == side && !one.is_usable())
    }

    fn runs(&self, name: &str) -> Sides<'_> {
        (self.base.as_ref().and_then(|base| base.benchmark(name)), self.head.benchmark(name))
    }

    fn last_pair(&self, name: &str) -> Spent {
        // A benchmark that has not run on head might fail there. It reports no cost, so that it is always chosen.
        let state = self.states.get(name).filter(|_| self.has_run_on_head(name));
        state.map(|state| self.shared_set_up.own_part(name, state.last_pair)).unwrap_or_default()
    }

    fn run_pair(&mut self, groups: &[BenchmarkGroup], share: Duration) -> Result<(), EngineError> {
        let names = groups.concat();
        self.run_processes(&names, share)?;
        if self.has_costly_pairs {
            self.share_suite_noise();
        }
        let names = self.schedule.still_open(&names);
        names.iter().for_each(|name| self.withdraw_contradicted_proof(name));
        names.iter().for_each(|name| self.review(name));
        // What this pair has shown of the processes may decide benchmarks that were not in it.
        self.schedule.open.concat().iter().for_each(|name| self.close_if_decided_early(name));
        Ok(())
    }

    fn process_start(&self) -> Duration {
        // The benchmarks that are left may not need that set-up, so it alone must not keep them from a pair.
        self.process_start + self.shared_set_up.time.min(self.schedule.budget.left() / 2)
    }

    fn contradicts_proof(&self, name: &str) -> bool {
        self.states.get(name).is_some_and(|state| state.reach == Some(Reach::Unreached))
    }

    fn awaits_retry_on_head(&self, name: &str) -> bool {
        self.head.awaits_retry(name)
    }
}

#[derive(Default)]
pub(crate) struct Listing {
    /// The benchmarks that each side runs from its own files.
    pub own: Vec<String>,
    /// The benchmarks that are new on head, and are also tried against base's library.
    pub borrowed: Vec<String>,
    /// The files in head's checkout that hold the borrowed benchmarks.
    pub sources: BTreeSet<PathBuf>,
}

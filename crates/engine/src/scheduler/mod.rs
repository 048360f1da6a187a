//! Runs pair after pair until every benchmark is decided or the budget ends, in lockstep and in rounds alike.

pub(crate) mod budget;
pub(crate) mod shared_set_up;
pub(crate) mod stopping_rule;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use budget::{Budget, CostEstimate, Spent};
use photofinish_core::comparison::Row;
use photofinish_core::config::{Threshold, TimeLimit};
use photofinish_core::judge::{RowJudge, Sides, few_pairs, main_metrics};
use photofinish_core::model::{BenchmarkRun, Outcome, Side};
use photofinish_core::stats::evidence::{self, PairSpeedup};
use photofinish_core::stats::verdict::CHECKPOINTS;
use photofinish_core::{display, text};
use stopping_rule::{Evidence, Goal, StoppingRule};

use crate::machine::cpu;
use crate::{EngineError, Job};

/// The names of benchmarks that can only run together. In lockstep, each benchmark is a group of its own.
pub(crate) type BenchmarkGroup = Vec<String>;

pub(crate) struct Schedule<'a> {
    pub job: Job<'a>,
    pub goal: Goal,
    pub budget: Budget,
    pub started: Instant,
    /// The time that the benchmarks which the budget left undecided would still take.
    shortfall: Duration,
    /// How many benchmarks both sides have.
    pub compared: usize,
    pub pairs_run: u16,
    /// The benchmarks that need more pairs, in head's order.
    pub open: Vec<BenchmarkGroup>,
    pub stopping_rules: HashMap<String, StoppingRule>,
}

impl<'a> Schedule<'a> {
    pub fn new(job: Job<'a>, goal: Goal) -> Self {
        let budget = Budget::from_now(job.plan.budget.duration());
        let (shortfall, compared, pairs_run, open, stopping_rules) = Default::default();
        Self { job, goal, budget, started: Instant::now(), shortfall, compared, pairs_run, open, stopping_rules }
    }

    /// For another method, which goes on within the same budget.
    pub fn continued(self) -> Self {
        Self { budget: self.budget, started: self.started, shortfall: self.shortfall, ..Self::new(self.job, self.goal) }
    }

    fn is_closed(&self, name: &str) -> bool {
        self.stopping_rules.get(name).is_some_and(|rule| rule.is_closed)
    }

    /// Those of `names` that need more pairs. Unlike `open`, this is up to date in the middle of a pair.
    pub fn still_open(&self, names: &[String]) -> Vec<String> {
        names.iter().filter(|name| !self.is_closed(name)).cloned().collect()
    }

    pub fn undecided(&self) -> usize {
        self.open.iter().flatten().filter(|name| !self.is_closed(name)).count()
    }

    /// About the budget that would have decided every benchmark, if this one has not.
    pub fn budget_needed(&self) -> Option<TimeLimit> {
        let needed = budget::for_work_of(self.started.elapsed() + self.shortfall);
        (!self.shortfall.is_zero()).then(|| TimeLimit::about(needed.max(self.job.plan.budget.duration())))
    }
}

/// A method of measuring. It runs the pairs, and the provided methods decide which ones.
pub(crate) trait PairRunner<'a> {
    /// Whether to give up on a benchmark whose first tries yield no usable pair, as happens when its values are zero.
    fn closes_without_pairs(&self, name: &str) -> bool;

    fn schedule(&self) -> &Schedule<'a>;
    fn schedule_mut(&mut self) -> &mut Schedule<'a>;
    /// Whether the side could not be started.
    fn is_broken(&self, side: Side) -> bool;
    /// What base and head have found so far.
    fn runs(&self, name: &str) -> Sides<'_>;
    /// What the benchmark's last pair cost. A cost of zero puts it in the next pair, whatever the budget.
    fn last_pair(&self, name: &str) -> Spent;
    /// Measures one pair, and [reviews](Self::review) what it has measured. `share` is the budget for each group.
    fn run_pair(&mut self, groups: &[BenchmarkGroup], share: Duration) -> Result<(), EngineError>;

    /// What starting and ending the processes adds to a pair.
    fn process_start(&self) -> Duration {
        Duration::ZERO
    }

    fn awaits_retry_on_head(&self, _name: &str) -> bool {
        false
    }

    fn contradicts_proof(&self, _name: &str) -> bool {
        false
    }

    fn measure(&mut self, groups: Vec<BenchmarkGroup>) -> Result<(), EngineError> {
        let job = self.schedule().job;
        let count = |groups: &[BenchmarkGroup]| text::count(groups.iter().map(Vec::len).sum(), "benchmark");
        self.schedule_mut().open = groups;
        while self.has_work() && self.schedule().pairs_run < u16::MAX - 1 {
            let Schedule { open, budget, pairs_run, .. } = self.schedule();
            let left = budget.left();
            let estimates: Vec<CostEstimate> = open.iter().map(|group| self.estimate(group)).collect();
            let mut choices = budget::choose(&estimates, left, self.process_start());
            if self.schedule().goal == Goal::Verdicts {
                budget::postpone_the_costliest(&estimates, left, self.process_start(), &mut choices);
            }
            let chosen = open.iter().zip(estimates).zip(choices).filter(|(_, is_chosen)| *is_chosen);
            let (groups, to_go): (Vec<_>, Vec<_>) =
                chosen.map(|((group, estimate), _)| (group.clone(), estimate.pairs_to_go)).unzip();
            if groups.is_empty() {
                break;
            }
            job.note(&format!("Pair {}: {}", pairs_run + 1, count(&groups)));
            self.run_pair(&groups, left.div_f64(to_go.iter().sum()))?;

            let schedule = self.schedule_mut();
            schedule.pairs_run += 1;
            let groups = schedule.open.iter().map(|group| schedule.still_open(group));
            schedule.open = groups.filter(|group| !group.is_empty()).collect();
        }
        if !self.schedule().open.is_empty() && !self.is_broken(Side::Head) {
            self.note_shortfall(&count(&self.schedule().open));
        }
        Ok(())
    }

    /// Says why `benchmarks` get no further pair, and keeps the time that they would need.
    fn note_shortfall(&mut self, benchmarks: &str) {
        let Schedule { job, budget, open, started, .. } = self.schedule();
        let left = budget.cutoff.saturating_duration_since(Instant::now());
        let [used, left] = [started.elapsed(), left].map(|time| display::quantity(time.as_nanos() as f64, "ns"));
        job.note(&format!(
            "No further pair of {benchmarks} fits the budget of {}: {used} are used, and {left} are left for them",
            job.plan.budget
        ));
        let estimates: Vec<CostEstimate> = open.iter().map(|group| self.estimate(group)).collect();
        let usual_pair = started.elapsed() / self.schedule().stopping_rules.len().max(1) as u32;
        let shortfall = budget::time_to_decide(&estimates, self.process_start(), usual_pair);
        self.schedule_mut().shortfall += shortfall;
    }

    fn has_work(&self) -> bool {
        !self.schedule().open.is_empty() && !self.is_broken(Side::Head) && !self.schedule().budget.left().is_zero()
    }

    /// Counts a pair, and closes the benchmark if it needs no further one.
    fn review(&mut self, name: &str) {
        let (Schedule { job, goal, stopping_rules, .. }, (base, head)) = (self.schedule(), self.runs(name));
        let is_ok = |run: Option<&BenchmarkRun>| run.is_some_and(|run| run.outcome == Outcome::Ok);
        let pairs = self.pairs(name);
        let so_far = Evidence {
            goal: *goal,
            runs_on_base: is_ok(base) && !self.is_broken(Side::Base),
            runs_on_head: is_ok(head),
            awaits_retry: self.awaits_retry_on_head(name),
            contradicts_proof: self.contradicts_proof(name),
            pairs: &pairs,
            threshold: self.threshold(name),
        };
        let mut rule = stopping_rules.get(name).copied().unwrap_or_default();
        rule.is_closed = rule.record_pair(&so_far, || self.rows(name))
            || self.closes_without_pairs(name) && pairs.is_empty() && rule.tries >= CHECKPOINTS[0];
        if rule.is_closed && *goal == Goal::Verdicts {
            job.observer.decided(self.rows(name));
        }
        self.schedule_mut().stopping_rules.insert(name.to_owned(), rule);
    }

    /// Closes a benchmark that has a verdict from few pairs, or is proved to be unreached.
    fn close_if_decided_early(&mut self, name: &str) {
        let (base, head) = self.runs(name);
        let rule = self.schedule().stopping_rules.get(name).copied().unwrap_or_default();
        let may_be_early = (base.zip(head))
            .is_some_and(|(base, head)| head.details.unreached || few_pairs::for_verdict(base, head).is_some());
        if rule.is_closed || !may_be_early || self.awaits_retry_on_head(name) {
            return;
        }
        let (closed, rows) = (rule.closed(), self.rows(name));
        if rows.iter().all(|row| row.pairs > 0) && stopping_rule::are_decided(&rows, self.contradicts_proof(name)) {
            self.schedule().job.observer.decided(rows);
            self.schedule_mut().stopping_rules.insert(name.to_owned(), closed);
        }
    }

    /// The cost estimate of the group's benchmark that is nearest to a verdict.
    fn estimate(&self, group: &BenchmarkGroup) -> CostEstimate {
        let each = group.iter().map(|name| {
            let ((base, head), threshold) = (self.runs(name), self.threshold(name));
            let few = base.zip(head).and_then(|(base, head)| few_pairs::for_verdict(base, head));
            let needed = few.and_then(|(pairs, noise)| pairs.needed(noise, threshold, self.schedule().compared));
            CostEstimate::new(self.last_pair(name), &self.pairs(name), threshold, needed)
        });
        let nearest = each.min_by(|a, b| a.pairs_to_go.total_cmp(&b.pairs_to_go)).unwrap_or_default();
        if self.schedule().goal == Goal::Calibration { CostEstimate { pairs_to_go: 1.0, ..nearest } } else { nearest }
    }

    fn pairs(&self, name: &str) -> Vec<PairSpeedup> {
        let (base, head) = self.runs(name);
        let ((Some(before), Some(after)), Some(head)) = (main_metrics(base, head), head) else { return Vec::new() };
        evidence::of_times(before, after, head.method)
    }

    /// The name that the config's rules are matched against.
    fn name_on_base<'n>(&'n self, name: &'n str) -> &'n str {
        self.runs(name).0.map_or(name, |run| &run.name)
    }

    fn threshold(&self, name: &str) -> Threshold {
        self.schedule().job.plan.threshold_of(self.name_on_base(name))
    }

    fn rows(&self, name: &str) -> Vec<Row> {
        let (Schedule { job, compared, .. }, (base, head)) = (self.schedule(), self.runs(name));
        let testbed = cpu::testbed(job.gpu.card()).to_string();
        RowJudge::new(job.plan, testbed, self.is_broken(Side::Base), *compared).rows(base, head)
    }
}

//! Runs a pair in rounds: base and head take turns with short runs of each group of benchmarks.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use photofinish_core::judge::{Sides, match_sides};
use photofinish_core::model::{Details, Progress, Run, Side};
use photofinish_core::{display, text};

use super::side::RoundsSide;
use crate::scheduler::budget::Spent;
use crate::scheduler::{BenchmarkGroup, PairRunner, Schedule};
use crate::{EngineError, Job};

/// Within a pair, the sides go on taking turns for this long.
const PAIR_TIME: Duration = Duration::from_millis(600);
const MOST_TURNS: usize = 12;

/// Both sides have been set up.
pub(crate) fn list<'a>(
    job: Job<'a>,
    mut base: Option<&mut RoundsSide<'a>>,
    head: &mut RoundsSide<'a>,
) -> Result<(), EngineError> {
    job.stage("Listing the benchmarks".to_owned());
    head.list()?;
    if let Some(base) = base.as_mut().filter(|_| head.is_usable()) {
        base.list()?;
        head.account_for_unlisted(base.benchmarks());
        base.account_for_unlisted(head.benchmarks());
    }
    job.workspace.check_listing(base.map(|base| &base.run), &head.run)
}

/// Returns base's run and head's. Both sides have been listed. After lockstep, `only` has the benchmarks that it left.
pub(crate) fn measure<'a>(
    schedule: Schedule<'a>,
    base: Option<RoundsSide<'a>>,
    head: RoundsSide<'a>,
    only: Option<&HashSet<String>>,
) -> Result<(Option<Run>, Run), EngineError> {
    let job = schedule.job;
    let mut runner = RoundsRunner { schedule, base, head, entries: HashMap::new() };
    if !Side::BOTH.into_iter().any(|side| runner.is_broken(side)) {
        let (started, mut groups) = (Instant::now(), runner.group_benchmarks());
        match only {
            Some(names) => runner.start_again(&mut groups, names),
            None => runner.keep_own_shard(&mut groups),
        }
        runner.measure(groups)?;
        job.note(&format!("Measured for {}", display::quantity(started.elapsed().as_nanos() as f64, "ns")));
    }
    runner.head.run.budget_needed = runner.schedule.budget_needed();
    Ok((runner.base.map(|base| base.run), runner.head.run))
}

/// A benchmark's index on each side, and how long its group's last pair took.
#[derive(Clone, Copy, Default)]
struct Entry {
    base: Option<usize>,
    head: Option<usize>,
    last_pair: Duration,
}

struct RoundsRunner<'a> {
    schedule: Schedule<'a>,
    base: Option<RoundsSide<'a>>,
    head: RoundsSide<'a>,
    entries: HashMap<String, Entry>,
}

impl RoundsRunner<'_> {
    /// A group is what one run of the harness measures.
    fn group_benchmarks(&mut self) -> Vec<BenchmarkGroup> {
        let (base, policy) = (self.base.as_ref(), &self.schedule.job.plan.policy);
        let (mut groups, mut places) = (Vec::<BenchmarkGroup>::new(), HashMap::new());
        for (on_base, on_head) in match_sides(policy, base.map_or(&[], RoundsSide::benchmarks), self.head.benchmarks())
        {
            let Some(run) = on_head.or(on_base).filter(|run| !policy.ignores(&on_base.unwrap_or(run).name)) else {
                continue;
            };
            let entry = Entry {
                base: base.zip(on_base).and_then(|(base, run)| base.place(&run.name)),
                head: on_head.and_then(|run| self.head.place(&run.name)),
                last_pair: Duration::ZERO,
            };
            self.schedule.compared += usize::from(entry.base.and(entry.head).is_some());
            let on_base = base.zip(entry.base).map(|(base, place)| base.selection(place));
            // New and removed benchmarks go with the others of their run.
            let key = entry.head.map(|place| self.head.selection(place)).or(on_base);
            let place = *places.entry(key).or_insert_with(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
            groups[place].push(run.name.clone());
            self.entries.insert(run.name.clone(), entry);
        }
        groups
    }

    fn start_again(&mut self, groups: &mut Vec<BenchmarkGroup>, names: &HashSet<String>) {
        groups.iter_mut().for_each(|group| group.retain(|name| names.contains(name)));
        groups.retain(|group| !group.is_empty());
        for name in names {
            let entry = self.entry(name);
            self.base.as_mut().zip(entry.base).into_iter().for_each(|(base, place)| base.start_again(place));
            entry.head.into_iter().for_each(|place| self.head.start_again(place));
        }
    }

    fn keep_own_shard(&mut self, groups: &mut Vec<BenchmarkGroup>) {
        let Some(shard) = &self.schedule.job.plan.shard else { return };
        let others = shard.left_to_others(groups.clone());
        groups.retain(|group| !group.iter().any(|name| others.contains(name)));
        for name in &others {
            self.details(name).into_iter().for_each(|details| details.in_other_shard = true);
        }
    }

    /// Head's details of the benchmark, or base's if only that has it.
    fn details(&mut self, name: &str) -> Option<&mut Details> {
        let entry = self.entry(name);
        let (side, place) = entry.head.map(|place| (&mut self.head, place)).or(self.base.as_mut().zip(entry.base))?;
        Some(&mut side.run.benchmarks.get_mut(place)?.details)
    }

    fn entry(&self, name: &str) -> Entry {
        self.entries.get(name).copied().unwrap_or_default()
    }

    /// Measures one pair of a group. Returns false if the budget ended before both sides had a turn.
    fn measure_pair(&mut self, group: &BenchmarkGroup) -> Result<bool, EngineError> {
        // Pair 0 is the listing, where that has measured something.
        let (started, budget, pair) = (Instant::now(), self.schedule.budget, self.schedule.pairs_run + 1);
        let on_base: Vec<usize> = group.iter().filter_map(|name| self.entry(name).base).collect();
        let on_head: Vec<usize> = group.iter().filter_map(|name| self.entry(name).head).collect();
        let mut order: Vec<_> =
            self.base.iter_mut().map(|base| (base, &on_base)).chain([(&mut self.head, &on_head)]).collect();
        fastrand::shuffle(&mut order);
        let mut is_whole = true;
        for turn in 0..MOST_TURNS {
            for (side, places) in &mut order {
                is_whole &= side.take_turn(places, pair, budget.cutoff)?;
            }
            if !is_whole || started.elapsed() > PAIR_TIME || budget.left().is_zero() {
                is_whole |= turn > 0;
                break;
            }
        }
        let last_pair = started.elapsed();
        for name in group {
            self.entries.entry(name.clone()).or_default().last_pair = last_pair;
            self.details(name).into_iter().for_each(|details| details.note_pair_time(last_pair / group.len() as u32));
        }
        Ok(is_whole)
    }
}

impl<'a> PairRunner<'a> for RoundsRunner<'a> {
    fn closes_without_pairs(&self, _name: &str) -> bool {
        true
    }

    fn schedule(&self) -> &Schedule<'a> {
        &self.schedule
    }

    fn schedule_mut(&mut self) -> &mut Schedule<'a> {
        &mut self.schedule
    }

    fn is_broken(&self, side: Side) -> bool {
        if side == Side::Base { self.base.as_ref() } else { Some(&self.head) }.is_some_and(|side| !side.is_usable())
    }

    fn runs(&self, name: &str) -> Sides<'_> {
        let entry = self.entry(name);
        let base = self.base.as_ref().zip(entry.base).and_then(|(base, place)| base.benchmarks().get(place));
        (base, entry.head.and_then(|place| self.head.benchmarks().get(place)))
    }

    fn last_pair(&self, name: &str) -> Spent {
        Spent { setting_up: self.entry(name).last_pair, ..Spent::default() }
    }

    fn run_pair(&mut self, groups: &[BenchmarkGroup], _: Duration) -> Result<(), EngineError> {
        let benchmarks = text::count(groups.iter().map(Vec::len).sum(), "benchmark");
        let (message, total) = (format!("Pair {}: {benchmarks}", self.schedule.pairs_run + 1), groups.len() as u32);
        for (done, group) in (0..).zip(groups) {
            self.schedule.job.observer.progress(Progress { message: message.clone(), done, total });
            if self.measure_pair(group)? {
                group.iter().for_each(|name| self.review(name));
            }
        }
        Ok(())
    }
}

//! Finds a suite's gaps: the ways in which its rows fail to cover what base measures.

use super::matching::Sides;
use crate::comparison::{Gap, Row, SuiteState, SuiteSummary};
use crate::config::{Filter, Policy};
use crate::model::{BenchmarkRun, Outcome, PEAK_MEMORY, Run};
use crate::stats::verdict::Status;

/// What head was compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Basis {
    Working,
    /// Base has no such suite yet.
    Absent,
    /// Base could not be set up or started, or it stopped early.
    Broken,
    /// Base is broken, and one of its ancestors was measured instead.
    Ancestor,
    OtherHarness,
}

pub(crate) struct SuiteFacts<'a> {
    pub basis: Basis,
    pub is_paired: bool,
    pub sides: &'a [Sides<'a>],
    pub policy: &'a Policy,
    pub filter: Option<&'a Filter>,
}

/// Each benchmark's main row. A decided secondary metric, such as a ratio, does not show that the time was measured.
fn main_rows(rows: &[Row]) -> impl Iterator<Item = &Row> {
    rows.chunk_by(|one, next| one.name == next.name).filter_map(<[Row]>::first)
}

/// Returns no gaps if the suite is fully measured. Assumes that head was set up and started.
pub(crate) fn gaps(rows: &[Row], facts: &SuiteFacts<'_>) -> Vec<Gap> {
    // A benchmark that never ran might fail on head or be far slower, so it is a gap whatever else was decided.
    let undecided = || main_rows(rows).filter(|row| row.status == Status::Inconclusive);
    let not_on_head = undecided().filter(|row| row.head.is_none()).count();
    let not_on_base = undecided().filter(|row| row.head.is_some() && row.base.is_none() && !row.borrowed).count();
    let lacks_memory = rows.iter().any(|row| row.metric == PEAK_MEMORY && row.base.and(row.head).is_none());
    let mut gaps: Vec<Gap> = [
        (not_on_head > 0).then_some(Gap::NeverRanOnHead { benchmarks: not_on_head }),
        (not_on_base > 0 && facts.basis != Basis::Broken).then_some(Gap::NeverRanOnBase { benchmarks: not_on_base }),
        (facts.is_paired && lacks_memory).then_some(Gap::MemoryUnread),
        facts.skips_what_base_never_ran().then_some(Gap::SkippedBeforeBaseRan),
        facts.base_gap(rows),
    ]
    .into_iter()
    .flatten()
    .collect();
    if gaps.is_empty() {
        gaps.extend(facts.undecided_gap(rows));
    }
    gaps.extend(facts.many_removed());
    gaps
}

fn is_decided(rows: &[Row]) -> bool {
    // A new benchmark that was tried on base shows nothing about the ones that base has.
    main_rows(rows).any(|row| row.is_decided() && !row.borrowed)
        || rows.iter().any(|row| row.status == Status::Regression)
}

fn has(rows: &[Row], status: Status) -> bool {
    main_rows(rows).any(|row| row.status == status)
}

impl SuiteFacts<'_> {
    fn is_measured_by_base(&self, run: &BenchmarkRun) -> bool {
        run.outcome == Outcome::Ok && !run.details.borrowed && !self.policy.ignores(&run.name)
    }

    fn skips_what_base_never_ran(&self) -> bool {
        self.is_paired
            && self.basis != Basis::Broken
            && self.sides.iter().any(|(base, head)| {
                base.is_some_and(|run| self.is_measured_by_base(run) && run.metrics.is_empty())
                    && head.is_some_and(|run| matches!(run.outcome, Outcome::Skipped { .. }))
            })
    }

    fn base_gap(&self, rows: &[Row]) -> Option<Gap> {
        match self.basis {
            Basis::OtherHarness => Some(Gap::OtherHarness),
            // A base that broke late is no gap if every row was decided before that.
            Basis::Broken if has(rows, Status::New) || has(rows, Status::Inconclusive) => Some(Gap::BrokenBase),
            // An ancestor that has none of head's benchmarks cannot replace base.
            Basis::Ancestor if !is_decided(rows) && !has(rows, Status::Inconclusive) && has(rows, Status::New) => {
                Some(Gap::BrokenBase)
            }
            _ => None,
        }
    }

    fn undecided_gap(&self, rows: &[Row]) -> Option<Gap> {
        let is_on_base = |(base, _): &Sides<'_>| base.is_some_and(|run| self.is_measured_by_base(run));
        let base_measures_nothing = !self.sides.iter().any(is_on_base);
        // New rows are enough if base measures nothing: the suite is new, or head repairs its only benchmark.
        let is_new = |row: &Row| match row.status {
            Status::New => self.is_paired || self.basis == Basis::Absent || row.base_is_broken,
            _ => row.borrowed && row.is_decided(),
        };
        if is_decided(rows) || has(rows, Status::Failed) || (base_measures_nothing && main_rows(rows).any(is_new)) {
            return None;
        }
        Some(match self.filter {
            _ if has(rows, Status::Inconclusive) && self.is_paired => Gap::Undecided,
            _ if has(rows, Status::Inconclusive) => Gap::TooNoisy,
            _ if !self.is_paired || main_rows(rows).any(is_new) => Gap::NothingInCommon,
            _ if has(rows, Status::Skipped) => Gap::AllSkipped,
            Some(filter) => Gap::NoMatch { filter: crate::text::single_line(&filter.to_string()) },
            None => Gap::NoBenchmarks,
        })
    }

    fn many_removed(&self) -> Option<Gap> {
        let of_base = || self.sides.iter().filter(|(base, _)| base.is_some_and(|run| self.is_measured_by_base(run)));
        let (removed, of) = (of_base().filter(|(_, head)| head.is_none()).count(), of_base().count());
        (removed * 5 > of).then_some(Gap::ManyRemoved { removed, of })
    }
}

pub(crate) fn conclude(summary: &mut SuiteSummary, head: &Run, rows: &[Row], facts: &SuiteFacts<'_>) {
    match &head.problem {
        Some(problem) => (summary.state, summary.problem) = (SuiteState::Failed, Some(problem.clone())),
        None => summary.set_gaps(gaps(rows, facts)),
    }
}

//! Finds a suite's gaps: the ways in which its rows fail to cover what base measures.

use std::collections::BTreeSet;

use super::matching::Sides;
use crate::comparison::{Gap, Row, SuiteState, SuiteSummary};
use crate::config::{Filter, Policy};
use crate::model::{BenchmarkRun, Outcome, PEAK_MEMORY, Problem};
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
    pub filter: Option<&'a Filter>,
    /// Head's set-up failed, or its harness did not start.
    pub problem: Option<&'a Problem>,
}

/// What a suite's rows cover. It is gathered batch by batch, so that a large suite need not be held whole.
#[derive(Default)]
pub(crate) struct Coverage {
    /// The statuses of the benchmarks' main rows.
    statuses: BTreeSet<Status>,
    never_ran_on_head: usize,
    never_ran_on_base: usize,
    lacks_memory: bool,
    is_decided: bool,
    has_new_on_broken_base: bool,
    has_decided_borrowed: bool,
    skips_what_base_never_ran: bool,
    measured_by_base: usize,
    removed: usize,
}

impl Coverage {
    /// `rows` are those of `sides`, each benchmark's together.
    pub fn add(&mut self, policy: &Policy, sides: &[Sides<'_>], rows: &[Row]) {
        // A decided secondary metric, such as a ratio, does not show that the time was measured.
        for row in rows.chunk_by(|one, next| one.name == next.name).filter_map(<[Row]>::first) {
            self.statuses.insert(row.status);
            if row.status == Status::Inconclusive {
                self.never_ran_on_head += usize::from(row.head.is_none());
                self.never_ran_on_base += usize::from(row.head.is_some() && row.base.is_none() && !row.borrowed);
            }
            // A new benchmark that was tried on base shows nothing about the ones that base has.
            self.is_decided |= row.is_decided() && !row.borrowed;
            self.has_decided_borrowed |= row.is_decided() && row.borrowed;
            self.has_new_on_broken_base |= row.status == Status::New && row.base_is_broken;
        }
        self.is_decided |= rows.iter().any(|row| row.status == Status::Regression);
        self.lacks_memory |= rows.iter().any(|row| row.metric == PEAK_MEMORY && row.base.and(row.head).is_none());
        let is_measured =
            |run: &&BenchmarkRun| run.outcome == Outcome::Ok && !run.details.borrowed && !policy.ignores(&run.name);
        for (base, head) in sides.iter().filter_map(|(base, head)| Some((base.filter(is_measured)?, head))) {
            self.measured_by_base += 1;
            self.removed += usize::from(head.is_none());
            self.skips_what_base_never_ran |=
                base.metrics.is_empty() && head.is_some_and(|run| matches!(run.outcome, Outcome::Skipped { .. }));
        }
    }

    pub fn conclude(&self, summary: &mut SuiteSummary, facts: &SuiteFacts<'_>) {
        match facts.problem {
            Some(problem) => (summary.state, summary.problem) = (SuiteState::Failed, Some(problem.clone())),
            None => summary.set_gaps(self.gaps(facts)),
        }
    }

    /// Returns no gaps if the suite is fully measured. Assumes that head was set up and started.
    fn gaps(&self, facts: &SuiteFacts<'_>) -> Vec<Gap> {
        // A benchmark that never ran might fail on head or be far slower, so it is a gap whatever else was decided.
        let (on_head, on_base, has_base) =
            (self.never_ran_on_head, self.never_ran_on_base, facts.basis != Basis::Broken);
        let mut gaps: Vec<Gap> = [
            (on_head > 0).then_some(Gap::NeverRanOnHead { benchmarks: on_head }),
            (on_base > 0 && has_base).then_some(Gap::NeverRanOnBase { benchmarks: on_base }),
            (facts.is_paired && self.lacks_memory).then_some(Gap::MemoryUnread),
            (facts.is_paired && has_base && self.skips_what_base_never_ran).then_some(Gap::SkippedBeforeBaseRan),
            self.base_gap(facts.basis),
        ]
        .into_iter()
        .flatten()
        .collect();
        if gaps.is_empty() {
            gaps.extend(self.undecided_gap(facts));
        }
        let (removed, of) = (self.removed, self.measured_by_base);
        gaps.extend((removed * 5 > of).then_some(Gap::ManyRemoved { removed, of }));
        gaps
    }

    fn has(&self, status: Status) -> bool {
        self.statuses.contains(&status)
    }

    fn base_gap(&self, basis: Basis) -> Option<Gap> {
        match basis {
            Basis::OtherHarness => Some(Gap::OtherHarness),
            // A base that broke late is no gap if every row was decided before that.
            Basis::Broken if self.has(Status::New) || self.has(Status::Inconclusive) => Some(Gap::BrokenBase),
            // An ancestor that has none of head's benchmarks cannot replace base.
            Basis::Ancestor if !self.is_decided && !self.has(Status::Inconclusive) && self.has(Status::New) => {
                Some(Gap::BrokenBase)
            }
            _ => None,
        }
    }

    fn undecided_gap(&self, facts: &SuiteFacts<'_>) -> Option<Gap> {
        // New rows are enough if base measures nothing: the suite is new, or head repairs its only benchmark.
        let has_new = self.has(Status::New) && (facts.is_paired || facts.basis == Basis::Absent)
            || self.has_new_on_broken_base
            || self.has_decided_borrowed;
        if self.is_decided || self.has(Status::Failed) || (self.measured_by_base == 0 && has_new) {
            return None;
        }
        Some(match facts.filter {
            _ if self.has(Status::Inconclusive) && facts.is_paired => Gap::Undecided,
            _ if self.has(Status::Inconclusive) => Gap::TooNoisy,
            _ if !facts.is_paired || has_new => Gap::NothingInCommon,
            _ if self.has(Status::Skipped) => Gap::AllSkipped,
            Some(filter) => Gap::NoMatch { filter: crate::text::single_line(&filter.to_string()) },
            None => Gap::NoBenchmarks,
        })
    }
}

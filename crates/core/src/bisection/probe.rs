//! One comparison that a bisection asks for, and what came of it.

use std::collections::BTreeSet;

use crate::comparison::{Gap, Row, SuiteState, SuiteSummary};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    /// Places in the line of commits, where the good one is 0.
    pub base: usize,
    pub head: usize,
    /// The benchmarks to measure.
    pub names: BTreeSet<String>,
    /// Set if its rows may become a culprit's.
    pub wants_profiles: bool,
}

impl Probe {
    pub(super) fn new(base: usize, head: usize, names: &BTreeSet<String>) -> Self {
        Self { base, head, names: names.clone(), wants_profiles: head == base + 1 }
    }
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Measured {
        comparison_id: i64,
        rows: Vec<Row>,
    },
    /// Head does not build, or has no such suite. The string says why.
    HeadIsBroken(String),
    /// Head is not at fault, so another commit in its place would fare no better. The string says why.
    NotMeasured(String),
}

impl Outcome {
    pub fn of(comparison_id: i64, summary: &SuiteSummary, rows: Vec<Row>) -> Self {
        match &summary.base_problem {
            _ if summary.state == SuiteState::Failed || summary.gaps.contains(&Gap::Dropped) => {
                Self::HeadIsBroken(summary.message().to_owned())
            }
            Some(problem) => Self::NotMeasured(problem.message.clone()),
            None if summary.testbed.is_none() => Self::NotMeasured(summary.message().to_owned()),
            None => Self::Measured { comparison_id, rows },
        }
    }
}

/// The rows' benchmarks, under the names that they have on either side.
pub fn names_of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> BTreeSet<String> {
    rows.into_iter().flat_map(|row| row.renamed_from.iter().chain([&row.name])).cloned().collect()
}

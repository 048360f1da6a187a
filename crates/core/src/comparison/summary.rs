//! A comparison of two commits, as the API serves it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Acknowledgement, Blocker, BlockerKind, Gate, Row, SuiteSummary, Tally};
use crate::config::Threshold;
use crate::model::Sha;
use crate::stats::verdict::{FAR_SLOWER, Status};
use crate::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    pub base: Revision,
    pub head: Revision,
    /// The worst regression, else the best improvement, else the geometric mean.
    pub speedup: Option<f64>,
    pub display: Option<String>,
    /// The one line that a status carries.
    pub headline: String,
    pub gate: Gate,
    pub threshold: Threshold,
    pub counts: BTreeMap<Status, usize>,
    pub suites: Vec<SuiteSummary>,
    pub benchmarks: Vec<Row>,
    /// Those that take something out of the gate's count.
    #[serde(default)]
    pub acknowledgements: Vec<Acknowledgement>,
    /// What the gate still counts.
    #[serde(skip)]
    pub blockers: Vec<Blocker>,
    /// The rows that `benchmarks` lacks, since a large comparison is read only in part.
    #[serde(skip)]
    pub unread: Tally,
    /// How many of them block the gate, by kind.
    #[serde(skip)]
    pub unread_blockers: Vec<(BlockerKind, usize)>,
    /// Something is still to come, and nothing has failed or regressed. `gate` is `not_measured` meanwhile.
    #[serde(skip)]
    pub is_pending: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Revision {
    pub sha: Sha,
    /// The branch, or whatever the user called it.
    pub label: Option<String>,
    /// Uncommitted edits on top of `sha` were measured.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dirty: bool,
}

impl Revision {
    pub fn new(sha: Sha, label: Option<String>) -> Self {
        Self { sha, label, dirty: false }
    }
}

impl std::fmt::Display for Revision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let edits = if self.dirty { " with edits" } else { "" };
        match self.label.as_deref().filter(|label| label.len() < 7 || !self.sha.as_str().starts_with(label)) {
            Some(label) => write!(f, "{} ({}{edits})", text::single_line(label), self.sha.short()),
            None => write!(f, "{}{edits}", self.sha.short()),
        }
    }
}

impl Comparison {
    /// Whether every suite is still waiting for its upload.
    pub fn only_waits(&self) -> bool {
        self.suites.iter().all(SuiteSummary::is_awaited)
    }

    /// Whether the gate passes only because of an acknowledgement.
    pub fn is_acknowledged(&self) -> bool {
        self.gate == Gate::Passed && !self.acknowledgements.is_empty()
    }

    pub fn title(&self) -> &'static str {
        if self.is_acknowledged() { "Acknowledged" } else { self.gate.title() }
    }

    /// The ancestor that served the row's suite in the place of a broken base.
    pub fn substitute_base_of(&self, row: &Row) -> Option<&Sha> {
        self.suites.iter().filter(|suite| suite.name == row.suite).find_map(|suite| suite.substitute_base.as_ref())
    }

    pub fn count(&self, status: Status) -> usize {
        self.counts.get(&status).copied().unwrap_or(0)
    }

    /// The counts of all its rows, read or not.
    pub fn tally(&self) -> Tally {
        self.unread.with(&self.benchmarks)
    }

    /// How many blockers of the chosen kinds the gate still counts.
    pub fn count_blockers(&self, is_chosen: impl Fn(BlockerKind) -> bool) -> usize {
        let read = self.blockers.iter().map(|blocker| (blocker.key.kind, 1));
        read.chain(self.unread_blockers.iter().copied())
            .filter(|(kind, _)| is_chosen(*kind))
            .map(|(_, count)| count)
            .sum()
    }

    /// Whether it has more to tell than that nothing has changed.
    pub fn is_news(&self) -> bool {
        self.gate != Gate::Passed || self.count(Status::Improvement) > 0
    }

    /// The warnings that lead the headline: failures, gaps, and suspect or numerous inconclusive rows.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let tally = self.tally();
        let (inconclusive, total) = (self.count(Status::Inconclusive), tally.count(|_| true));
        let (far_slower, suspect) = (tally.count(|kind| kind.is_far_slower), tally.count(|kind| kind.is_suspect));
        if far_slower > 0 {
            warnings.push(format!("{far_slower} undecided at ×{FAR_SLOWER} slower or worse"));
        }
        if suspect > far_slower {
            warnings.push(format!("{} undecided with parameters that change", suspect - far_slower));
        }
        if self.count_blockers(|kind| kind == BlockerKind::Inconclusive) > suspect {
            warnings.push(format!("{inconclusive} of {total} inconclusive, and fail_on_inconclusive is set"));
        } else if inconclusive * 5 > total {
            warnings.push(format!("{inconclusive} of {total} inconclusive"));
        }
        for suite in &self.suites {
            let Some(problem) = &suite.problem else { continue };
            if suite.problem_blocks_gate() {
                warnings.push(format!("{}: {}", suite.name, problem.message));
            } else {
                warnings.push(format!("{} (optional) was not measured", suite.name));
            }
        }
        match tally.count(|kind| kind.is_skipped_on_head_alone) {
            0 => {}
            skipped => warnings.push(format!("{skipped} ran on base but not on head")),
        }
        if tally.count(|kind| kind.base_is_broken) > 0 {
            warnings.push("base is broken".to_owned());
        } else if let Some(commit) = self.suites.iter().find_map(|suite| suite.substitute_base.as_ref()) {
            warnings.push(format!("base is broken, so {} served", commit.short()));
        }
        warnings
    }

    /// The remark for benchmarks that fell back from lockstep to rounds, if there are any.
    pub fn remark_on_rounds(&self) -> Option<String> {
        let is_explained = |name: &str| self.suites.iter().any(|suite| suite.name == name && !suite.remarks.is_empty());
        let tally = self.tally();
        let in_rounds = tally.kinds().filter(|(suite, kind, _)| kind.is_time_in_rounds && !is_explained(suite));
        let count: usize = in_rounds.map(|(.., count)| count).sum();
        (count > 0).then(|| {
            format!(
                "{} measured in rounds, one process at a time, because base and head could not run at once: they do not \
                 fit on the card together, or need the same port or lock. Rounds cancel less noise than lockstep.",
                if count == 1 { "1 benchmark was".to_owned() } else { format!("{count} benchmarks were") }
            )
        })
    }

    pub(super) fn write_headline(&self) -> String {
        let counts = self.counts.iter().filter(|(_, count)| **count > 0).map(|(status, count)| match status {
            Status::Regression | Status::Improvement => text::count(*count, status.name()),
            _ => format!("{count} {}", status.name()),
        });
        let parts: Vec<String> = self.warnings().into_iter().chain(self.display.clone()).chain(counts).collect();
        if parts.is_empty() { "Nothing was measured".to_owned() } else { text::single_line(&parts.join(" · ")) }
    }
}

//! Whether a comparison may merge. [`decide`] alone says so, for `compare`, jobs and uploads.

mod concern;
mod coverage;
mod gap;

use std::collections::{BTreeSet, HashMap, HashSet};

pub use concern::{Acknowledgement, Concern, Kind, Matter};
pub(crate) use coverage::{Basis, SuiteFacts, gaps};
pub use gap::Gap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::comparison::{Comparison, SuiteSummary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    /// Head's set-up or one of its benchmarks fails.
    Failed,
    Regression,
    NotMeasured,
    Passed,
}

impl Gate {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Regression => 1,
            Self::Failed | Self::NotMeasured => 2,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Failed => "Head fails",
            Self::Regression => "Regression",
            Self::NotMeasured => "Not fully measured",
            Self::Passed => "No regression",
        }
    }
}

/// What the gate goes by, besides the rows and their suites.
#[derive(Debug, Default)]
pub struct Context {
    /// Oldest first, each with what it accepted.
    pub acknowledgements: Vec<(Acknowledgement, Vec<Concern>)>,
    pub fail_on_inconclusive: bool,
    /// The suites that a job has still to measure. What they have shown so far does not count yet.
    pub unfinished_suites: Vec<String>,
    /// The planner has still to say whether more must run.
    pub is_being_planned: bool,
}

#[derive(Debug)]
pub struct Decision {
    /// `None` while something is still to come, and nothing has failed or regressed.
    pub gate: Option<Gate>,
    /// What counts against the comparison.
    pub open: Vec<Concern>,
    /// The acknowledgements that lift something, by their places in the context.
    pub used: BTreeSet<usize>,
    /// For each row that is lifted: its place, and that of the acknowledgement.
    pub lifted_rows: Vec<(usize, usize)>,
}

pub fn decide(comparison: &Comparison, context: &Context) -> Decision {
    let mut accepted: HashMap<&Matter, Vec<(usize, &Concern)>> = HashMap::new();
    for (index, (_, concerns)) in context.acknowledgements.iter().enumerate() {
        concerns.iter().for_each(|concern| accepted.entry(&concern.matter).or_default().push((index, concern)));
    }
    let measured: HashSet<&str> =
        comparison.benchmarks.iter().filter(|row| row.is_decided()).map(|row| row.suite.as_str()).collect();

    let (mut open, mut used, mut lifted_rows) = (Vec::new(), BTreeSet::new(), Vec::new());
    for Found { concern, row, is_lasting } in find_concerns(comparison, context, &measured) {
        let threshold = row.and_then(|row| comparison.benchmarks[row].threshold).unwrap_or(comparison.threshold);
        let applies = |index: usize| is_lasting || context.acknowledgements[index].0.commit == comparison.head.sha;
        let lifter = (concern.matters_that_can_lift_it().iter())
            .flat_map(|matter| accepted.get(matter).into_iter().flatten())
            .filter(|(index, earlier)| applies(*index) && earlier.settles(&concern, threshold))
            .map(|(index, _)| *index)
            .max();
        used.extend(lifter);
        lifted_rows.extend(row.zip(lifter));
        open.extend(lifter.is_none().then_some(concern));
    }

    let has = |kind| open.iter().any(|concern| concern.matter.kind == kind);
    let is_pending = context.is_being_planned
        || !context.unfinished_suites.is_empty()
        || comparison.suites.iter().any(SuiteSummary::is_awaited);
    let gate = if has(Kind::Failure) {
        Some(Gate::Failed)
    } else if has(Kind::Regression) {
        Some(Gate::Regression)
    } else if is_pending {
        None
    } else if !open.is_empty() || comparison.suites.is_empty() {
        Some(Gate::NotMeasured)
    } else {
        Some(Gate::Passed)
    };
    Decision { gate, open, used, lifted_rows }
}

struct Found {
    concern: Concern,
    /// The place of its row, unless it is about a whole suite.
    row: Option<usize>,
    /// An acknowledgement of an earlier commit can lift it. Where nothing was measured, each commit hides something else.
    is_lasting: bool,
}

/// `measured` are the suites that have a decided row.
fn find_concerns(comparison: &Comparison, context: &Context, measured: &HashSet<&str>) -> Vec<Found> {
    let is_finished = |suite: &String| !context.unfinished_suites.contains(suite);
    let mut found = Vec::new();
    let mut with_many_removed = HashSet::new();
    for suite in comparison.suites.iter().filter(|suite| is_finished(&suite.name)) {
        found.extend(Concern::of_failed_suite(suite).map(|concern| Found { concern, row: None, is_lasting: false }));
        for gap in suite.all_gaps().iter().filter(|gap| !suite.optional || gap.counts_in_an_optional_suite()) {
            match gap {
                Gap::UploadAwaited { .. } => {}
                // Each removed row counts by itself, so that accepting these does not accept the loss of others.
                Gap::ManyRemoved { .. } => drop(with_many_removed.insert(&suite.name)),
                gap => {
                    let concern = Concern::of_gap(suite, gap);
                    found.push(Found { concern, row: None, is_lasting: *gap == Gap::Dropped });
                }
            }
        }
    }
    for (place, row) in comparison.benchmarks.iter().enumerate().filter(|(_, row)| is_finished(&row.suite)) {
        let concern = Concern::of_row(row, context.fail_on_inconclusive, with_many_removed.contains(&row.suite));
        found.extend(concern.map(|concern| {
            let has_no_figure = concern.matter.kind == Kind::Inconclusive && row.speedup.is_none();
            Found { concern, row: Some(place), is_lasting: measured.contains(row.suite.as_str()) && !has_no_figure }
        }));
    }
    found
}

//! Decides a comparison's gate. `compare`, jobs and uploads all use this one rule.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{
    Acknowledgement, Blocker, BlockerKey, BlockerKind, Comparison, Gap, Gate, Revision, Row, SuiteSummary,
    SuiteVerdict, Tally,
};
use crate::config::Threshold;
use crate::display;
use crate::stats::verdict::Status;

/// The gate's inputs besides the rows and their suites.
#[derive(Debug, Default)]
pub struct GateContext {
    /// The acknowledgements, oldest first, each with the blockers that it accepted.
    pub acknowledgements: Vec<(Acknowledgement, Vec<Blocker>)>,
    pub fail_on_inconclusive: bool,
    /// The suites that a job has still to measure. What they have shown so far does not count yet.
    pub unfinished_suites: Vec<String>,
    /// Set while the planner may still add jobs, so the gate cannot pass yet.
    pub is_being_planned: bool,
    /// The stored rows that have not been read. No acknowledgement lifts one, so a reader with acknowledgements reads
    /// every row that may block. It also reads the first row of each status.
    pub unread: Tally,
}

#[derive(Debug)]
struct Decision {
    /// `None` while something is still to come, and nothing has failed or regressed.
    gate: Option<Gate>,
    /// The blockers that no acknowledgement lifts.
    open: Vec<Blocker>,
    /// The same among the unread rows, as numbers.
    unread: Vec<(BlockerKind, usize)>,
    /// The indices, in [`GateContext::acknowledgements`], of those that lift a blocker.
    used: BTreeSet<usize>,
    /// For each row whose blocker is lifted: the row's index and the acknowledgement's.
    lifted_rows: Vec<(usize, usize)>,
}

fn decide(comparison: &Comparison, context: &GateContext) -> Decision {
    let mut accepted: HashMap<&BlockerKey, Vec<(usize, &Blocker)>> = HashMap::new();
    for (index, (_, blockers)) in context.acknowledgements.iter().enumerate() {
        blockers.iter().for_each(|blocker| accepted.entry(&blocker.key).or_default().push((index, blocker)));
    }

    let (mut open, mut used, mut lifted_rows) = (Vec::new(), BTreeSet::new(), Vec::new());
    let (found, unread) = find_blockers(comparison, context);
    for FoundBlocker { blocker, row, carries_over } in found {
        let threshold = row.and_then(|row| comparison.benchmarks[row].threshold).unwrap_or(comparison.threshold);
        let applies = |index: usize| carries_over || context.acknowledgements[index].0.commit == comparison.head.sha;
        let lifter = (blocker.keys_that_can_lift_it().iter())
            .flat_map(|key| accepted.get(key).into_iter().flatten())
            .filter(|(index, earlier)| applies(*index) && earlier.covers(&blocker, threshold))
            .map(|(index, _)| *index)
            .max();
        used.extend(lifter);
        lifted_rows.extend(row.zip(lifter));
        open.extend(lifter.is_none().then_some(blocker));
    }

    let kinds = || open.iter().map(|blocker| blocker.key.kind).chain(unread.iter().map(|(kind, _)| *kind));
    let has = |wanted| kinds().any(|kind| kind == wanted);
    let is_pending = context.is_being_planned
        || !context.unfinished_suites.is_empty()
        || comparison.suites.iter().any(SuiteSummary::is_awaited);
    let gate = if has(BlockerKind::Failure) {
        Some(Gate::Failed)
    } else if has(BlockerKind::Regression) {
        Some(Gate::Regression)
    } else if is_pending {
        None
    } else if kinds().next().is_some() || comparison.suites.is_empty() {
        Some(Gate::NotMeasured)
    } else {
        Some(Gate::Passed)
    };
    Decision { gate, open, unread, used, lifted_rows }
}

struct FoundBlocker {
    blocker: Blocker,
    /// The index of the blocker's row, or `None` if it is about a whole suite.
    row: Option<usize>,
    /// Whether an earlier commit's acknowledgement can lift it. Unmeasured commits may each hide a new regression.
    carries_over: bool,
}

/// Lists all blockers, acknowledged or not, and counts those of the unread rows.
fn find_blockers(comparison: &Comparison, context: &GateContext) -> (Vec<FoundBlocker>, Vec<(BlockerKind, usize)>) {
    let tally = comparison.tally();
    let measured: HashSet<&str> =
        tally.kinds().filter(|(_, kind, _)| kind.status.is_decided()).map(|(suite, ..)| suite).collect();
    let is_finished = |suite: &str| context.unfinished_suites.iter().all(|unfinished| unfinished != suite);
    let mut found = Vec::new();
    let mut with_many_removed = HashSet::new();
    for suite in comparison.suites.iter().filter(|suite| is_finished(&suite.name)) {
        let failure = Blocker::of_failed_suite(suite);
        found.extend(failure.map(|blocker| FoundBlocker { blocker, row: None, carries_over: false }));
        for gap in suite.all_gaps().iter().filter(|gap| !suite.optional || gap.counts_in_an_optional_suite()) {
            match gap {
                Gap::UploadAwaited { .. } => {}
                // Each removed row counts by itself, so that accepting these does not accept the loss of others.
                Gap::ManyRemoved { .. } => drop(with_many_removed.insert(suite.name.as_str())),
                gap => {
                    let blocker = Blocker::of_gap(suite, gap);
                    found.push(FoundBlocker { blocker, row: None, carries_over: *gap == Gap::Dropped });
                }
            }
        }
    }
    for (place, row) in comparison.benchmarks.iter().enumerate().filter(|(_, row)| is_finished(&row.suite)) {
        let blocker = Blocker::of_row(row, context.fail_on_inconclusive, with_many_removed.contains(&*row.suite));
        let Some(blocker) = blocker else { continue };
        let has_no_figure = blocker.key.kind == BlockerKind::Inconclusive && row.speedup.is_none();
        let carries_over = measured.contains(row.suite.as_str()) && !has_no_figure;
        found.push(FoundBlocker { blocker, row: Some(place), carries_over });
    }
    let unread = context.unread.kinds().filter(|(suite, ..)| is_finished(suite)).filter_map(|(suite, kind, count)| {
        Some((BlockerKind::of_rows(kind, context.fail_on_inconclusive, with_many_removed.contains(suite))?, count))
    });
    (found, unread.collect())
}

impl Comparison {
    /// Builds a finished comparison, with no acknowledgements and the default rules.
    pub fn new(base: Revision, head: Revision, threshold: Threshold, verdicts: Vec<SuiteVerdict>) -> Self {
        Self::in_context(base, head, threshold, verdicts, &GateContext::default())
    }

    pub fn in_context(
        base: Revision,
        head: Revision,
        threshold: Threshold,
        verdicts: Vec<SuiteVerdict>,
        context: &GateContext,
    ) -> Self {
        let (suites, rows): (Vec<_>, Vec<_>) = verdicts.into_iter().map(|suite| (suite.summary, suite.rows)).unzip();
        let mut rows: Vec<Row> = rows.into_iter().flatten().collect();
        rows.sort_by_cached_key(Row::rank);

        let tally = context.unread.with(&rows);
        let leader = rows.iter().find(|row| matches!(row.status, Status::Regression | Status::Improvement));
        let speedup = leader.map_or_else(|| tally.geometric_mean(), |row| row.speedup);
        let display = speedup.map(|speedup| display::speedup(speedup, leader.map_or("ns", |row| &row.unit)));
        let mut comparison = Self {
            base,
            head,
            speedup,
            display,
            headline: String::new(),
            gate: Gate::NotMeasured,
            threshold,
            counts: tally.by_status(),
            suites,
            benchmarks: rows,
            acknowledgements: Vec::new(),
            blockers: Vec::new(),
            unread: context.unread.clone(),
            unread_blockers: Vec::new(),
            is_pending: false,
        };
        let decision = decide(&comparison, context);
        let given = |index: usize| context.acknowledgements[index].0.clone();
        for (row, index) in decision.lifted_rows {
            comparison.benchmarks[row].acknowledged_by = Some(given(index).by);
        }
        (comparison.gate, comparison.is_pending) =
            (decision.gate.unwrap_or(Gate::NotMeasured), decision.gate.is_none());
        comparison.acknowledgements = decision.used.into_iter().map(given).collect();
        (comparison.blockers, comparison.unread_blockers) = (decision.open, decision.unread);
        comparison.headline = comparison.write_headline();
        comparison
    }
}

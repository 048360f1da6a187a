//! A comparison of two commits, as the API serves it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::concern::{Acknowledgement, Concern, Matter};
use crate::config::Threshold;
use crate::evidence::MEMORY_RESOLUTION;
use crate::gate::Gate;
use crate::ids::Sha;
use crate::measurement::{Better, Method, PEAK_MEMORY, Problem, TIME};
use crate::verdict::{FEW_CALLS, Statistic, Status};
use crate::{display, stats, text};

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
    pub concerns: Vec<Concern>,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    pub suite: String,
    pub name: String,
    pub file: Option<String>,
    pub status: Status,
    pub metric: String,
    pub unit: String,
    pub base: Option<f64>,
    pub head: Option<f64>,
    pub speedup: Option<f64>,
    pub display: Option<String>,
    pub interval: Option<[f64; 2]>,
    pub pairs: usize,
    pub method: Method,
    pub testbed: String,
    /// Why it failed, was skipped or is undecided.
    pub note: Option<String>,
    /// The traceback or output behind a failure.
    pub log: Option<String>,
    pub base_is_broken: bool,
    pub other_metrics: Vec<OtherMetric>,
    /// What `speedup`, `base` and `head` are of.
    #[serde(default)]
    pub statistic: Statistic,
    /// Set where a rule gives this row a threshold of its own.
    #[serde(default)]
    pub threshold: Option<Threshold>,
    /// Its name on base, where the config joins two names.
    #[serde(default)]
    pub renamed_from: Option<String>,
    /// The benchmark's own function differs between the sides.
    #[serde(default)]
    pub function_changed: bool,
    /// It is new, and was also run against base's library.
    #[serde(default)]
    pub borrowed: bool,
    /// Both sides' calls ran at once on one core.
    #[serde(default)]
    pub shared_core: bool,
    /// The most calls that one process timed. A cost that is rarer than that may have been missed.
    #[serde(default)]
    pub most_calls: Option<u64>,
    /// Set where the gate does not count it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub acknowledged_by: Option<String>,
}

/// A metric that is shown beside the gated one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OtherMetric {
    pub name: String,
    pub unit: String,
    pub better: Better,
    pub base: Option<f64>,
    pub head: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SuiteSummary {
    pub name: String,
    pub optional: bool,
    pub state: SuiteState,
    /// Why the state is not `measured`.
    pub problem: Option<Problem>,
    /// Why base could not be measured, where head could.
    pub base_problem: Option<Problem>,
    pub testbed: Option<String>,
    pub package_differences: Vec<PackageDifference>,
    #[serde(default)]
    pub variants: Vec<VariantRow>,
    /// How it was measured and judged, where that was not lockstep.
    #[serde(default)]
    pub remarks: Vec<String>,
}

/// One variant against its group's reference, both on head. It is shown, and never gated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VariantRow {
    pub group: String,
    pub reference: String,
    pub reference_ns: f64,
    pub variant: String,
    pub variant_ns: f64,
    pub speedup: f64,
    pub display: String,
    pub interval: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SuiteState {
    Measured,
    /// Head's set-up failed, or its harness did not start.
    Failed,
    /// Dropped, empty, undecided, unfinished, or lost to trouble of ours.
    NotMeasured,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PackageDifference {
    pub name: String,
    pub base: Option<String>,
    pub head: Option<String>,
}

impl std::fmt::Display for PackageDifference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [base, head] = [&self.base, &self.head].map(|version| version.as_deref().unwrap_or("none"));
        write!(f, "{} {base} → {head}", self.name)
    }
}

/// One suite's share of a comparison.
#[derive(Clone, Debug, PartialEq)]
pub struct SuiteVerdict {
    pub summary: SuiteSummary,
    pub rows: Vec<Row>,
}

impl SuiteVerdict {
    /// Keeps it from passing the gate. A failure stands.
    pub fn leave_unmeasured(&mut self, reason: &str) {
        if self.summary.state != SuiteState::Failed {
            (self.summary.state, self.summary.problem) = (SuiteState::NotMeasured, Some(Problem::new(reason)));
        }
    }

    /// Both harnesses started, and neither had a benchmark to measure.
    pub fn ran_and_found_nothing(&self) -> bool {
        let SuiteSummary { state, testbed, .. } = &self.summary;
        self.rows.is_empty() && *state == SuiteState::NotMeasured && testbed.is_some()
    }
}

impl Row {
    /// Skipping a benchmark must not be a way to pass the gate.
    pub fn is_skipped_on_head_alone(&self) -> bool {
        self.status == Status::Skipped && self.base.is_some()
    }

    /// The name, and what is judged where that is not the median time.
    pub fn title(&self) -> String {
        match (self.metric.as_str(), self.statistic) {
            (TIME, Statistic::Median) => self.name.clone(),
            (TIME, Statistic::Mean) => format!("{} (mean)", self.name),
            (metric, _) => format!("{} ({metric})", self.name),
        }
    }

    /// What a reader must know to take the figure rightly.
    pub fn remarks(&self) -> Vec<String> {
        let when = |applies: bool, remark: &str| applies.then(|| remark.to_owned());
        [
            self.acknowledged_by.as_ref().map(|by| format!("acknowledged by {by}")),
            when(self.function_changed, "the benchmark's own function changed"),
            when(self.borrowed, "new, and run against base's library too"),
            (self.most_calls.filter(|calls| *calls < FEW_CALLS as u64 && self.status == Status::Untouched))
                .map(|calls| format!("{} a pair, so a rare cost could hide", text::count(calls as usize, "call"))),
            self.renamed_from.as_ref().map(|name| format!("renamed from {name}")),
            self.threshold.filter(|_| self.speedup.is_some()).map(|threshold| format!("threshold {threshold}")),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// A value of this row's metric, or a dash.
    pub fn quantity(&self, value: Option<f64>) -> String {
        value.map_or_else(|| "–".to_owned(), |value| display::quantity(value, &self.unit))
    }

    pub fn size_of_change(&self) -> f64 {
        self.speedup.map_or(0.0, |speedup| speedup.ln().abs())
    }
}

impl OtherMetric {
    /// `2.1`, or `2.1 → 2.4`. `None` for a peak of memory that is too small to be told from none.
    pub fn values(&self) -> Option<String> {
        let values = || [self.base, self.head].into_iter().flatten();
        let mut shown: Vec<String> = values().map(|value| display::quantity(value, &self.unit)).collect();
        shown.dedup();
        (self.name != PEAK_MEMORY || values().any(|bytes| bytes >= MEMORY_RESOLUTION)).then(|| shown.join(" → "))
    }
}

impl Comparison {
    pub fn new(base: Revision, head: Revision, threshold: Threshold, verdicts: Vec<SuiteVerdict>) -> Self {
        let (suites, rows): (Vec<_>, Vec<_>) = verdicts.into_iter().map(|suite| (suite.summary, suite.rows)).unzip();
        let mut rows: Vec<Row> = rows.into_iter().flatten().collect();
        rows.sort_by(|a, b| a.status.cmp(&b.status).then(b.size_of_change().total_cmp(&a.size_of_change())));

        let counts = (Status::ALL.into_iter())
            .map(|status| (status, rows.iter().filter(|row| row.status == status).count()))
            .collect();
        let leader = rows.iter().find(|row| matches!(row.status, Status::Regression | Status::Improvement));
        let speedups: Vec<f64> = rows.iter().filter(|row| row.metric == TIME).filter_map(|row| row.speedup).collect();
        let speedup = leader.map_or_else(|| stats::geometric_mean(&speedups), |row| row.speedup);
        let display = speedup.map(|speedup| display::speedup(speedup, leader.map_or("ns", |row| &row.unit)));
        let mut comparison = Self {
            base,
            head,
            speedup,
            display,
            headline: String::new(),
            gate: Gate::NotMeasured,
            threshold,
            counts,
            suites,
            benchmarks: rows,
            acknowledgements: Vec::new(),
            concerns: Vec::new(),
        };
        comparison.settle(&[], false);
        comparison
    }

    /// Sets the gate and the headline, leaving out what has been acknowledged. `given` is oldest first.
    pub fn settle(&mut self, given: &[(Acknowledgement, Vec<Concern>)], counts_inconclusive: bool) {
        let mut by_matter: HashMap<&Matter, Vec<(usize, &Concern)>> = HashMap::new();
        for (index, (_, concerns)) in given.iter().enumerate() {
            concerns.iter().for_each(|concern| by_matter.entry(&concern.matter).or_default().push((index, concern)));
        }
        let (mut open, mut used) = (Vec::new(), BTreeSet::new());
        let mut weigh = |concern: Concern, threshold: Threshold| {
            let mut earlier = by_matter.get(&concern.matter).into_iter().flatten();
            let found = earlier.rfind(|(_, earlier)| earlier.settles(&concern, threshold)).map(|(index, _)| *index);
            used.extend(found);
            open.extend(found.is_none().then_some(concern));
            found.map(|index| given[index].0.by.clone())
        };
        for concern in self.suites.iter().filter_map(Concern::of_suite) {
            weigh(concern, self.threshold);
        }
        for row in &mut self.benchmarks {
            let threshold = row.threshold.unwrap_or(self.threshold);
            row.acknowledged_by =
                Concern::of_row(row, counts_inconclusive).and_then(|concern| weigh(concern, threshold));
        }
        self.gate = if self.suites.is_empty() { Gate::NotMeasured } else { Gate::of(&open) };
        self.concerns = open;
        self.acknowledgements = used.into_iter().map(|index| given[index].0.clone()).collect();
        self.headline = self.write_headline();
    }

    /// It passes, but only since someone has said that it may.
    pub fn is_acknowledged(&self) -> bool {
        self.gate == Gate::Passed && !self.acknowledgements.is_empty()
    }

    pub fn title(&self) -> &'static str {
        if self.is_acknowledged() { "Acknowledged" } else { self.gate.title() }
    }

    pub fn count(&self, status: Status) -> usize {
        self.counts.get(&status).copied().unwrap_or(0)
    }

    /// What must be read before the figure: failures, gaps, and widespread doubt.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let (inconclusive, total) = (self.count(Status::Inconclusive), self.benchmarks.len());
        if inconclusive * 5 > total {
            warnings.push(format!("{inconclusive} of {total} inconclusive"));
        }
        for suite in &self.suites {
            if let Some(problem) = &suite.problem {
                if suite.state == SuiteState::Failed || !suite.optional {
                    warnings.push(format!("{}: {}", suite.name, problem.message));
                } else {
                    warnings.push(format!("{} (optional) was not measured", suite.name));
                }
            }
        }
        match self.benchmarks.iter().filter(|row| row.is_skipped_on_head_alone()).count() {
            0 => {}
            skipped => warnings.push(format!("{skipped} ran on base but not on head")),
        }
        if self.benchmarks.iter().any(|row| row.base_is_broken) {
            warnings.push("base is broken".to_owned());
        }
        warnings
    }

    /// What a reader should know about rows that could have been measured in lockstep, and were not.
    pub fn remark_on_rounds(&self) -> Option<String> {
        let is_explained =
            |row: &Row| self.suites.iter().any(|suite| suite.name == row.suite && !suite.remarks.is_empty());
        let in_rounds = self.benchmarks.iter().filter(|row| row.method == Method::Rounds && row.metric == TIME);
        let count = in_rounds.filter(|row| !is_explained(row)).count();
        (count > 0).then(|| {
            format!(
                "{} measured in rounds, one process at a time, because base and head could not run at once: they do not \
                 fit on the card together, or need the same port or lock. Rounds cancel less noise than lockstep.",
                if count == 1 { "1 benchmark was".to_owned() } else { format!("{count} benchmarks were") }
            )
        })
    }

    fn write_headline(&self) -> String {
        let counts = self.counts.iter().filter(|(_, count)| **count > 0).map(|(status, count)| match status {
            Status::Regression | Status::Improvement => text::count(*count, status.name()),
            _ => format!("{count} {}", status.name()),
        });
        let parts: Vec<String> = self.warnings().into_iter().chain(self.display.clone()).chain(counts).collect();
        if parts.is_empty() { "Nothing was measured".to_owned() } else { parts.join(" · ") }
    }
}

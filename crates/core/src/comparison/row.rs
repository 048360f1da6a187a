//! One metric of one benchmark, on both sides.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Threshold;
use crate::model::{Better, FIRST_CALL, Method, PEAK_MEMORY, TIME};
use crate::profile::functions::Profile;
use crate::stats::evidence::MEMORY_RESOLUTION;
use crate::stats::verdict::{FAR_SLOWER, FEW_CALLS, Statistic, Status};
use crate::{display, text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    pub suite: String,
    pub name: String,
    pub file: Option<String>,
    pub status: Status,
    pub metric: String,
    pub unit: String,
    /// Where there is a speedup, it is the ratio of these two.
    pub base: Option<f64>,
    pub head: Option<f64>,
    /// The medians of each side's raw samples. Noise that the pairs cancel is still in them.
    #[serde(default)]
    pub base_median: Option<f64>,
    #[serde(default)]
    pub head_median: Option<f64>,
    pub speedup: Option<f64>,
    pub display: Option<String>,
    pub interval: Option<[f64; 2]>,
    pub pairs: usize,
    pub method: Method,
    /// Why it was measured in rounds, where its harness has lockstep and falls back to them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounds_reason: Option<String>,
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
    /// Its name on base, where it has moved or been renamed.
    #[serde(default)]
    pub renamed_from: Option<String>,
    /// The benchmark's own function differs between the sides.
    #[serde(default)]
    pub function_changed: bool,
    /// How it differs, as a unified diff, where the harness gives its text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function_diff: Option<String>,
    /// It is new, and was also run against base's library.
    #[serde(default)]
    pub borrowed: bool,
    /// Both sides' calls ran at once on one core.
    #[serde(default)]
    pub shared_core: bool,
    /// Set where the row is judged by CPU time, which cannot see waiting or parallelism. Plain calls have ruled out
    /// a change in those of more than this share of the time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiting_within: Option<f64>,
    /// It is `untouched` because nothing that differs between the sides ran in it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unreached: bool,
    /// The changed functions that it ran, each as `file: name`. Only pytest suites report them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_functions: Vec<String>,
    /// The functions in which its time has changed. Regressions and improvements get one after their verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// Why it has no profile, where one was wanted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile_note: Option<String>,
    /// A profile is still to come.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub profile_is_pending: bool,
    /// The most calls that one process timed. A cost that is rarer than that may have been missed.
    #[serde(default)]
    pub most_calls: Option<u64>,
    /// Its id stands for other values in each process.
    #[serde(default)]
    pub parameters_vary: bool,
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

impl Row {
    /// Whether base ran the benchmark and head skipped it. This blocks the gate, or skipping would be a way to pass.
    pub fn is_skipped_on_head_alone(&self) -> bool {
        self.status == Status::Skipped && self.base.is_some()
    }

    /// On either side.
    pub fn has_name(&self, name: &str) -> bool {
        self.name == name || self.renamed_from.as_deref() == Some(name)
    }

    pub fn is_decided(&self) -> bool {
        self.status.is_decided()
    }

    /// Whether the row is inconclusive, and yet its estimate is at least [`FAR_SLOWER`] times slower.
    pub fn is_far_slower(&self) -> bool {
        let of_values = || Some(self.base? / self.head?).filter(|ratio| self.metric == TIME && *ratio > 0.0);
        self.status == Status::Inconclusive
            && self.speedup.or_else(of_values).is_some_and(|speedup| speedup * FAR_SLOWER <= 1.0 + 1e-9)
    }

    /// Whether the row is inconclusive in a way that blocks the gate even without `fail_on_inconclusive`.
    pub fn is_suspect(&self) -> bool {
        self.is_far_slower() || (self.status == Status::Inconclusive && self.parameters_vary)
    }

    /// The benchmark's name, followed by the metric or statistic unless that is the median time.
    pub fn title(&self) -> String {
        match (self.metric.as_str(), self.statistic) {
            (TIME, Statistic::Median) => self.name.clone(),
            (TIME, Statistic::Mean) => format!("{} (mean)", self.name),
            (FIRST_CALL, _) => format!("{} (first call)", self.name),
            (metric, _) => format!("{} ({metric})", self.name),
        }
    }

    /// The flag with which `photofinish compare` measures this benchmark alone, quoted for a shell.
    pub fn filter_flag(&self) -> String {
        let names: Vec<String> =
            [&self.name].into_iter().chain(&self.renamed_from).map(|name| regex::escape(name)).collect();
        let pattern = if let [only] = &names[..] { format!("^{only}$") } else { format!("^({})$", names.join("|")) };
        // A hyphen needs no escape outside brackets, and plain quotes are the easiest to read.
        format!("--filter '{}'", pattern.replace(r"\-", "-").replace('\'', r"'\''"))
    }

    /// The caveats that are shown beside the row's figure.
    pub fn remarks(&self) -> Vec<String> {
        let when = |applies: bool, remark: &str| applies.then(|| remark.to_owned());
        [
            self.acknowledged_by.as_ref().map(|by| format!("acknowledged by {by}")),
            when(self.function_changed, "the benchmark's own function changed"),
            when(self.unreached, "unreached"),
            self.rounds_reason.as_ref().map(|reason| format!("in rounds, since {reason}")),
            when(self.borrowed, "new, and run against base's library too"),
            (self.most_calls.filter(|calls| *calls < FEW_CALLS as u64 && self.status == Status::Untouched))
                .map(|calls| format!("{} a pair, so a rare cost could hide", text::count(calls as usize, "call"))),
            (self.waiting_within.filter(|_| self.is_decided()))
                .map(|share| format!("by CPU time; waiting and parallelism tested to ±{:.0}%", (share * 100.0).ceil())),
            self.renamed_from.as_ref().map(|name| format!("renamed from {name}")),
            self.threshold.filter(|_| self.speedup.is_some()).map(|threshold| format!("threshold {threshold}")),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// Base's value and head's, whose ratio is the speedup. A row that has no `head_median` was stored with raw values.
    pub fn values(&self) -> [Option<f64>; 2] {
        match (self.base, self.speedup) {
            (Some(base), Some(speedup)) if self.head_median.is_none() && self.metric == TIME => {
                [self.base, Some(base / speedup)]
            }
            _ => [self.base, self.head],
        }
    }

    /// [`Self::values`] as text, with a dash for a side that has none.
    pub fn quantities(&self) -> [String; 2] {
        match self.values() {
            [Some(base), Some(head)] if self.speedup.is_some() => display::pair(base, head, &self.unit),
            values => values.map(|value| value.map_or_else(|| "–".to_owned(), |x| display::quantity(x, &self.unit))),
        }
    }

    /// `takes 33% longer`, for a time that has changed.
    pub fn time_taken(&self) -> Option<String> {
        let has_changed = matches!(self.status, Status::Regression | Status::Improvement);
        display::time_taken(self.speedup.filter(|_| has_changed && self.unit == "ns")?)
    }

    /// `180.1 ms → 188.6 ms`, for a row whose speedup comes from pairs.
    pub fn raw_medians(&self) -> Option<String> {
        let (base, head) = (self.base_median.or(self.base)?, self.head_median.or(self.head)?);
        (self.pairs > 0).then(|| display::pair(base, head, &self.unit).join(" → "))
    }

    pub fn size_of_change(&self) -> f64 {
        self.speedup.map_or(0.0, |speedup| speedup.ln().abs())
    }

    pub fn rank(&self) -> Rank {
        // The bits of a number that is not negative are ordered as the number is.
        Rank(self.status, Reverse(self.size_of_change().to_bits()))
    }
}

/// A row's place in the usual order: by status, and then with the largest change first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(pub Status, Reverse<u64>);

impl OtherMetric {
    /// `2.1`, or `2.1 → 2.4`. `None` for a peak memory below [`MEMORY_RESOLUTION`].
    pub fn values(&self) -> Option<String> {
        let values = || [self.base, self.head].into_iter().flatten();
        let mut shown: Vec<String> = match self.base.zip(self.head) {
            Some((base, head)) => display::pair(base, head, &self.unit).into(),
            None => values().map(|value| display::quantity(value, &self.unit)).collect(),
        };
        shown.dedup();
        (self.name != PEAK_MEMORY || values().any(|bytes| bytes >= MEMORY_RESOLUTION)).then(|| shown.join(" → "))
    }
}

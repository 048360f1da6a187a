//! One measured quantity of a benchmark, with its raw samples.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::stats;

/// The metric that nearly every benchmark has.
pub const TIME: &str = "time";
/// How far resident memory grows during one call.
pub const PEAK_MEMORY: &str = "peak_memory";
/// The time of each process's first call, where that is far longer than the later ones.
pub const FIRST_CALL: &str = "first_call";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Better {
    Lower,
    Higher,
}

impl std::str::FromStr for Better {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        [Self::Lower, Self::Higher].into_iter().find(|better| better.name() == text).ok_or("it is `lower` or `higher`")
    }
}

impl Better {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lower => "lower",
            Self::Higher => "higher",
        }
    }

    /// Above 1 is better, whichever way the metric points.
    pub fn speedup(self, base: f64, head: f64) -> f64 {
        match self {
            Self::Lower => base / head,
            Self::Higher => head / base,
        }
    }

    /// Unlike a speedup, this holds for values that are not above zero too.
    pub fn is_worse(self, base: f64, head: f64) -> bool {
        base != head && (head > base) == (self == Self::Lower)
    }

    /// The value on head that has this speedup.
    pub fn head_for(self, base: f64, speedup: f64) -> f64 {
        match self {
            Self::Lower => base / speedup,
            Self::Higher => base * speedup,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Metric {
    pub name: String,
    pub unit: String,
    pub better: Better,
    /// Whether a change for the worse is a regression. Time always is.
    #[serde(default)]
    pub gated: bool,
    /// Raw samples by the number of their pair.
    pub samples: BTreeMap<u16, Vec<f64>>,
    /// Times without the waits for a core. Where both sides have them, they are judged in place of
    /// `samples`. They are never shown.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub steady: BTreeMap<u16, Vec<f64>>,
    /// The value of a file that holds no samples.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stated: Option<f64>,
}

impl Metric {
    pub fn new(name: &str, unit: &str, better: Better) -> Self {
        let (samples, steady, stated) = Default::default();
        Self { name: name.to_owned(), unit: unit.to_owned(), better, gated: name == TIME, samples, steady, stated }
    }

    pub fn time() -> Self {
        Self::new(TIME, "ns", Better::Lower)
    }

    /// Whether every sample is the same, as with a ratio or a size.
    pub fn is_exact(&self) -> bool {
        self.samples.values().flatten().is_sorted_by(|a, b| a == b)
    }

    pub fn all_samples(&self) -> Vec<f64> {
        self.samples.values().flatten().copied().collect()
    }

    /// The median of all raw samples, else the stated value.
    pub fn value(&self) -> Option<f64> {
        stats::median(self.all_samples()).or(self.stated)
    }

    pub fn mean(&self) -> Option<f64> {
        stats::mean(self.samples.values().flatten().copied())
    }

    /// The speedup of the medians, in each pair that both sides completed.
    pub fn pair_speedups(base: &Self, head: &Self) -> Vec<f64> {
        let median = |samples: &Vec<f64>| stats::median(samples.iter().copied()).filter(|median| *median > 0.0);
        (head.samples.iter())
            .filter_map(|(pair, samples)| Some(head.better.speedup(median(base.samples.get(pair)?)?, median(samples)?)))
            .filter(|speedup| speedup.is_finite() && *speedup > 0.0)
            .collect()
    }
}

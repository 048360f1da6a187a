//! What the config says about single benchmarks: their thresholds, which to ignore, and their new names.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{Filter, Threshold};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Policy {
    pub memory_threshold: Option<Threshold>,
    pub rules: Vec<Rule>,
    /// Old names, or the starts of them, and what they have become.
    pub renamed: BTreeMap<String, String>,
}

/// A `[[suite.rule]]`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(rename = "match")]
    pub pattern: Filter,
    threshold: Option<Threshold>,
    memory_threshold: Option<Threshold>,
    ignore: Option<bool>,
}

impl Rule {
    pub(crate) fn sets_nothing(&self) -> bool {
        self.threshold.is_none() && self.memory_threshold.is_none() && self.ignore.is_none()
    }

    pub(crate) fn gates_memory(&self) -> bool {
        self.memory_threshold.is_some()
    }
}

impl Policy {
    /// `None` where the suite's own threshold holds.
    pub fn threshold(&self, name: &str) -> Option<Threshold> {
        self.last_set(name, |rule| rule.threshold)
    }

    /// `None` where peak memory is shown, and not gated.
    pub fn memory_threshold(&self, name: &str) -> Option<Threshold> {
        self.last_set(name, |rule| rule.memory_threshold).or(self.memory_threshold)
    }

    pub fn ignores(&self, name: &str) -> bool {
        self.last_set(name, |rule| rule.ignore).unwrap_or(false)
    }

    /// Applies `renamed` to a name on base. A key matches the whole name, or a prefix that ends before one of `[(:/.`.
    /// The longest matching key wins.
    pub fn new_name(&self, old: &str) -> Option<String> {
        let part_ends = old.match_indices(['[', '(', ':', '/', '.']).map(|(end, _)| end);
        (part_ends.chain([old.len()]))
            .filter_map(|end| Some(format!("{}{}", self.renamed.get(&old[..end])?, &old[end..])))
            .next_back()
    }

    fn last_set<T>(&self, name: &str, setting: impl Fn(&Rule) -> Option<T>) -> Option<T> {
        self.rules.iter().rev().find_map(|rule| setting(rule).filter(|_| rule.pattern.matches(name)))
    }
}

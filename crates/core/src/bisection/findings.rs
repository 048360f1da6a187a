//! What a bisection has found.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::comparison::Row;
use crate::model::Sha;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Findings {
    /// Oldest first.
    pub culprits: Vec<Finding>,
    /// The ranges that differ at their ends, and in which no single commit was confirmed.
    pub gradual: Vec<Finding>,
}

/// A change, and the fewest commits that it has been narrowed down to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// The newest of the commits.
    pub sha: Sha,
    pub subject: Option<String>,
    /// The commit that `sha` was compared with.
    pub base: Sha,
    /// How many commits follow `base`, with `sha`.
    pub commits: usize,
    /// For a culprit: the commits before it that could not be measured, and may be to blame. Oldest first.
    pub or_one_of: Vec<Sha>,
    /// For a gradual change: a commit that holds much of it, though by itself it stays within the threshold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// The rows that changed, the largest change first.
    pub benchmarks: Vec<Row>,
    /// The comparison that has these rows. Without a server, comparisons count from 0.
    pub comparison_id: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    pub sha: Sha,
    pub subject: Option<String>,
    /// Its change against its parent, in the benchmark that changed most.
    pub display: String,
}

impl Findings {
    pub fn is_empty(&self) -> bool {
        self.culprits.is_empty() && self.gradual.is_empty()
    }

    /// Each finding, with whether it is gradual.
    pub fn all(&self) -> impl Iterator<Item = (&Finding, bool)> {
        self.culprits.iter().map(|one| (one, false)).chain(self.gradual.iter().map(|one| (one, true)))
    }

    /// Adds another suite's findings on the same `line` of commits. A commit that both name is listed once.
    pub fn merge(&mut self, other: Self, line: &[Sha]) {
        for (all, added) in [(&mut self.culprits, other.culprits), (&mut self.gradual, other.gradual)] {
            for finding in added {
                match all.iter_mut().find(|known| (&known.base, &known.sha) == (&finding.base, &finding.sha)) {
                    Some(known) => known.add(finding.benchmarks),
                    None => all.push(finding),
                }
            }
            all.sort_by_cached_key(|finding| line.iter().position(|commit| *commit == finding.sha));
        }
    }
}

impl Finding {
    pub fn add(&mut self, rows: Vec<Row>) {
        self.benchmarks.extend(rows);
        self.benchmarks.sort_by(|one, other| other.size_of_change().total_cmp(&one.size_of_change()));
    }
}

//! Splits a suite's benchmarks among the runners that share it.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::stats;

/// Which of a suite's shards a job is. The first has the number 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ShardNumber {
    pub number: u8,
    pub of: u8,
}

impl ShardNumber {
    pub fn exists(&self) -> bool {
        (1..=self.of).contains(&self.number)
    }
}

impl fmt::Display for ShardNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shard {} of {}", self.number, self.of)
    }
}

impl std::str::FromStr for ShardNumber {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = |(number, of): (&str, &str)| {
            Some(Self { number: number.trim().parse().ok()?, of: of.trim().parse().ok()? })
        };
        let place = text.split_once('/').and_then(read).filter(Self::exists);
        place.ok_or("write it as 2/3 for the second of three shards, of which there can be 255")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    #[serde(flatten)]
    pub place: ShardNumber,
    /// The seconds that a pair of each benchmark last took. All shards of a suite get the same costs.
    #[serde(default)]
    pub costs: BTreeMap<String, f64>,
}

impl Shard {
    /// The benchmarks that other shards measure. Each group stays together, and the order of the groups has no effect.
    pub fn left_to_others(&self, groups: impl IntoIterator<Item = Vec<String>>) -> HashSet<String> {
        let usual = stats::median(self.costs.values().copied()).unwrap_or(1.0);
        // Even a benchmark that cost nothing must count, or one shard would get all such.
        let cost = |name: &String| self.costs.get(name).copied().unwrap_or(usual).max(0.01);
        let mut groups: Vec<(f64, Vec<String>)> = (groups.into_iter())
            .map(|mut group| {
                group.sort();
                (group.iter().map(cost).sum(), group)
            })
            .collect();
        // The costliest group goes first, each to the shard that has the least so far.
        groups.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let (mut loads, mut others) = (vec![0.0_f64; self.place.of.into()], HashSet::new());
        for (cost, group) in groups {
            let Some((load, number)) = loads.iter_mut().zip(1_usize..).min_by(|a, b| a.0.total_cmp(b.0)) else { break };
            *load += cost;
            if number != usize::from(self.place.number) {
                others.extend(group);
            }
        }
        others
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Benchmarks are letters, and each of `groups` is a word.
    fn split(groups: &str, costs: &[(&str, f64)], of: u8) -> Vec<String> {
        let letters = |word: &str| word.chars().map(String::from).collect::<Vec<_>>();
        let own = |number| {
            let costs = costs.iter().map(|(name, cost)| (name.to_string(), *cost)).collect();
            let others =
                Shard { place: ShardNumber { number, of }, costs }.left_to_others(groups.split(' ').map(letters));
            ('a'..='z').filter(|name| groups.contains(*name) && !others.contains(&name.to_string())).collect()
        };
        (1..=of).map(own).collect()
    }

    #[test]
    fn benchmarks_of_unknown_cost_are_dealt_out_in_the_order_of_their_names() {
        assert_eq!(split("a b c d e", &[], 3), ["ad", "be", "c"]);
        assert_eq!(split("e c a d b", &[], 3), ["ad", "be", "c"]);
        assert_eq!(split("a", &[], 3), ["a", "", ""]);
    }

    #[test]
    fn known_costs_are_balanced_and_a_group_stays_together() {
        assert_eq!(split("a b c d e", &[("a", 1.0), ("b", 1.0), ("c", 9.0), ("d", 2.0)], 2), ["c", "abde"]);
        assert_eq!(split("a bcd e f", &[], 2), ["bcd", "aef"]);
    }
}

//! Which of base's benchmarks is which of head's.

use std::collections::{HashMap, HashSet};

use crate::measurement::BenchmarkRun;
use crate::policy::Policy;

pub type Sides<'a> = (Option<&'a BenchmarkRun>, Option<&'a BenchmarkRun>);

/// Head's benchmarks in their order, and then those that base alone has.
pub fn match_sides<'a>(policy: &Policy, base: &'a [BenchmarkRun], head: &'a [BenchmarkRun]) -> Vec<Sides<'a>> {
    let on_head: HashSet<&str> = head.iter().map(|run| run.name.as_str()).collect();
    let mut by_name: HashMap<&str, &BenchmarkRun> = base.iter().map(|run| (run.name.as_str(), run)).collect();
    let mut removed = Vec::new();
    // Only a name that head lacks joins one that base lacks, so a map can take nothing out of the gate.
    for run in base.iter().filter(|run| !on_head.contains(run.name.as_str())) {
        let new_name = policy.new_name(&run.name).and_then(|name| on_head.get(name.as_str()).copied());
        match new_name.filter(|name| !by_name.contains_key(name)) {
            Some(name) => drop(by_name.insert(name, run)),
            None => removed.push((Some(run), None)),
        }
    }
    head.iter().map(|run| (by_name.get(run.name.as_str()).copied(), Some(run))).chain(removed).collect()
}

/// The new benchmarks that have the function and the parameters of a removed one, each with its old name.
pub fn likely_renames<'a>(sides: &[Sides<'a>]) -> HashMap<&'a str, &'a str> {
    let identity = |run: &'a BenchmarkRun| {
        Some((run.details.fingerprint.as_deref()?, run.name.split_once('[').map(|(_, parameters)| parameters)))
    };
    let removed: HashMap<_, &str> = (sides.iter().filter(|(_, head)| head.is_none()))
        .filter_map(|(base, _)| Some((identity((*base)?)?, (*base)?.name.as_str())))
        .collect();
    (sides.iter().filter(|(base, _)| base.is_none()))
        .filter_map(|(_, head)| Some(((*head)?.name.as_str(), *removed.get(&identity((*head)?)?)?)))
        .collect()
}

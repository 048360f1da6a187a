//! Matches base's benchmarks with head's, following renames and moves.

use std::collections::{HashMap, HashSet};

use crate::config::Policy;
use crate::model::BenchmarkRun;

pub type Sides<'a, T = BenchmarkRun> = (Option<&'a T>, Option<&'a T>);

/// All that matching needs of a benchmark, so that a large suite's values need not be held for it.
pub trait Identified {
    fn name(&self) -> &str;
    fn fingerprint(&self) -> Option<&str>;
}

impl Identified for BenchmarkRun {
    fn name(&self) -> &str {
        &self.name
    }

    fn fingerprint(&self) -> Option<&str> {
        self.details.fingerprint.as_deref()
    }
}

/// What a benchmark keeps when it moves or is renamed. `None` where that is not known.
type Identity = for<'a> fn(&'a dyn Identified) -> Option<(&'a str, &'a str)>;

/// The ways to recognise a moved or renamed benchmark, the most reliable first.
const IDENTITIES: [Identity; 4] = [
    // It moved to another file, with its class.
    |run| Some((run.name().split_once("::").filter(|(file, _)| !file.contains('['))?.1, "")),
    |run| Some((function_and_parameters(run.name()), run.fingerprint()?)),
    |run| Some((function_and_parameters(run.name()), "")),
    // Its function has another name, and the same body.
    |run| Some((run.name().find(['[', '(']).map_or("", |start| &run.name()[start..]), run.fingerprint()?)),
];
/// How Go's and asv's benchmark functions begin. In other names, a dot may be no separator.
const FUNCTION_STARTS: [&str; 6] = ["Benchmark", "time_", "timeraw_", "mem_", "peakmem_", "track_"];

/// Head's benchmarks in their order, and then those that base alone has.
pub fn match_sides<'a, T: Identified>(policy: &Policy, base: &'a [T], head: &'a [T]) -> Vec<Sides<'a, T>> {
    match_runs(policy, &base.iter().collect::<Vec<_>>(), head)
}

pub(super) fn match_runs<'a, T: Identified>(policy: &Policy, base: &[&'a T], head: &'a [T]) -> Vec<Sides<'a, T>> {
    let on_head: HashSet<&str> = head.iter().map(|run| run.name()).collect();
    let mut by_name: HashMap<&str, &T> = base.iter().map(|run| (run.name(), *run)).collect();
    let mut removed = Vec::new();
    // A rename applies only from a name that head lacks to one that base lacks, so it cannot hide a benchmark.
    for run in base.iter().copied().filter(|run| !on_head.contains(run.name())) {
        let new_name = policy.new_name(run.name()).and_then(|name| on_head.get(name.as_str()).copied());
        match new_name.filter(|name| !by_name.contains_key(name)) {
            Some(name) => drop(by_name.insert(name, run)),
            None => removed.push(run),
        }
    }
    for identity in IDENTITIES {
        if removed.is_empty() {
            break;
        }
        let added = unique_by(identity, head.iter().filter(|run| !by_name.contains_key(run.name())));
        let gone = unique_by(identity, removed.iter().copied());
        removed.retain(|run| {
            let new = identity(*run).and_then(|key| gone.get(&key)?.and(*added.get(&key)?));
            new.map(|new| by_name.insert(new.name(), run)).is_none()
        });
    }
    let kept = head.iter().map(|run| (by_name.get(run.name()).copied(), Some(run)));
    kept.chain(removed.into_iter().map(|run| (Some(run), None))).collect()
}

/// An identity that several share has `None`, since a guess could compare two different benchmarks.
fn unique_by<'a, T: Identified>(
    identity: Identity,
    runs: impl Iterator<Item = &'a T>,
) -> HashMap<(&'a str, &'a str), Option<&'a T>> {
    let mut found = HashMap::new();
    for (key, run) in runs.filter_map(|run| Some((identity(run)?, run))) {
        found.entry(key).and_modify(|known| *known = None).or_insert(Some(run));
    }
    found
}

/// The name without its file, module, package or class.
fn function_and_parameters(name: &str) -> &str {
    let path = &name[..name.find(['[', '(', ' ']).unwrap_or(name.len())];
    if let Some(end) = path.rfind("::") {
        return &name[end + 2..];
    }
    // Go's packages and parameters both hold dots and slashes, so the first part that names a function is taken.
    let starts = || [0].into_iter().chain(path.match_indices('.').map(|(dot, _)| dot + 1));
    let is_function = |start: &usize| {
        let rest = &path[*start..];
        let is_last = rest.split('/').next().is_some_and(|function| !function.contains('.'));
        is_last && FUNCTION_STARTS.iter().any(|prefix| rest.starts_with(prefix))
    };
    let method = || {
        let (class, method) = (starts().rev().nth(1)?, starts().next_back()?);
        (path[class..].starts_with(char::is_uppercase) && path[method..].starts_with(char::is_alphabetic))
            .then_some(method)
    };
    &name[starts().find(is_function).or_else(method).unwrap_or(0)..]
}

//! Tracks a benchmark by its parameter values, since an id such as `shape0` can mean other values in the next process.

use std::collections::{HashMap, HashSet};

use photofinish_protocol::Benchmark;

/// Maps the worker's own names for benchmarks to digests of their parameter values.
#[derive(Default)]
pub(crate) struct Parameters {
    /// The values that each name stands for in this job.
    wanted: HashMap<String, String>,
    /// The values that each name has in the latest process.
    current: HashMap<String, String>,
    /// The latest process's name for a function with these values.
    by_values: HashMap<(String, String), String>,
    /// Names whose own values have passed to another name.
    displaced: HashSet<String>,
    /// Names that only the other side lists, for values that this side has too.
    adopted: HashSet<String>,
}

fn function_of(name: &str) -> String {
    name.split('[').next().unwrap_or_default().to_owned()
}

impl Parameters {
    pub fn read(&mut self, catalog: &[Benchmark]) {
        (self.current, self.by_values) = Default::default();
        for (name, values) in catalog.iter().filter_map(|one| Some((&one.name, one.parameters.as_ref()?))) {
            self.wanted.entry(name.clone()).or_insert_with(|| values.clone());
            self.current.insert(name.clone(), values.clone());
            self.by_values.insert((function_of(name), values.clone()), name.clone());
        }
    }

    pub fn values(&self, name: &str) -> Option<&String> {
        self.wanted.get(name)
    }

    pub fn want(&mut self, name: &str, values: &str) {
        self.wanted.insert(name.to_owned(), values.to_owned());
    }

    /// What the latest process calls the benchmark. `None` if it has none with those values.
    pub fn resolve<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        // Large values can share a digest, so a missing name is looked up by its values only if it was adopted.
        let differs = |values| self.current.get(name).map_or(self.adopted.contains(name), |current| current != values);
        match self.wanted.get(name) {
            Some(values) if differs(values) => self.name_with(name, values),
            _ => Some(name),
        }
    }

    /// The latest process's name for the function of `name` with these values.
    pub fn name_with(&self, name: &str, values: &str) -> Option<&str> {
        self.by_values.get(&(function_of(name), values.to_owned())).map(String::as_str)
    }

    /// Makes names stand for the values that they have on the other side, where this side has those too.
    pub fn align(&mut self, on_other_side: Vec<(String, String)>) {
        let (known, unknown): (Vec<_>, Vec<_>) =
            on_other_side.into_iter().partition(|(name, values)| self.name_with(name, values).is_some());
        let moved = known.iter().filter(|(name, values)| self.wanted.get(name) != Some(values));
        let taken: HashSet<(String, String)> =
            moved.map(|(name, values)| (function_of(name), values.clone())).collect();
        let is_taken =
            |name: &String| self.values(name).is_some_and(|own| taken.contains(&(function_of(name), own.clone())));
        self.displaced = unknown.into_iter().map(|(name, _)| name).filter(is_taken).collect();
        self.adopted = known.iter().map(|(name, _)| name.clone()).filter(|name| self.values(name).is_none()).collect();
        self.wanted.extend(known);
    }

    /// Whether the benchmark that this side listed under the name now goes by another.
    pub fn is_displaced(&self, name: &str) -> bool {
        self.displaced.contains(name)
    }
}

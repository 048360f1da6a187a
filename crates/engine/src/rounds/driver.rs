//! What a harness must do to be measured in rounds.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::rc::Rc;

use photofinish_core::model::results::Benchmark;

use super::shell::{RoundError, Shell};
use crate::lockstep::driver::LockstepDriver;

/// What one run of the harness is asked for.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Selection {
    pub(crate) program: usize,
    pub(crate) pattern: String,
}

#[derive(Default)]
pub(crate) struct Listed {
    /// The benchmark's name as the harness reports it in results.
    pub own_name: String,
    pub selection: Selection,
    /// The benchmark's result, if listing it has already measured it or seen it fail.
    pub first: Option<Benchmark>,
    /// Why it cannot be measured in lockstep, although its harness can be hooked.
    pub rounds_reason: Option<String>,
}

/// Where the harness has a benchmark.
#[derive(Clone)]
pub(crate) struct Source {
    pub selection: Selection,
    /// As in [`Listed`].
    pub own_name: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Timing,
    Profiling,
}

pub(crate) trait RoundsDriver {
    fn list(&mut self, shell: &Shell<'_>) -> Result<Vec<Listed>, RoundError>;

    fn run(&self, shell: &Shell<'_>, selection: &Selection) -> Result<Vec<Benchmark>, RoundError>;

    /// Drives the listed benchmarks through a hook, if the harness has one. `sources` has them by their rows' names.
    fn in_lockstep(&self, _sources: HashMap<String, Source>, _: Purpose) -> Option<Rc<dyn LockstepDriver>> {
        None
    }

    /// The versions of the checkout's third-party packages.
    fn packages(&self, _checkout: &Path) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}

/// Escapes `text` for a regex, in a way that POSIX, Go and Rust all read alike.
pub(crate) fn literal(text: &str) -> String {
    text.chars().flat_map(|c| r".[\()*+?{|^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

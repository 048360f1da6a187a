//! What a harness must do to be measured in rounds.

use std::collections::BTreeMap;
use std::path::Path;

use photofinish_core::model::results::Benchmark;

use super::shell::{RoundError, Shell};

/// What one run of the harness is asked for.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Selection {
    pub(crate) program: usize,
    pub(crate) pattern: String,
}

pub(crate) struct Listed {
    /// The benchmark's name as the harness reports it in results.
    pub own_name: String,
    pub selection: Selection,
    /// The benchmark's result, if listing it has already measured it or seen it fail.
    pub first: Option<Benchmark>,
}

pub(crate) trait RoundsDriver {
    fn list(&mut self, shell: &Shell<'_>) -> Result<Vec<Listed>, RoundError>;

    fn run(&self, shell: &Shell<'_>, selection: &Selection) -> Result<Vec<Benchmark>, RoundError>;

    /// The versions of the checkout's third-party packages.
    fn packages(&self, _checkout: &Path) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}

/// Escapes `text` for a regex, in a way that POSIX, Go and Rust all read alike.
pub(crate) fn literal(text: &str) -> String {
    text.chars().flat_map(|c| r".[\()*+?{|^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

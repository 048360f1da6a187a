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
    /// As the results of a run name it.
    pub own_name: String,
    pub selection: Selection,
    /// Where the listing has already measured it, or seen it fail.
    pub first: Option<Benchmark>,
}

pub(crate) trait RoundsDriver {
    fn list(&mut self, shell: &Shell<'_>) -> Result<Vec<Listed>, RoundError>;

    fn run(&self, shell: &Shell<'_>, selection: &Selection) -> Result<Vec<Benchmark>, RoundError>;

    /// Third-party versions.
    fn packages(&self, _checkout: &Path) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}

/// A pattern for this text alone. POSIX, Go and Rust all read it alike.
pub(crate) fn literal(text: &str) -> String {
    text.chars().flat_map(|c| r".[\()*+?{|^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

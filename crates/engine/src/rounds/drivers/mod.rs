//! How each harness lists and runs its benchmarks. A new one is a file here, and a line in [`driver`].

mod command;
mod criterion;
mod file;
mod go;
mod google_benchmark;

use std::collections::BTreeMap;
use std::path::Path;

use photofinish_core::config::Harness;
use photofinish_core::results::Benchmark;

use super::shell::{Shell, Trouble};

/// What one run of the harness is asked for.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Selection {
    program: usize,
    pattern: String,
}

pub(super) struct Listed {
    /// As the results of a run name it.
    pub own_name: String,
    pub selection: Selection,
    /// Where the listing has already measured it, or seen it fail.
    pub first: Option<Benchmark>,
}

pub(super) trait Driver {
    fn list(&mut self, shell: &Shell<'_>) -> Result<Vec<Listed>, Trouble>;

    fn run(&self, shell: &Shell<'_>, selection: &Selection) -> Result<Vec<Benchmark>, Trouble>;

    /// Third-party versions.
    fn packages(&self, _checkout: &Path) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}

pub(super) fn driver(harness: Harness) -> Box<dyn Driver> {
    match harness {
        Harness::Criterion => Box::<criterion::Criterion>::default(),
        Harness::GoogleBenchmark => Box::new(google_benchmark::GoogleBenchmark),
        Harness::Go => Box::<go::Go>::default(),
        Harness::File => Box::new(file::File),
        // The last two go in lockstep, and never come here.
        Harness::Command | Harness::Pytest | Harness::Native => Box::new(command::Command),
    }
}

/// A pattern for this text alone. POSIX, Go and Rust all read it alike.
fn literal(text: &str) -> String {
    text.chars().flat_map(|c| r".[\()*+?{|^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

//! Detects when a restored cache may be why a job's sides differ, or why one of them is broken.

use std::collections::HashSet;

use photofinish_core::comparison::PackageDifference;
use photofinish_core::model::{Measurement, Problem, Run, Sha, Side};
use photofinish_core::planning::Commands;
use photofinish_core::{judge, text};
use photofinish_git::Mirror;

use crate::EngineError;

/// The files in which projects declare their dependencies.
const MANIFESTS: [&str; 8] = [
    "*.toml",
    "*.lock",
    "*requirements*",
    "*constraints*",
    "*setup.py",
    "*setup.cfg",
    "*environment*.y*ml",
    "*Pipfile",
];

#[derive(Default)]
pub(crate) struct RestoredCache {
    /// The sides for which a cache entry was restored.
    sides: Vec<Side>,
    /// The names and versions in the lines of manifests that head changes.
    changed_words: HashSet<String>,
    /// Both sides are as they were when their packages last passed the check.
    pub is_checked: bool,
}

impl RestoredCache {
    pub(crate) fn new(sides: Vec<Side>, mirror: &Mirror, base: &Sha, head: &Sha) -> Result<Self, EngineError> {
        let lines = if sides.is_empty() { Vec::new() } else { mirror.changed_lines(base, head, &MANIFESTS)? };
        Ok(Self { sides, changed_words: lines.iter().flat_map(|line| words(line)).collect(), is_checked: false })
    }

    /// A package that only head's set-up commands name is meant to differ.
    pub fn explain_by(&mut self, base: &Commands, head: &Commands) {
        let of = |commands: &Commands| {
            commands.setup.iter().flat_map(|script| words(script.as_str())).collect::<HashSet<_>>()
        };
        self.changed_words.extend(of(head).difference(&of(base)).cloned());
    }

    pub fn includes(&self, side: Side) -> bool {
        self.sides.contains(&side)
    }

    /// The benchmarks that failed on a restored side. A cached build script may not have written a file that they need.
    pub fn suspect_failures(&self, measurement: &Measurement) -> Vec<(Side, String)> {
        let runs = self.sides.iter().filter_map(|side| Some((*side, measurement.side(*side)?)));
        let benchmarks = runs.flat_map(|(side, run)| run.benchmarks.iter().map(move |benchmark| (side, benchmark)));
        // A new benchmark is expected to fail on base.
        let failed = benchmarks.filter(|(_, run)| run.outcome.failure().is_some() && !run.details.borrowed);
        failed.map(|(side, run)| (side, run.name.clone())).collect()
    }

    /// Blames the cache if a restored side has a `problem`, which is why it could not be set up or started.
    pub fn check_side(&self, side: Side, problem: Option<&Problem>) -> Result<(), EngineError> {
        let problem = problem.filter(|_| self.includes(side));
        problem.map_or(Ok(()), |problem| Err(EngineError::SuspectCache(problem.message.clone())))
    }

    /// Blames the cache for a broken side or an unexplained package difference. Call it between listing and measuring.
    pub fn check(&self, base: Option<&Run>, head: &Run) -> Result<(), EngineError> {
        self.check_side(Side::Base, base.and_then(|base| base.problem.as_ref()))?;
        self.check_side(Side::Head, head.problem.as_ref())?;
        let Some(base) = base.filter(|_| !self.sides.is_empty() && !self.is_checked) else { return Ok(()) };
        let differences = judge::package_differences(base, head);
        let unexplained: Vec<String> =
            differences.iter().filter(|difference| !self.explains(difference)).map(ToString::to_string).collect();
        if unexplained.is_empty() {
            return Ok(());
        }
        let unexplained = text::shorten(&unexplained.join(", "), 300);
        Err(EngineError::SuspectCache(format!("packages differ that head does not change: {unexplained}")))
    }

    /// Whether head's manifest changes name the package or its versions. A lock file often changes only the version.
    fn explains(&self, PackageDifference { name, base, head }: &PackageDifference) -> bool {
        let is_changed = |text: &String| words(text).any(|word| self.changed_words.contains(&word));
        is_changed(name) || [base, head].into_iter().flatten().all(is_changed)
    }
}

/// Splits `text` into normalised words. Python treats `-`, `_` and `.` in a package's name as equal.
fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"-_.+".contains(letter));
    words.filter(|word| !word.is_empty()).map(|word| word.to_lowercase().replace(['_', '.'], "-"))
}

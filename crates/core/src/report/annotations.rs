//! The annotations that a pull request's diff shows: the changed functions that a regression's time went to.

use std::collections::HashSet;

use crate::comparison::Comparison;
use crate::stats::verdict::Status;
use crate::{display, text};

/// More would bury the diff.
const MOST_ANNOTATIONS: usize = 10;

/// A warning on one line of a file. Its texts are plain.
pub struct Annotation {
    pub path: String,
    pub line: u32,
    pub title: String,
    pub message: String,
}

/// A function that slows several benchmarks is annotated once, with the worst of them.
pub fn annotations(comparison: &Comparison) -> Vec<Annotation> {
    let regressions = comparison.benchmarks.iter().filter(|row| row.status == Status::Regression);
    let causes = regressions.flat_map(|row| row.causes().map(move |function| (row, function)));
    let mut seen = HashSet::new();
    let annotations = causes.filter(|(_, function)| function.changed).filter_map(|(row, function)| {
        let (path, line) =
            function.file.clone().zip(function.changed_line.or(function.busiest_line).or(function.line))?;
        let [base, head] = [function.base, function.head].map(|time| display::quantity(time, "ns"));
        seen.insert((&function.file, &function.name)).then(|| Annotation {
            path,
            line,
            title: format!("{} in {}", function.signed_change(), function.name),
            message: format!(
                "Its own time has grown from {base} to {head} in each call of {}, which is {}.",
                text::shorten(&row.title(), 300),
                row.display.as_deref().unwrap_or("slower")
            ),
        })
    });
    annotations.take(MOST_ANNOTATIONS).collect()
}

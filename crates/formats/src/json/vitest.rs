//! `vitest bench --outputJson`. Times are in milliseconds.

use serde::Deserialize;

use super::{Document, Number, Outline, numbers};
use crate::collector::{Case, Collector, Figure};
use crate::error::Result;

#[derive(Deserialize)]
struct Report {
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    groups: Vec<Group>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    /// Starts with the file's relative path. The report's `filepath` is absolute, so it is not used.
    full_name: String,
    benchmarks: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    median: Option<Number>,
    mean: Option<Number>,
    samples: Option<Vec<Number>>,
}

pub(crate) fn fits(outline: &Outline<'_>) -> bool {
    outline.has(1, "files") && outline.has(2, "groups")
}

pub(crate) fn read(document: &Document<'_>, out: &mut Collector) -> Result<()> {
    for group in document.parse::<Report>()?.files.into_iter().flat_map(|file| file.groups) {
        for entry in group.benchmarks {
            let file = group.full_name.split(" > ").next().map(str::to_owned);
            let case = Case { file, ..Case::new(format!("{} > {}", group.full_name, entry.name)) };
            // Without samples, some versions write a median of 0.
            let median = entry.median.filter(|median| median.0 > 0.0);
            out.add(match median.or(entry.mean) {
                Some(time) => case.with([Figure::new("ms").value(time.0).samples(numbers(entry.samples))]),
                None => case.failed("it has no statistics, as when it throws"),
            })?;
        }
    }
    Ok(())
}

//! pytest-codspeed's results in wall-time mode. It keeps no samples.

use serde::Deserialize;

use super::{Document, Number, Outline};
use crate::collector::{Case, Collector, Figure};
use crate::error::Result;

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    benchmarks: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    uri: String,
    stats: Stats,
}

#[derive(Deserialize)]
struct Stats {
    median_ns: Number,
}

pub(crate) fn fits(outline: &Outline<'_>) -> bool {
    outline.has(1, "instrument") || (outline.has(1, "benchmarks") && outline.has(2, "uri"))
}

pub(crate) fn read(document: &Document<'_>, out: &mut Collector) -> Result<()> {
    for Entry { uri, stats } in document.parse::<File>()?.benchmarks {
        let (file, test) = uri.split_once("::").unwrap_or((&uri, ""));
        // Outside a git repository the path is absolute, and would differ from one checkout to the next.
        let is_absolute = file.starts_with('/') || file.get(1..2) == Some(":");
        let file = if is_absolute { file.rsplit(['/', '\\']).next().unwrap_or(file) } else { file };
        let name = if test.is_empty() { file.to_owned() } else { format!("{file}::{test}") };
        out.add(
            Case { file: Some(file.to_owned()), ..Case::new(name) }.with([Figure::new("ns").value(stats.median_ns.0)]),
        )?;
    }
    Ok(())
}

//! pytest-benchmark's `--benchmark-json` and `--benchmark-save`. Times are in seconds a call.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{Document, Number, Outline, numbers, parameters};
use crate::collector::{Case, Collector, Figure};
use crate::error::Result;

#[derive(Deserialize)]
struct File {
    benchmarks: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    /// Used in place of `name`, which can repeat across files.
    fullname: String,
    params: Option<BTreeMap<String, Value>>,
    extra_info: Option<BTreeMap<String, Value>>,
    stats: Stats,
}

#[derive(Deserialize)]
struct Stats {
    median: Option<Number>,
    mean: Option<Number>,
    data: Option<Vec<Number>>,
}

pub(crate) fn fits(outline: &Outline<'_>) -> bool {
    outline.has(1, "benchmarks") && (outline.has(2, "fullname") || outline.has(1, "machine_info"))
}

pub(crate) fn read(document: &Document<'_>, out: &mut Collector) -> Result<()> {
    for Entry { fullname, params, extra_info, stats } in document.parse::<File>()?.benchmarks {
        let time =
            Figure::new("s").value(stats.median.or(stats.mean).map(|value| value.0)).samples(numbers(stats.data));
        let further = (extra_info.into_iter().flatten()).filter_map(|(key, value)| {
            let name = if key == "time" || key.is_empty() { format!("extra_info.{key}") } else { key };
            Some(Figure::named(&name, "").value(value.as_f64()?))
        });
        let file = fullname.split_once("::").map(|(file, _)| file.to_owned());
        out.add(Case { file, parameters: parameters(params), ..Case::new(fullname) }.with([time]).with(further))?;
    }
    Ok(())
}

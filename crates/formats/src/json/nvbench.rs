//! nvbench's `--json`, before and since version 1 of its layout. Numbers are strings, and times are in seconds.

use serde::Deserialize;
use serde_json::Value;

use super::{Document, Number, Outline, plain_text};
use crate::collector::{Case, Collector, Figure};
use crate::error::Result;

/// The summaries that can give a state's time, best first. Old files have names where new ones have tags.
const TIMES: [&str; 7] = [
    "nv/cold/time/gpu/median",
    "nv/cold/time/gpu/mean",
    "Average GPU Time (Cold)",
    "nv/cpu_only/time/cpu/median",
    "nv/cpu_only/time/cpu/mean",
    "nv/batch/time/gpu/mean",
    "Average GPU Time (Batch)",
];
const FURTHER: [(&str, &str, [&str; 2]); 4] = [
    ("cpu_time", "s", ["nv/cold/time/cpu/mean", "Average CPU Time (Cold)"]),
    ("batch_time", "s", ["nv/batch/time/gpu/mean", "Average GPU Time (Batch)"]),
    ("throughput", "B/s", ["nv/cold/bw/global/bytes_per_second", "Average Global Memory Throughput"]),
    ("items_per_second", "items/s", ["nv/cold/bw/item_rate", "Element Throughput"]),
];

#[derive(Deserialize)]
struct File {
    benchmarks: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    states: Value,
}

pub(crate) fn fits(outline: &Outline<'_>) -> bool {
    outline.has(1, "benchmarks") && outline.has(2, "states")
}

pub(crate) fn read(document: &Document<'_>, out: &mut Collector) -> Result<()> {
    for entry in document.parse::<File>()?.benchmarks {
        for (state_name, state) in named(&entry.states, "name") {
            let summaries = named(&state["summaries"], "tag");
            let figure = |tag: &str| {
                let (_, summary) = summaries.iter().find(|(name, _)| *name == tag)?;
                let values = named(summary.get("data").unwrap_or(summary), "name");
                Number::of(&values.iter().find(|(name, _)| *name == "value")?.1["value"])
            };
            let mut case = Case::new(format!("{} {state_name}", entry.name).trim_end());
            let axes = named(&state["axis_values"], "name");
            case.parameters.extend(axes.into_iter().map(|(name, axis)| (name.to_owned(), plain_text(&axis["value"]))));
            let further = (FURTHER.iter()).filter_map(|(name, unit, tags)| {
                Some(Figure::named(name, unit).value(tags.iter().find_map(|tag| figure(tag))?))
            });
            let reason = state["skip_reason"].as_str().unwrap_or_default();
            out.add(match TIMES.iter().find_map(|tag| figure(tag)) {
                // nvbench records an exception as a skip.
                _ if state["is_skipped"] == true && reason.starts_with("Unexpected error") => case.failed(reason),
                _ if state["is_skipped"] == true => case.skipped(reason),
                Some(time) => case.with([Figure::new("s").value(time)]).with(further),
                None => case.failed("nvbench recorded no time"),
            })?;
        }
    }
    Ok(())
}

/// The entries of an object, or those of an array that hold their own names under `key`.
fn named<'a>(collection: &'a Value, key: &str) -> Vec<(&'a str, &'a Value)> {
    match collection {
        Value::Object(entries) => entries.iter().map(|(name, entry)| (name.as_str(), entry)).collect(),
        Value::Array(entries) => entries.iter().map(|entry| (entry[key].as_str().unwrap_or_default(), entry)).collect(),
        _ => Vec::new(),
    }
}

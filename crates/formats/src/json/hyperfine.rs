//! hyperfine's `--export-json`. Times are in seconds, whatever `-u` says.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::Value;

use super::{Document, Number, Outline, numbers, parameters};
use crate::collector::{Case, Collector, Figure};
use crate::error::Result;

#[derive(Deserialize)]
struct File {
    results: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    command: String,
    median: Option<Number>,
    mean: Option<Number>,
    user: Option<Number>,
    system: Option<Number>,
    times: Option<Vec<Number>>,
    memory_usage_byte: Option<Vec<Number>>,
    /// An entry is `null` if a signal ended that run.
    #[serde(default)]
    exit_codes: Vec<Option<i64>>,
    parameters: Option<BTreeMap<String, Value>>,
}

pub(crate) fn fits(outline: &Outline<'_>) -> bool {
    outline.has(1, "results") && outline.has(2, "command")
}

pub(crate) fn read(document: &Document<'_>, out: &mut Collector) -> Result<()> {
    let entries = document.parse::<File>()?.results;
    let mut uses = HashMap::<String, usize>::new();
    entries.iter().for_each(|entry| *uses.entry(entry.command.clone()).or_default() += 1);
    for entry in entries {
        let is_shared = uses.get(&entry.command).is_some_and(|count| *count > 1);
        let mut case = Case { parameters: parameters(entry.parameters), ..Case::new(entry.command) };
        // Entries share a command if a parameter appears only in `--prepare`, so the parameters join the name.
        if is_shared {
            case.name_by_parameters();
        }
        let time =
            Figure::new("s").value(entry.median.or(entry.mean).map(|value| value.0)).samples(numbers(entry.times));
        let cpu = [("user_time", entry.user), ("system_time", entry.system)];
        let cpu = cpu.into_iter().filter_map(|(name, time)| Some(Figure::named(name, "s").value(time?.0)));
        let memory = entry.memory_usage_byte.map(|bytes| Figure::new("B").samples(numbers(Some(bytes))));
        out.add(match entry.exit_codes.iter().find(|code| **code != Some(0)) {
            Some(Some(code)) => case.failed(format!("it exited with code {code}")),
            Some(None) => case.failed("a signal ended it"),
            None => case.with([time]).with(cpu).with(memory),
        })?;
    }
    Ok(())
}

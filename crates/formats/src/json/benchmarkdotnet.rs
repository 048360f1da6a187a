//! BenchmarkDotNet's JSON exporters. Times are in nanoseconds.

use std::collections::HashMap;

use lazy_regex::regex_captures;
use serde::Deserialize;

use super::{Document, Number, Outline, numbers};
use crate::collector::{Case, Collector, Figure};
use crate::error::Result;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct File {
    benchmarks: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry {
    display_info: Option<String>,
    full_name: Option<String>,
    namespace: Option<String>,
    r#type: Option<String>,
    method: Option<String>,
    /// Written as `N=10&Text=a`.
    parameters: Option<String>,
    statistics: Option<Statistics>,
    memory: Option<Memory>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Statistics {
    original_values: Option<Vec<Number>>,
    median: Option<Number>,
    mean: Option<Number>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Memory {
    bytes_allocated_per_operation: Option<Number>,
}

impl Entry {
    fn case(&self) -> Case {
        let parts = [&self.namespace, &self.r#type, &self.method].into_iter().flatten().filter(|part| !part.is_empty());
        let mut case = Case::new(parts.cloned().collect::<Vec<_>>().join("."));
        let parameters = self.parameters.iter().flat_map(|all| all.split('&')).filter_map(|one| one.split_once('='));
        case.parameters.extend(parameters.map(|(name, value)| (name.to_owned(), value.to_owned())));
        match &self.full_name {
            Some(name) => case.name.clone_from(name),
            None => case.name_by_parameters(),
        }
        case
    }

    /// The job's name, or its settings if it is unnamed, since BenchmarkDotNet then makes up a random name.
    fn job(&self) -> Option<&str> {
        let (_, job) = self.display_info.as_deref()?.split_once(": ")?;
        let job = job.split_once(" [").map_or(job, |(job, _)| job);
        Some(regex_captures!(r"^Job-[A-Z]+\((.*)\)$", job).map_or(job, |(_, settings)| settings))
    }
}

pub(crate) fn fits(outline: &Outline<'_>) -> bool {
    outline.has(1, "Benchmarks") && (outline.has(1, "HostEnvironmentInfo") || outline.has(2, "Statistics"))
}

pub(crate) fn read(document: &Document<'_>, out: &mut Collector) -> Result<()> {
    let entries = document.parse::<File>()?.benchmarks;
    let mut jobs = HashMap::<String, usize>::new();
    entries.iter().for_each(|entry| *jobs.entry(entry.case().name).or_default() += 1);
    for entry in entries {
        let mut case = entry.case();
        if let Some(job) = entry.job().filter(|_| jobs.get(&case.name).is_some_and(|count| *count > 1)) {
            case.name += &format!(" [{job}]");
        }
        let allocated = entry.memory.and_then(|memory| memory.bytes_allocated_per_operation);
        out.add(match entry.statistics {
            Some(Statistics { original_values, median, mean }) => case
                .with([Figure::new("ns").value(median.or(mean).map(|value| value.0)).samples(numbers(original_values))])
                .with(allocated.map(|bytes| Figure::named("allocated", "B").value(bytes.0))),
            None => case.failed("it has no statistics, as when it throws"),
        })?;
    }
    Ok(())
}

//! Google Benchmark's JSON: a row for each repetition, and rows of aggregates.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use lazy_regex::regex_captures;
use photofinish_core::model::results::Status;
use photofinish_core::model::{Better, units};
use serde::Deserialize;
use serde_json::Value;

use super::{Document, Number, Outline};
use crate::collector::{Case, Collector, Figure};
use crate::error::{ParseError, Result};

/// Numeric keys that describe a row. Any other numeric key is a user's counter.
const NON_COUNTER_KEYS: [&str; 4] = ["repetitions", "repetition_index", "threads", "iterations"];

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    benchmarks: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    name: String,
    run_name: Option<String>,
    run_type: Option<String>,
    aggregate_name: Option<String>,
    family_index: Option<u64>,
    per_family_instance_index: Option<u64>,
    real_time: Option<Number>,
    cpu_time: Option<Number>,
    time_unit: Option<String>,
    #[serde(default)]
    error_occurred: bool,
    error_message: Option<String>,
    skip_message: Option<String>,
    #[serde(flatten)]
    rest: BTreeMap<String, Value>,
}

#[derive(Default)]
struct Gathered {
    failure: Option<(Status, String)>,
    metrics: IndexMap<String, Values>,
}

#[derive(Default)]
struct Values {
    samples: Vec<f64>,
    median: Option<f64>,
    mean: Option<f64>,
}

pub(crate) fn fits(outline: &Outline<'_>) -> bool {
    outline.has(1, "benchmarks") && (outline.has(2, "real_time") || outline.has(1, "context"))
}

pub(crate) fn read(document: &Document<'_>, out: &mut Collector) -> Result<()> {
    let mut cases = IndexMap::<_, Gathered>::new();
    for row in document.parse::<File>()?.benchmarks {
        let (name, aggregate) = identify(&row);
        // Other aggregates are skipped: the spread, complexity fits and the user's own statistics.
        if aggregate.as_deref().is_some_and(|aggregate| !["mean", "median"].contains(&aggregate)) {
            continue;
        }
        // The key includes the indices, since two benchmarks can be registered under one name.
        let case = cases.entry((row.family_index, row.per_family_instance_index, name)).or_default();
        if row.error_occurred {
            case.failure = Some((Status::Failed, row.error_message.unwrap_or_default()));
            continue;
        }
        // A counter can be named `skipped` too, so only a boolean marks a skip.
        if row.rest.get("skipped") == Some(&Value::Bool(true)) {
            case.failure.get_or_insert((Status::Skipped, row.skip_message.unwrap_or_default()));
            continue;
        }
        let unit = row.time_unit.as_deref().unwrap_or("ns");
        let refuse = |cause: &str| ParseError::new(format!("benchmark {:?}: {cause}", row.name));
        let factor = units::nanoseconds(unit).ok_or_else(|| refuse(&format!("{unit:?} is no unit of time")))?;
        let real_time = row.real_time.ok_or_else(|| refuse("it has no real_time"))?;
        let times = [("time", Some(real_time)), ("cpu_time", row.cpu_time)];
        let times = times.into_iter().filter_map(|(name, time)| Some((name.to_owned(), time?.0 * factor)));
        let counters =
            (row.rest.iter().filter(|(key, _)| !NON_COUNTER_KEYS.contains(&key.as_str()) && *key != "label"))
                .map(|(key, value)| (if key == "time" { "time counter" } else { key }, value))
                .filter_map(|(key, value)| Some((key.to_owned(), Number::of(value)?)));
        for (metric, value) in times.chain(counters) {
            let values = case.metrics.entry(metric).or_default();
            match aggregate.as_deref() {
                None => values.samples.push(value),
                Some("median") => values.median = Some(value),
                Some(_) => values.mean = Some(value),
            }
        }
    }
    // Random interleaving shuffles the rows. Sorting gives a repeated name the same `#2` suffix in every run.
    cases.sort_by(|(a, b, _), _, (c, d, _), _| (a, b).cmp(&(c, d)));
    for ((.., name), Gathered { failure, metrics }) in cases {
        let figures = metrics.into_iter().map(|(metric, Values { samples, median, mean })| {
            let figure = match metric.as_str() {
                "time" | "cpu_time" => Figure::named(&metric, "ns"),
                "bytes_per_second" => Figure::named(&metric, "B/s"),
                "items_per_second" => Figure::named(&metric, "items/s"),
                _ => Figure::named(&metric, "").better(metric.ends_with("_per_second").then_some(Better::Higher)),
            };
            figure.value(median.or(mean)).samples(samples)
        });
        let parameters = (name.split('/').skip(1).enumerate())
            .filter(|(_, part)| !["real_time", "manual_time", "process_time"].contains(part))
            .map(|(index, part)| match part.split_once(':') {
                Some((key, value)) => (key.to_owned(), value.to_owned()),
                None => (index.to_string(), part.to_owned()),
            })
            .collect();
        out.add(Case { name, parameters, failure, ..Case::default() }.with(figures))?;
    }
    Ok(())
}

/// The benchmark's name, and which aggregate the row is. Old versions tell that by a suffix alone.
fn identify(row: &Row) -> (String, Option<String>) {
    let by_suffix = regex_captures!(r"^(.+)_(mean|median|stddev|cv|BigO|RMS)$", &row.name)
        .filter(|_| row.run_type.as_deref() != Some("iteration"));
    let name = row.run_name.as_deref().or(by_suffix.map(|(_, name, _)| name)).unwrap_or(&row.name);
    let aggregate =
        row.aggregate_name.as_deref().filter(|name| !name.is_empty()).or(by_suffix.map(|(.., suffix)| suffix));
    (name.to_owned(), aggregate.map(str::to_owned))
}

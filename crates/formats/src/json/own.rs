//! Photofinish's own results JSON, which `parse` and `photofinish-suite` print.

use std::collections::BTreeMap;

use photofinish_core::model::Better;
use photofinish_core::model::results::Status;
use serde::Deserialize;
use serde_json::Value;

use super::{Document, Number, Outline, numbers, parameters};
use crate::collector::{Case, Collector, Figure};
use crate::error::Result;

#[derive(Deserialize)]
struct File {
    benchmarks: Vec<Entry>,
    problem: Option<String>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    #[serde(default)]
    status: Status,
    reason: Option<String>,
    file: Option<String>,
    parameters: Option<BTreeMap<String, Value>>,
    #[serde(default)]
    metrics: Vec<Metric>,
}

#[derive(Deserialize)]
struct Metric {
    name: String,
    #[serde(default)]
    unit: String,
    better: Option<Better>,
    value: Option<Number>,
    samples: Option<Vec<Number>>,
    #[serde(default)]
    gated: bool,
}

pub(crate) fn fits(outline: &Outline<'_>) -> bool {
    // `gate` rules out a comparison's JSON, whose benchmarks have statuses too.
    outline.has(1, "benchmarks")
        && !outline.has(1, "gate")
        && (outline.has(2, "metrics") || outline.has(2, "status") || !outline.has(2, "name"))
}

pub(crate) fn read(document: &Document<'_>, out: &mut Collector) -> Result<()> {
    let File { benchmarks, problem } = document.parse()?;
    problem.iter().for_each(|problem| out.fail_run(problem));
    for entry in benchmarks {
        let figures = entry.metrics.into_iter().map(|metric| {
            (Figure::named(&metric.name, &metric.unit).better(metric.better).gated(metric.gated))
                .value(metric.value.map(|value| value.0))
                .samples(numbers(metric.samples))
        });
        out.add(Case {
            name: entry.name,
            file: entry.file,
            parameters: parameters(entry.parameters),
            figures: figures.collect(),
            failure: (entry.status != Status::Ok).then(|| (entry.status, entry.reason.unwrap_or_default())),
        })?;
    }
    Ok(())
}

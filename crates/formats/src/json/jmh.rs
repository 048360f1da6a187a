//! JMH's `-rf json`. The unit says whether a score is a time or a throughput.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{Document, Entries, Number, Outline, parameters};
use crate::collector::{Case, Collector, Figure};
use crate::error::Result;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    benchmark: String,
    mode: Option<String>,
    threads: Option<u32>,
    params: Option<BTreeMap<String, Value>>,
    primary_metric: Metric,
    #[serde(default)]
    secondary_metrics: Entries<Metric>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metric {
    score: Option<Number>,
    score_unit: String,
    #[serde(default)]
    score_percentiles: BTreeMap<String, Number>,
    /// By fork, and then by iteration. Sampling mode has a histogram instead.
    raw_data: Option<Vec<Vec<Number>>>,
}

impl Metric {
    fn fill(self, figure: Figure) -> Figure {
        let median = self.score_percentiles.get("50.0").copied().or(self.score);
        let samples = self.raw_data.into_iter().flatten().flatten().map(|sample| sample.0);
        figure.value(median.map(|value| value.0)).samples(samples.collect())
    }
}

pub(crate) fn fits(outline: &Outline<'_>) -> bool {
    outline.is_array && (outline.has(1, "primaryMetric") || outline.has(1, "jmhVersion"))
}

pub(crate) fn read(document: &Document<'_>, out: &mut Collector) -> Result<()> {
    for entry in document.parse::<Vec<Entry>>()? {
        let mut case = Case { parameters: parameters(entry.params), ..Case::new(entry.benchmark) };
        case.name_by_parameters();
        let threads = entry.threads.filter(|count| *count > 1).map(|count| format!("{count} threads"));
        let setting: Vec<String> = entry.mode.into_iter().chain(threads).collect();
        if !setting.is_empty() {
            case.name += &format!(" [{}]", setting.join(", "));
        }
        let main = Figure::new(&entry.primary_metric.score_unit);
        let further = entry.secondary_metrics.0.into_iter().map(|(name, metric)| {
            let name = name.trim_start_matches('·');
            let is_taken = ["time", "throughput", "value"].contains(&name);
            let name = if is_taken { format!("secondary {name}") } else { name.to_owned() };
            let figure = Figure::named(&name, &metric.score_unit);
            metric.fill(figure)
        });
        out.add(case.with([entry.primary_metric.fill(main)]).with(further))?;
    }
    Ok(())
}

//! The Bencher Metric Format. It has no units, apart from those of Bencher's built-in measures.

use photofinish_core::model::Better;
use serde::Deserialize;

use super::{Document, Entries, Number, Outline};
use crate::collector::{Case, Collector, Figure};
use crate::error::Result;

#[derive(Deserialize)]
struct Measure {
    value: Number,
}

pub(crate) fn fits(outline: &Outline<'_>) -> bool {
    // github-action-benchmark's history has `value` at the same depth, but with a `unit` beside it.
    !outline.is_array && outline.has(3, "value") && !outline.has(3, "unit")
        || outline.has(3, "value") && outline.has(2, "latency")
}

pub(crate) fn read(document: &Document<'_>, out: &mut Collector) -> Result<()> {
    for (name, measures) in document.parse::<Entries<Entries<Measure>>>()?.0 {
        let mut figures: Vec<Figure> = (measures.0.into_iter())
            .map(|(measure, Measure { value })| {
                let figure = match measure.to_lowercase().replace([' ', '_'], "-").as_str() {
                    "latency" => Figure::new("ns"),
                    "throughput" => Figure::new("ops/s"),
                    "build-time" => Figure::named(&measure, "s"),
                    "file-size" => Figure::named(&measure, "B"),
                    "instructions" | "estimated-cycles" => Figure::named(&measure, "").better(Better::Lower),
                    // This measure's unit is unknown, so it must not take the name of our `time` metric.
                    "time" => Figure::named("time measure", "").better(Better::Lower),
                    _ => Figure::named(&measure, ""),
                };
                figure.value(value.0).gated(true)
            })
            .collect();
        figures.sort_by_key(|figure| !figure.is_time());
        out.add(Case::new(name).with(figures))?;
    }
    Ok(())
}

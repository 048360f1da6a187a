//! Compares variants: different implementations of the same work within one commit.

use std::collections::HashMap;

use crate::comparison::VariantRow;
use crate::config::Threshold;
use crate::display;
use crate::model::{Metric, Outcome, Run, TIME};
use crate::stats::verdict;

/// Each process timed all of a group's variants, so their ratio is taken process by process.
pub(super) fn compare(run: &Run, threshold: Threshold) -> Vec<VariantRow> {
    let mut references = HashMap::new();
    let rows = run.benchmarks.iter().filter_map(|benchmark| {
        let variant = benchmark.variant.as_ref()?;
        let time = benchmark.metric(TIME).filter(|_| benchmark.outcome == Outcome::Ok);
        let (label, reference) = *references.entry(&variant.group).or_insert((&variant.label, time));
        let (reference, time) = reference.zip(time).filter(|_| *label != variant.label)?;
        let verdict = verdict::decide(&Metric::pair_speedups(reference, time), threshold, 1);
        Some(VariantRow {
            group: variant.group.clone(),
            reference: label.clone(),
            reference_ns: reference.value()?,
            variant: variant.label.clone(),
            variant_ns: reference.value()? / verdict.speedup?,
            variant_median_ns: time.value(),
            speedup: verdict.speedup?,
            display: display::speedup(verdict.speedup?, "ns"),
            interval: verdict.interval,
        })
    });
    rows.collect()
}

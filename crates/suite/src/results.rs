//! Stand-alone results, as JSON or as a table.

use photofinish_bench::{Measured, Stop};
use photofinish_core::report::{Align, Table};
use photofinish_core::{display, stats};
use serde_json::{Value, json};

pub struct CaseResult {
    pub name: String,
    pub outcome: Result<Measured, Stop>,
}

/// The Results form: a status and the metrics of each benchmark.
pub fn to_json(results: &[CaseResult]) -> Value {
    let benchmarks: Vec<Value> = (results.iter())
        .map(|CaseResult { name, outcome }| match outcome {
            Ok(measured) => json!({"name": name, "status": "ok", "metrics": metrics(measured)}),
            Err(Stop::Skipped(reason)) => json!({"name": name, "status": "skipped", "reason": reason, "metrics": []}),
            Err(Stop::Failed(reason)) => json!({"name": name, "status": "failed", "reason": reason, "metrics": []}),
        })
        .collect();
    json!({"benchmarks": benchmarks})
}

pub fn to_table(results: &[CaseResult]) -> Table {
    let mut table = Table::new(&[
        ("Case", Align::Left),
        ("Time", Align::Right),
        ("Throughput", Align::Right),
        ("Ratio", Align::Right),
        ("", Align::Left),
    ]);
    for CaseResult { name, outcome } in results {
        let cell = |wanted: &str| {
            let metric = outcome
                .as_ref()
                .ok()
                .and_then(|measured| metrics(measured).into_iter().find(|metric| metric["name"] == wanted));
            metric
                .and_then(|metric| Some(display::quantity(metric["value"].as_f64()?, metric["unit"].as_str()?)))
                .unwrap_or_default()
        };
        let remark = match outcome {
            Ok(_) => String::new(),
            Err(Stop::Skipped(reason)) => format!("skipped: {reason}"),
            Err(Stop::Failed(reason)) => format!("failed: {reason}"),
        };
        table.push(vec![name.clone(), cell("time"), cell("throughput"), cell("ratio"), remark]);
    }
    table
}

fn metrics(measured: &Measured) -> Vec<Value> {
    let sampled = |name, unit, better, samples: Vec<f64>| json!({"name": name, "unit": unit, "better": better, "value": stats::median(samples.iter().copied()), "samples": samples});
    let mut metrics = vec![sampled("time", "ns", "lower", measured.samples_ns.clone())];
    if let Some(bytes) = measured.bytes {
        metrics.push(sampled(
            "throughput",
            "B/s",
            "higher",
            measured.samples_ns.iter().map(|time| bytes as f64 * 1e9 / time).collect(),
        ));
    }
    metrics.extend(measured.metrics.iter().map(|metric| json!(metric)));
    metrics
}

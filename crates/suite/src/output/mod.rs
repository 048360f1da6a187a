//! Stand-alone results, as JSON or as tables.

mod tables;

use photofinish_bench::{Measured, Stop};
use serde_json::{Value, json};
pub use tables::to_text;

use crate::case::Family;

pub struct CaseResult {
    pub name: String,
    pub family: Family,
    pub outcome: Result<Measured, Stop>,
}

/// One metric of a result, as it is written in the results JSON.
#[derive(serde::Serialize)]
struct Figure {
    name: String,
    unit: String,
    better: photofinish_bench::Better,
    value: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    samples: Vec<f64>,
}

/// Photofinish's own results JSON. `gpu` is the card's name, where one was used.
pub fn to_json(results: &[CaseResult], gpu: Option<&str>) -> Value {
    let benchmarks: Vec<Value> = results.iter().map(CaseResult::to_json).collect();
    json!({"benchmarks": benchmarks, "gpu": gpu})
}

impl CaseResult {
    fn to_json(&self) -> Value {
        let (status, reason) = match &self.outcome {
            Ok(_) => return json!({"name": self.name, "status": "ok", "metrics": self.figures()}),
            Err(Stop::Skipped(reason)) => ("skipped", reason),
            Err(Stop::Failed(reason)) => ("failed", reason),
        };
        json!({"name": self.name, "status": status, "reason": reason, "metrics": []})
    }

    fn figures(&self) -> Vec<Figure> {
        use photofinish_bench::Better::{Higher, Lower};
        let Ok(measured) = &self.outcome else { return Vec::new() };
        let figure = |name: &str, unit: &str, better, value, samples| Figure {
            name: name.to_owned(),
            unit: unit.to_owned(),
            better,
            value,
            samples,
        };
        let times = &measured.samples_ns;
        let mut figures = vec![figure("time", "ns", Lower, measured.median_ns(), times.clone())];
        if let Some(bytes) = measured.bytes {
            let rates: Vec<f64> = times.iter().map(|time| bytes as f64 * 1e9 / time).collect();
            let median = photofinish_core::stats::median(rates.iter().copied()).unwrap_or(f64::NAN);
            figures.push(figure("throughput", "B/s", Higher, median, rates));
        }
        if self.family == Family::Operators {
            figures.push(figure("mean", "ns", Lower, times.iter().sum::<f64>() / times.len() as f64, Vec::new()));
            for (name, fraction) in [("p50", 0.5), ("p90", 0.9), ("p99", 0.99)] {
                figures.push(figure(name, "ns", Lower, measured.quantile_ns(fraction), Vec::new()));
            }
        }
        for metric in &measured.metrics {
            figures.push(figure(&metric.name, &metric.unit, metric.better, metric.value, Vec::new()));
        }
        figures
    }
}

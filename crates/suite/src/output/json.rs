//! Writes Photofinish's own results JSON: a status and the metrics of each benchmark.

use photofinish_bench::Stop;
use serde_json::{Value, json};

use super::CaseResult;

/// `gpu` is the card's name, where one was used.
pub fn to_json(results: &[CaseResult], gpu: Option<&str>) -> Value {
    let benchmarks: Vec<Value> = (results.iter())
        .map(|result| match &result.outcome {
            Ok(_) => json!({"name": result.name, "status": "ok", "metrics": result.figures()}),
            Err(Stop::Skipped(reason)) => {
                json!({"name": result.name, "status": "skipped", "reason": reason, "metrics": []})
            }
            Err(Stop::Failed(reason)) => {
                json!({"name": result.name, "status": "failed", "reason": reason, "metrics": []})
            }
        })
        .collect();
    json!({"benchmarks": benchmarks, "gpu": gpu})
}

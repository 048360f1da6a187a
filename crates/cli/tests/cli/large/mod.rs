//! Comparisons that are too large to be handled in one piece, and what others feel of them.

mod limits;
mod rows;

use photofinish_testkit::Service;
use serde_json::{Value, json};

/// `place` has the commit, and whatever else the upload says of itself.
async fn upload(
    service: &Service,
    mut place: Value,
    times: impl IntoIterator<Item = (String, f64)>,
) -> reqwest::Response {
    let benchmark = |(name, value)| {
        let time = json!({"name": "time", "unit": "ns", "better": "lower", "value": value});
        let size = json!({"name": "size", "unit": "B", "better": "lower", "value": 7});
        json!({"name": name, "status": "ok", "metrics": [time, size]})
    };
    place["results"] = json!({"benchmarks": times.into_iter().map(benchmark).collect::<Value>()});
    service.post("/uploads", place).await
}

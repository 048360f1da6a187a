//! The JSON of the read routes, on the data of release 0.1.0, and the OpenAPI document.

use serde_json::Value;

use super::assert_snapshot;
use crate::release::{Recording, Upgraded};

const ROUTES: &[&str] = &[
    "/pulls/1",
    "/pulls/2",
    "/pulls/3",
    "/pulls/4",
    "/comparisons/16",
    "/comparisons/17",
    "/compare/main...slower",
    "/runs/1",
    "/runs/35",
    "/jobs/1/samples",
    "/trends",
    "/benchmark?name=read&range=all",
    "/steps?decision=open",
    "/tokens",
];

#[tokio::test]
async fn json_and_openapi() {
    let Upgraded { service, repo: _repo, .. } = Upgraded::from_data_directory(&Recording::of("0.1.0")).await;
    let mut answers = String::new();
    for route in ROUTES {
        answers += &format!("GET {route}\n{:#}\n\n", service.json(route).await);
    }
    assert_snapshot("json", &answers, &[]);
    let document: Value = serde_json::from_str(&service.page("/api/v1/openapi.json").await).unwrap();
    assert_snapshot("openapi", &format!("{document:#}"), &[]);
}

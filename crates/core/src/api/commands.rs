//! The API's request bodies for the commands on a comparison: approve, acknowledge, run and profile.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Approve {
    /// The whole id of the head.
    pub commit: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Acknowledge {
    pub reason: String,
    /// The one that was read. If a newer one has come, nothing is acknowledged.
    pub comparison_id: Option<i64>,
    /// Its headline then. If more results have changed that, nothing is acknowledged.
    pub headline: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// A suite's name, or a regex on benchmarks' names. Without it, every suite runs.
    pub filter: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ProfileRequest {
    pub suite: String,
    /// The benchmark's whole name.
    pub name: String,
}

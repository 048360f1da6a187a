//! What a running job reports of itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where a job has got to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    pub message: String,
    /// Steps of the current stage; `total` is 0 where they cannot be counted.
    pub done: u32,
    pub total: u32,
}

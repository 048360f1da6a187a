//! The API's bodies for uploading, importing and exporting results that were measured elsewhere.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Label;
use crate::model::Sha;
use crate::model::archive::{self, StoredRun};
use crate::model::results::Results;
use crate::saved::MeasuredSuite;
use crate::text;

/// The suite's or testbed's name when an upload gives none.
pub const DEFAULT_NAME: &str = "default";
pub const MAX_UPLOAD_BYTES: usize = 256 << 20;
const MAX_PAIRED_SUITES: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Upload<R = Results> {
    pub commit: Sha,
    pub branch: Option<String>,
    pub pull_request: Option<UploadedPullRequest>,
    pub suite: Option<Label>,
    pub testbed: Option<Label>,
    /// Left out, it is made from the results, so that sending them again does not double them.
    pub key: Option<String>,
    pub results: R,
}

/// Base and head, measured together by `photofinish compare`. The server judges the samples itself.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PairedUpload {
    pub base: Sha,
    pub head: Sha,
    pub branch: Option<String>,
    pub pull_request: Option<UploadedPullRequest>,
    /// Given, it replaces the machine that each measurement names, so that changing machines feed one trend.
    pub testbed: Option<Label>,
    pub suites: Vec<MeasuredSuite>,
}

impl PairedUpload {
    /// Checks the limits on what is stored. The error names the one that is broken.
    pub fn check(&self) -> Result<(), String> {
        if !(1..=MAX_PAIRED_SUITES).contains(&self.suites.len()) {
            return Err(format!("an upload holds 1 to {MAX_PAIRED_SUITES} suites"));
        }
        archive::check_origin(self.branch.as_deref(), self.pull_request.as_ref().map(|pull| pull.number))?;
        self.suites.iter().try_for_each(|suite| {
            suite.check().map_err(|cause| format!("suite {}: {cause}", text::one_line(&suite.plan.name, 100)))
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct UploadedPullRequest {
    pub number: i32,
    pub title: Option<String>,
    pub author: Option<String>,
    /// A commit of the base branch. The merge base is found from this, or from the branch.
    pub base: Option<Sha>,
    pub base_branch: Option<String>,
    /// When this became its head, which tells a slow run of an old head from a new one.
    pub pushed_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Uploaded {
    /// An earlier upload had the same key.
    pub replaced: bool,
    /// The page on which it is judged.
    pub url: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Runs {
    pub runs: Vec<StoredRun>,
    /// In an export, set while more may follow; pass it as `?after=`.
    #[serde(default)]
    pub next: Option<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Imported {
    pub added: usize,
    /// They were there already, and are not doubled.
    pub known: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NewToken {
    pub name: Label,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct UploadToken {
    pub id: i64,
    pub name: String,
    pub created_at: DateTime<Utc>,
    pub last_used_at: Option<DateTime<Utc>>,
    /// Set once, when it is made. Only its hash is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct UploadTokenList {
    pub tokens: Vec<UploadToken>,
}

//! Sends a saved comparison to a server, where its pairs feed the trends.

use anyhow::ensure;
use photofinish_core::api::{PairedUpload, Uploaded};
use photofinish_core::comparison::Comparison;
use photofinish_core::config::Label;
use photofinish_core::model::RepoName;
use photofinish_core::saved::MeasuredSuite;

use super::origin::{self, Origin};
use super::sending;

pub async fn send(
    comparison: &Comparison,
    measured: Vec<MeasuredSuite>,
    repository: &RepoName,
    flags: origin::Flags,
    testbed: Option<Label>,
) -> anyhow::Result<Uploaded> {
    ensure!(!measured.is_empty(), "the file has no samples: write it with `photofinish compare --save FILE`");
    ensure!(!comparison.head.dirty, "it measured uncommitted edits, which belong to no commit");
    let Origin { commit, branch, pull_request } = origin::find(flags.or_commit(&comparison.head.sha))?;
    ensure!(commit == comparison.head.sha, "it measured {}, and not {}", comparison.head.sha.short(), commit.short());
    let testbed = testbed.map(Ok).or_else(origin::testbed_of_actions).transpose()?;
    let upload = PairedUpload {
        base: comparison.base.sha.clone(),
        head: commit,
        branch,
        pull_request,
        testbed,
        suites: measured,
    };
    sending::refuse_if_too_large(&upload, "measure the suites one at a time, with --suite")?;
    Ok(sending::client().await?.upload_paired(repository, &upload).await?)
}

//! `photofinish upload`: sends results that were measured elsewhere.

pub mod event;
pub mod origin;
pub mod paired;
pub mod sending;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::bail;
use photofinish_core::api::{DEFAULT_NAME, Upload};
use photofinish_core::config::Label;
use photofinish_core::model::RepoName;
use photofinish_core::model::results::Results;
use photofinish_core::saved::SavedComparison;
use photofinish_core::text;

use super::connection::CONNECTION_HELP;
use crate::local::report;
use crate::local::results::Reading;
use crate::output::print;

#[derive(clap::Args)]
#[command(after_help = CONNECTION_HELP)]
pub struct Args {
    /// A harness's output. Several files are one upload
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// [default: from GitHub Actions, or the checkout's remote]
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<RepoName>,
    #[command(flatten)]
    origin: origin::Flags,
    /// The kind of machine; only results from the same are compared [default: the runner's OS and
    /// architecture in GitHub Actions, else this machine's CPU]
    #[arg(long, value_name = "T")]
    testbed: Option<Label>,
    #[arg(long, value_name = "S", default_value = DEFAULT_NAME)]
    suite: Label,
    /// Replace this commit's earlier upload with the same key [default: a digest of the results]
    #[arg(long, value_name = "K")]
    key: Option<String>,
    /// The files are what `compare --save` wrote, so base and head are sent with their pairs
    #[arg(long, conflicts_with_all = ["suite", "key", "from", "better"])]
    paired: bool,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    if args.paired {
        let SavedComparison { comparison, measured, .. } = report::read_and_merge(&args.files)?;
        let repository = origin::repository(args.repo)?;
        let uploaded = paired::send(&comparison, measured, &repository, args.origin, args.testbed).await?;
        return print(&format!("Uploaded {} against {}\n{}", comparison.head, comparison.base, uploaded.url));
    }
    let results = read_all(&args)?;
    let repository = origin::repository(args.repo)?;
    let origin::Origin { commit, branch, pull_request } = origin::find(args.origin)?;
    let testbed = args.testbed.map_or_else(origin::testbed, Ok)?;
    let summary = format!(
        "{} for {}{}, as suite {:?} on testbed {:?}",
        text::count(results.benchmarks.len(), "benchmark"),
        commit.short(),
        pull_request.as_ref().map(|pull| format!(" of pull request {}", pull.number)).unwrap_or_default(),
        args.suite.as_str(),
        testbed.as_str(),
    );
    let upload = Upload {
        commit,
        branch,
        pull_request,
        suite: Some(args.suite),
        testbed: Some(testbed),
        key: args.key,
        results,
    };
    sending::refuse_if_too_large(&upload, "send the files one at a time")?;
    let uploaded = sending::client().await?.upload(&repository, &upload).await?;
    let replaced = if uploaded.replaced { ", in place of an earlier upload" } else { "" };
    print(&format!("Uploaded {summary}{replaced}\n{}", uploaded.url))
}

/// Merges the files' results. Nothing is sent unless every file can be read.
fn read_all(args: &Args) -> anyhow::Result<Results> {
    let mut all = Results::default();
    let mut sources = HashMap::new();
    for path in &args.files {
        let Results { benchmarks, problem } = args.reading.read(path)?.results;
        for benchmark in &benchmarks {
            if let Some(other) = sources.insert(benchmark.name.clone(), path) {
                bail!(
                    "{} and {} both have the benchmark {:?}: upload them one at a time, each with its --suite or --testbed",
                    other.display(),
                    path.display(),
                    benchmark.name
                );
            }
        }
        all.benchmarks.extend(benchmarks);
        all.problem = all.problem.or(problem);
    }
    Ok(all)
}

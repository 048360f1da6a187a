//! `photofinish upload`: sends results that were measured elsewhere.

mod actions;
pub mod origin;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, bail};
use photofinish_client::Client;
use photofinish_core::api::{DEFAULT_NAME, MAX_UPLOAD_BYTES, Upload};
use photofinish_core::config::Label;
use photofinish_core::model::RepoName;
use photofinish_core::model::results::Results;
use photofinish_core::text;

use super::connection::{CONNECTION_HELP, connect_as_admin, server_url};
use crate::local::results::Reading;
use crate::output::print;
use crate::settings::environment::variable;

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
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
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
    // An oversized upload is refused here, since the server would close the connection before it could say why.
    if serde_json::to_vec(&upload)?.len() > MAX_UPLOAD_BYTES {
        bail!("the limit for one upload is {} MiB of results; send the files one at a time", MAX_UPLOAD_BYTES >> 20);
    }
    let uploaded = client().await?.upload(&repository, &upload).await?;
    let replaced = if uploaded.replaced { ", in place of an earlier upload" } else { "" };
    print(&format!("Uploaded {summary}{replaced}\n{}", uploaded.url))
}

/// With no token set, a GitHub Actions job that has `id-token: write` authenticates with its OIDC token.
async fn client() -> anyhow::Result<Client> {
    let source = variable("ACTIONS_ID_TOKEN_REQUEST_URL").zip(variable("ACTIONS_ID_TOKEN_REQUEST_TOKEN"));
    let Some((address, bearer)) =
        source.filter(|_| variable("PHOTOFINISH_TOKEN").or(variable("PHOTOFINISH_TOKEN_FILE")).is_none())
    else {
        return connect_as_admin();
    };
    let server = server_url();
    let token = Client::new(&address, &bearer)?.oidc_token(server.trim_end_matches('/')).await;
    Ok(Client::new(&server, &token.context("GitHub Actions gave no OIDC token")?)?)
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

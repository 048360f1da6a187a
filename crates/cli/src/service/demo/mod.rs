//! `photofinish demo`: the service, and a sample pull request and a short history that are really measured.

mod sample;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use photofinish_client::Client;
use photofinish_core::api::{AddRepository, Backfill};
use photofinish_github::signature;
use photofinish_server::Secret;
use sample::Sample;
use serde_json::json;

use super::serve::{Location, Service};
use crate::output::print;
use crate::settings::environment::variable;
use crate::settings::sandbox::{SandboxArgs, suite_program};
use crate::settings::{data_dir, github};

const REPOSITORY: &str = "demo/array-store";
const PULL_REQUEST: i32 = 1;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    location: Location,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let suite = find_suite()?;
    // The real GitHub has no such repository, and must not be told about it.
    let mut github = github::settings()?;
    github.token.take_if(|_| variable("PHOTOFINISH_GITHUB_API_URL").is_none());
    let service = Service::start(args.location, data_dir::DEMO, github).await?;
    let sample = Sample::create(&service.data_dir.join("demo-repository"), &suite)
        .context("cannot make the sample repository")?;
    let client = Client::new(&service.local_url, service.settings.admin_token.expose())?;
    let webhook_secret = service.settings.webhook_secret.clone();
    let runner = service.built_in_runner(Vec::new(), &args.sandbox)?;
    service.run(Some(runner), open_pull_request(&client, &webhook_secret, &sample)).await
}

async fn open_pull_request(client: &Client, webhook_secret: &Secret, sample: &Sample) -> anyhow::Result<()> {
    let repository =
        AddRepository { name: REPOSITORY.parse()?, clone_url: sample.path.clone(), public: true, config: None };
    let added = client.add_repository(&repository).await?;

    let repo = json!({"id": 1, "full_name": REPOSITORY, "default_branch": sample::BASE_BRANCH});
    let payload = json!({
        "action": "opened",
        "number": PULL_REQUEST,
        "pull_request": {
            "title": sample::TITLE,
            "state": "open",
            "head": {"ref": sample::HEAD_BRANCH, "sha": sample.head, "repo": repo},
            "base": {"ref": sample::BASE_BRANCH, "sha": sample.base, "repo": repo},
        },
        "repository": repo,
    })
    .to_string();
    let signature = signature::sign(webhook_secret.expose(), payload.as_bytes());
    let headers = [
        ("content-type", "application/json"),
        ("x-github-event", "pull_request"),
        ("x-github-delivery", &format!("demo-{}", sample.head)),
        (signature::HEADER, &signature),
    ];
    client.deliver(&headers, payload).await?;
    print(&format!("\nThe sample pull request is being measured. Open\n\n    {}/pulls/{PULL_REQUEST}\n\n", added.url))?;

    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        match client.pull_request(&repository.name, PULL_REQUEST).await {
            Ok(view) if !view.state.is_active() => {
                let outcome =
                    view.comparison.map(|comparison| comparison.headline).or(view.message).unwrap_or_default();
                client.backfill(&repository.name, &Backfill::default()).await?;
                return print(&format!(
                    "Result: {outcome}\nThe history of {} is measured next, for {}/trends\n\
                     The service keeps running; Ctrl-C stops it.",
                    sample::BASE_BRANCH,
                    added.url
                ));
            }
            Err(error) if !error.is_temporary() => return Err(error.into()),
            _ => {}
        }
    }
}

pub fn find_suite() -> anyhow::Result<PathBuf> {
    let beside_us = suite_program().context("cannot find this program's own path")?;
    anyhow::ensure!(
        beside_us.is_file(),
        "the demo runs {}, which is missing: install photofinish-suite beside photofinish",
        beside_us.display()
    );
    Ok(beside_us)
}

//! The commands that talk to a server: `runner` and `approve`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use photofinish_client::{Client, Runner};
use photofinish_core::api::{Approve, LeaseRequest};
use photofinish_core::config::Label;
use photofinish_core::ids::{RepoName, Sha};
use photofinish_server::Secret;

use crate::data_dir::{self, ADMIN_TOKEN, RUNNER_TOKEN, SecretName};
use crate::sandbox::{self, OptOut};
use crate::{calibrate, environment, print, signals, variable};

const DEFAULT_URL: &str = "http://127.0.0.1:8080";
pub const CONNECTION_HELP: &str =
    "PHOTOFINISH_URL names the server [default: http://127.0.0.1:8080], and PHOTOFINISH_TOKEN holds the token.";

#[derive(clap::Args)]
#[command(after_help = CONNECTION_HELP)]
pub struct RunnerArgs {
    /// Something that this machine offers, for suites that name it in `needs`
    #[arg(long = "label", value_name = "L")]
    labels: Vec<Label>,
    /// Take only the jobs that need this label, such as gpu
    #[arg(long, value_name = "L")]
    only_for: Vec<Label>,
    /// Measure one job and exit; exit too if none comes in 30 s
    #[arg(long)]
    once: bool,
    /// The name that the pages show [default: the host's]
    #[arg(long)]
    name: Option<Label>,
    /// Where mirrors, checkouts and builds are kept [default: in ~/.cache, or /var/cache for root]
    #[arg(long, value_name = "DIR")]
    work_dir: Option<PathBuf>,
    #[command(flatten)]
    sandbox: OptOut,
}

#[derive(clap::Args)]
#[command(after_help = CONNECTION_HELP)]
pub struct ApproveArgs {
    #[arg(value_name = "OWNER/NAME")]
    repository: RepoName,
    /// The pull request's number
    number: i32,
    /// The whole id of the commit that you have read
    #[arg(value_name = "SHA")]
    commit: Sha,
}

pub async fn approve(ApproveArgs { repository, number, commit }: ApproveArgs) -> anyhow::Result<()> {
    let queued = connect(&ADMIN_TOKEN)?.approve(&repository, number, &Approve { commit: commit.to_string() }).await?;
    print(&format!("Approved {}: {}", commit.short(), queued.url))
}

pub async fn runner(args: RunnerArgs) -> anyhow::Result<()> {
    let host = || nix::unistd::gethostname().ok()?.to_str()?.parse().ok();
    let client = connect(&RUNNER_TOKEN)?.as_instance(Secret::generate()?.expose());
    let work_dir = data_dir::create(&args.work_dir.map_or_else(data_dir::default_cache, Ok)?)?;
    let runner = Runner {
        client,
        identity: LeaseRequest {
            runner: args.name.or_else(host).context("this host has no name: pass --name")?,
            labels: args.labels,
            other_labels: Vec::new(),
            only_for: args.only_for,
        },
        sandbox: args.sandbox.runner_settings(&work_dir)?,
        cache: sandbox::cache(work_dir)?,
        once: args.once,
        calibration: calibrate::runner_settings()?.filter(|_| !args.once),
    };
    tracing::info!(name = %runner.identity.runner, "waiting for jobs");
    Ok(runner.run(&signals::stop_token()?).await?)
}

/// On the server's own machine, the token can come from its default data directory.
pub fn connect(secret: &SecretName) -> anyhow::Result<Client> {
    connect_from(secret, data_dir::default_data(data_dir::SERVICE).ok().as_deref())
}

pub fn connect_from(secret: &SecretName, data_dir: Option<&Path>) -> anyhow::Result<Client> {
    let url = server_url();
    let own_token = || {
        url::Url::parse(&url).ok().filter(photofinish_client::is_loopback)?;
        environment::secret(secret.variable).ok()?.or_else(|| secret.read(data_dir?).ok())
    };
    let token = (environment::secret("PHOTOFINISH_TOKEN")?.or_else(own_token)).with_context(|| {
        format!("PHOTOFINISH_TOKEN is not set: the server keeps it in the file {} of its data directory", secret.file)
    })?;
    Ok(Client::new(&url, &token)?)
}

pub fn server_url() -> String {
    variable("PHOTOFINISH_URL").unwrap_or_else(|| DEFAULT_URL.to_owned())
}

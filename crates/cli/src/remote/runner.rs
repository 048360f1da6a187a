//! `photofinish runner`: takes jobs from a server.

use std::path::PathBuf;

use anyhow::Context;
use photofinish_client::Runner;
use photofinish_core::api::LeaseRequest;
use photofinish_core::config::Label;
use photofinish_server::Secret;

use super::connection::{CONNECTION_HELP, connect};
use crate::local::calibrate;
use crate::settings::data_dir::{self, RUNNER_TOKEN};
use crate::settings::environment;
use crate::settings::sandbox::{self, SandboxArgs};
use crate::signals;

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
    sandbox: SandboxArgs,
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
            testbed: None,
            harnesses: Vec::new(),
            takes_profiles: false,
            only_for: args.only_for,
        },
        sandbox: args.sandbox.runner_settings(&work_dir)?,
        cache: sandbox::cache(work_dir)?,
        once: args.once,
        timings: environment::timings()?,
        calibration: calibrate::runner_settings()?.filter(|_| !args.once),
    };
    tracing::info!(name = %runner.identity.runner, "waiting for jobs");
    Ok(runner.run(&signals::stop_token()?).await?)
}

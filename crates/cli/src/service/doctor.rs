//! `photofinish doctor`: tries what the service needs of this machine and its settings, and changes nothing.

use std::cmp::Ordering;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use photofinish_client::{ClientError, LEAST_FREE_BYTES};
use photofinish_core::{display, text};
use photofinish_engine::gpu;
use photofinish_sandbox::Sandbox;
use photofinish_sandbox::files::free_bytes;
use photofinish_store::{OLDEST_VERSION, PrivateCluster, inspect, newest_migration};

use super::database::Database;
use super::{demo, serve};
use crate::local::calibrate;
use crate::output::{describe, print};
use crate::remote::connection;
use crate::settings::data_dir::{self, ADMIN_TOKEN, RUNNER_TOKEN};
use crate::settings::environment::{self, variable};
use crate::settings::github;
use crate::settings::sandbox::{self, SandboxArgs};

const TIMEOUT: Duration = Duration::from_secs(15);
const AMPLE_BYTES: u64 = 5 << 30;
/// The most clock skew allowed. With more, GitHub refuses the App's tokens.
const MOST_SKEW_SECONDS: i64 = 60;

#[derive(clap::Args)]
#[command(after_help = "Run it as the user, and with the variables, of the service. It exits 2 if a check fails.")]
pub struct Args {
    #[command(flatten)]
    data_dir: data_dir::DataDirArg,
    /// This machine is only a runner
    #[arg(long, conflicts_with_all = ["data_dir", "no_runner"])]
    runner: bool,
    /// This machine runs no jobs
    #[arg(long)]
    no_runner: bool,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

enum Finding {
    Good(String),
    Warning(String),
}

use Finding::{Good, Warning};

type Checked = anyhow::Result<Finding>;

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut has_failed = false;
    let mut report = |subject: &str, checked: Checked| {
        has_failed |= checked.is_err();
        let (mark, words) = match checked {
            Ok(Good(words)) => ("ok", words),
            Ok(Warning(words)) => ("warn", words),
            Err(error) => ("FAIL", describe(&error)),
        };
        print(&format!("{mark:<5}{subject:<10}{}", text::single_line(&words)))
    };
    let directory =
        if args.runner { data_dir::default_cache()? } else { args.data_dir.or_default(data_dir::SERVICE)? };
    report("git", git())?;
    report("disk", disk(&directory))?;
    if !args.runner {
        report("settings", settings())?;
        report("database", in_time(database(&directory)).await)?;
    }
    if !args.no_runner {
        report("sandbox", confinement(&args.sandbox, &directory))?;
        let cards: Vec<String> = gpu::find_cards().into_iter().map(|card| card.model).collect();
        report("gpu", Ok(Good(if cards.is_empty() { "none was found".to_owned() } else { cards.join(", ") })))?;
        let suite = demo::find_suite().map(|path| path.display().to_string());
        report("suite", Ok(suite.map_or_else(|error| Warning(describe(&error)), Good)))?;
    }
    report("server", in_time(server(args.runner, &directory)).await)?;
    Ok(ExitCode::from(if has_failed { 2 } else { 0 }))
}

async fn in_time(check: impl Future<Output = Checked>) -> Checked {
    tokio::time::timeout(TIMEOUT, check)
        .await
        .unwrap_or_else(|_| Err(anyhow!("no answer within {} s", TIMEOUT.as_secs())))
}

fn git() -> Checked {
    let output = photofinish_launcher::command("git")
        .arg("--version")
        .output()
        .context("it is not installed: `apt install git`")?;
    ensure!(output.status.success(), "it does not run: {}", String::from_utf8_lossy(&output.stderr));
    Ok(Good(String::from_utf8_lossy(&output.stdout).trim().to_owned()))
}

fn disk(directory: &Path) -> Checked {
    let whole = std::path::absolute(directory)?;
    let nearest = whole.ancestors().find(|path| path.exists()).context("no part of the path exists")?;
    tempfile::tempfile_in(nearest).with_context(|| format!("this user cannot write to {}", nearest.display()))?;
    let free = free_bytes(nearest).context("cannot ask how much is free")?;
    let words = format!("{} has {} free", directory.display(), display::quantity(free as f64, "B"));
    ensure!(free >= LEAST_FREE_BYTES, "{words}");
    Ok(match directory.metadata() {
        Ok(metadata) if metadata.permissions().mode() & 0o077 != 0 => {
            Warning(format!("{words}, and others can read it: `chmod 700` it"))
        }
        _ if free < AMPLE_BYTES => Warning(words),
        _ => Good(words),
    })
}

fn settings() -> Checked {
    github::settings().and(serve::retention()).and(serve::rate_limit())?;
    crate::settings::history::bisect_budget().and(crate::settings::history::notice_webhook())?;
    for secret in data_dir::SECRETS {
        if environment::secret(secret.variable)?.is_some_and(|value| value.len() < 16) {
            return Ok(Warning(format!("{} has under 16 characters, and could be guessed", secret.variable)));
        }
    }
    Ok(match environment::web_address("PHOTOFINISH_PUBLIC_URL")? {
        Some(url) if url.starts_with("https") => Good(format!("the public address is {url}")),
        Some(url) => Warning(format!("{url} has no TLS, so tokens travel in the clear")),
        None => Warning("PHOTOFINISH_PUBLIC_URL is not set, so links on GitHub work on this machine alone".to_owned()),
    })
}

async fn database(data_dir: &Path) -> Checked {
    if Database::given()?.is_none()
        && !PrivateCluster::exists(data_dir).with_context(|| format!("cannot read {}", data_dir.display()))?
    {
        return Ok(Good(format!("the first start makes one, with {}", PrivateCluster::programs(data_dir)?.display())));
    }
    let database = Database::reach(data_dir).await?;
    let found = inspect(&database.options()).await.context(database.failure())?;
    ensure!(
        found.version >= OLDEST_VERSION,
        "Postgres {} is too old: {OLDEST_VERSION} or later is needed",
        found.version
    );
    ensure!(found.superseded.is_none(), "it was written by a newer Photofinish; upgrade this one");
    ensure!(
        found.is_durable,
        "fsync or synchronous_commit is off, so a crash can lose deliveries that were acknowledged"
    );
    let schema = match found.migration.cmp(&Some(newest_migration())) {
        Ordering::Less => "is migrated at the next start",
        Ordering::Equal => "is up to date",
        Ordering::Greater => "is of a newer Photofinish, and this one can still serve on it",
    };
    Ok(match database.client("pg_dump", found.version) {
        Ok(_) => Good(format!("Postgres {}; the schema {schema}", found.version)),
        Err(error) => Warning(format!("no backup can be made here: {error}")),
    })
}

fn confinement(opt_out: &SandboxArgs, directory: &Path) -> Checked {
    calibrate::runner_settings().and(sandbox::cache(directory.to_owned()))?;
    match opt_out.runner_settings(directory)? {
        Some(settings) => {
            Sandbox::new(settings).map(|_| Good("a command has run inside".to_owned())).map_err(anyhow::Error::msg)
        }
        None => Ok(Warning("it is off, so a job can do whatever this user can".to_owned())),
    }
}

async fn server(is_runner: bool, data_dir: &Path) -> Checked {
    let url = connection::server_url();
    let may_be_stopped = !is_runner && variable("PHOTOFINISH_URL").is_none();
    let stopped = || Ok(Warning(format!("none is running at {url}; set PHOTOFINISH_URL if it is elsewhere")));
    let (token, data_dir) = if is_runner { (&RUNNER_TOKEN, None) } else { (&ADMIN_TOKEN, Some(data_dir)) };
    let client = match connection::connect_from(token, data_dir) {
        Err(_) if may_be_stopped => return stopped(),
        client => client?,
    };
    let depth = match client.queue_depth().await {
        Err(ClientError::Unreachable { .. }) if may_be_stopped => return stopped(),
        depth => depth?,
    };
    let skew = (chrono::Utc::now() - depth.now).num_seconds().abs();
    ensure!(skew <= MOST_SKEW_SECONDS, "this machine's clock and the database's differ by {skew} s");
    let Ok(fleet) = client.fleet().await else { return Ok(Good(format!("{url} accepts the token"))) };
    let ready = fleet.runners.iter().filter(|runner| runner.is_connected && runner.obstacle.is_none()).count();
    let words = format!(
        "{url} has {}, and {} waiting",
        text::count(ready, "runner"),
        text::count(fleet.queue_length as usize, "job")
    );
    Ok(match fleet.delays.first() {
        Some(delay) => {
            Warning(format!("{words}. Its task {:?} is failing: {}", delay.kind, text::shorten(&delay.error, 300)))
        }
        None if ready == 0 => Warning(words),
        None => Good(words),
    })
}

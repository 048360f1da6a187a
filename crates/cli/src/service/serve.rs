//! `photofinish serve`: the database, the server and the built-in runner, started and stopped in order.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow};
use photofinish_client::{Client, Runner};
use photofinish_core::api::LeaseRequest;
use photofinish_core::config::Label;
use photofinish_server::{GitHubSettings, Secret, Settings};
use photofinish_store::{PrivateCluster, Store};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::database::Database;
use super::upgrading;
use crate::local::calibrate;
use crate::output::print;
use crate::settings::data_dir::{self, ADMIN_TOKEN, RUNNER_TOKEN, WEBHOOK_SECRET};
use crate::settings::environment::{self, variable, web_address};
use crate::settings::sandbox::{self, SandboxArgs};
use crate::settings::{github, history};
use crate::signals;

#[derive(clap::Args)]
pub struct Location {
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: String,
    #[command(flatten)]
    data_dir: data_dir::DataDirArg,
}

#[derive(clap::Args)]
#[command(after_help = "Settings come from the environment: see docs/guides/service/running.md.")]
pub struct Args {
    #[command(flatten)]
    location: Location,
    /// Start no runner here; `photofinish runner` takes the jobs
    #[arg(long)]
    no_runner: bool,
    /// A label of the built-in runner, for suites that name it in `needs`
    #[arg(long = "label", value_name = "L", conflicts_with = "no_runner")]
    labels: Vec<Label>,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let service = Service::start(args.location, data_dir::SERVICE, github::settings()?).await?;
    if service.settings.github.token.is_none() && service.store.github_app::<serde::de::IgnoredAny>().await?.is_none() {
        tracing::warn!(
            "GitHub is told nothing yet: make an App at {}/setup, or set PHOTOFINISH_GITHUB_TOKEN",
            service.settings.public_url
        );
    }
    let runner = (!args.no_runner).then(|| service.built_in_runner(args.labels, &args.sandbox)).transpose()?;
    service.run(runner, async { Ok(()) }).await
}

/// A service that has its port and its database, and does not answer yet.
pub struct Service {
    pub settings: Settings,
    pub data_dir: PathBuf,
    /// The URL at which this process reaches its own server.
    pub local_url: String,
    listener: TcpListener,
    store: Store,
    database: Database,
    stop: CancellationToken,
}

impl Service {
    pub async fn start(location: Location, default_name: &str, github: GitHubSettings) -> anyhow::Result<Self> {
        let (public_url, retention, rate_limit) = (web_address("PHOTOFINISH_PUBLIC_URL")?, retention()?, rate_limit()?);
        let (bisect_budget, notice_webhook) = (history::bisect_budget()?, history::notice_webhook()?);
        // The port is bound first, so that a port in use fails before any file is created.
        let listener = TcpListener::bind(&location.listen).await.map_err(|error| {
            let cause = match error.kind() {
                std::io::ErrorKind::AddrInUse => "the port is already in use; pass another with --listen".to_owned(),
                _ => format!("{error}; --listen takes HOST:PORT, such as 127.0.0.1:8080"),
            };
            anyhow!("cannot listen on {}: {cause}", location.listen)
        })?;
        let local_url = local_url(listener.local_addr()?);
        let data_dir = data_dir::create(&location.data_dir.or_default(default_name)?)?;
        let settings = Settings {
            admin_token: ADMIN_TOKEN.load_or_generate(&data_dir)?,
            runner_token: RUNNER_TOKEN.load_or_generate(&data_dir)?,
            webhook_secret: WEBHOOK_SECRET.load_or_generate(&data_dir)?,
            public_url: public_url.unwrap_or_else(|| local_url.clone()),
            built_in_token: Secret::generate()?,
            retention,
            rate_limit,
            bisect_budget,
            notice_webhook,
            github,
            mirrors: data_dir.join("mirrors"),
        };
        let database = match Database::given()? {
            Some(given) => given,
            None => Database::Private(PrivateCluster::start(&data_dir).await?),
        };
        // Opening can wait long for other servers, and a container's first process ignores signals that it does not handle.
        let (stop, timings, schema) = (signals::stop_token()?, environment::timings()?, upgrading::schema().await?);
        let opened = stop.run_until_cancelled(Store::open_with(database.options(), timings, &schema)).await;
        let store = opened.context("interrupted")?.context(database.failure())?;
        photofinish_server::prepare(&store, &settings).await.context(database.failure())?;
        Ok(Self { settings, data_dir, local_url, listener, store, database, stop })
    }

    /// The runner inside this process. It uses the same HTTP API as any other runner.
    pub fn built_in_runner(&self, labels: Vec<Label>, sandbox: &SandboxArgs) -> anyhow::Result<Runner> {
        Ok(Runner {
            client: Client::new(&self.local_url, self.settings.built_in_token.expose())?,
            identity: LeaseRequest {
                runner: "the built-in runner".parse().map_err(anyhow::Error::msg)?,
                labels,
                other_labels: Vec::new(),
                testbed: None,
                harnesses: Vec::new(),
                takes_profiles: false,
                only_for: Vec::new(),
            },
            cache: sandbox::cache(self.data_dir.join("runner"))?,
            sandbox: sandbox.runner_settings(&self.data_dir)?,
            once: false,
            timings: self.store.timings,
            calibration: calibrate::runner_settings()?,
        })
    }

    /// Serves until a signal comes, a newer server takes the database over, or `alongside` fails.
    pub async fn run(
        self,
        runner: Option<Runner>,
        alongside: impl Future<Output = anyhow::Result<()>>,
    ) -> anyhow::Result<()> {
        let Self { settings, data_dir, local_url, listener, store, database, stop } = self;
        print(&format!(
            "Photofinish is listening on {local_url}\n  Data:            {}\n  Admin token:     {}\n  Webhook secret:  {}",
            data_dir.display(),
            ADMIN_TOKEN.source(&data_dir),
            WEBHOOK_SECRET.source(&data_dir),
        ))?;
        // The server outlives the runner, which must hand its job back through it.
        let stop_server = CancellationToken::new();
        let serving = async {
            let _stop_the_rest = stop.drop_guard_ref();
            photofinish_server::serve(listener, store.clone(), settings, stop_server.clone()).await
        };
        // The runner has a tokio task of its own, so that writing a large report cannot delay the server.
        let running = tokio::spawn({
            let (stop, stop_the_server) = (stop.clone(), stop_server.clone().drop_guard());
            async move {
                let _guard = stop_the_server;
                match runner {
                    Some(runner) => runner.run(&stop).await,
                    None => {
                        stop.cancelled().await;
                        Ok(())
                    }
                }
            }
        });
        let accompanying =
            async { stop.run_until_cancelled(alongside).await.unwrap_or(Ok(())).inspect_err(|_| stop.cancel()) };
        let (served, ran, accompanied, stayed) =
            tokio::join!(serving, running, accompanying, upgrading::step_aside_when_superseded(&store, &stop));
        let _ = tokio::time::timeout(Duration::from_secs(5), store.close()).await;
        drop(database);
        stayed?;
        served.context("the server failed")?;
        ran?.context("the built-in runner failed")?;
        accompanied
    }
}

fn local_url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    format!("http://{address}")
}

pub fn retention() -> anyhow::Result<Option<Duration>> {
    let Some(value) = variable("PHOTOFINISH_RETENTION").filter(|value| value != "forever") else { return Ok(None) };
    // The minimum is a day, to refuse `6m`: it parses as minutes, but was probably meant as months.
    let age = humantime::parse_duration(&value).ok().filter(|age| (1..=36_500).contains(&(age.as_secs() / 86_400)));
    age.map(Some).with_context(|| {
        format!("PHOTOFINISH_RETENTION must be from 1d to 99y, such as 90d, or forever; not {value:?}")
    })
}

pub fn rate_limit() -> anyhow::Result<Option<NonZeroU32>> {
    match variable("PHOTOFINISH_RATE_LIMIT").as_deref().unwrap_or("100") {
        "off" => Ok(None),
        value => {
            (value.parse().ok().filter(|rate: &NonZeroU32| rate.get() <= 1_000_000).map(Some)).with_context(|| {
                format!("PHOTOFINISH_RATE_LIMIT must be a number of requests a second, or off; not {value:?}")
            })
        }
    }
}

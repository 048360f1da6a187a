//! `photofinish serve`: the database, the server and the built-in runner, started and stopped in order.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use photofinish_client::{Client, Runner};
use photofinish_core::api::LeaseRequest;
use photofinish_core::config::Label;
use photofinish_server::{GitHubSettings, Settings};
use photofinish_store::{PgConnectOptions, PrivateCluster, Store};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::data_dir::{self, ADMIN_TOKEN, RUNNER_TOKEN, WEBHOOK_SECRET};
use crate::sandbox::{self, OptOut};
use crate::{calibrate, github, print, signals, variable};

#[derive(clap::Args)]
pub struct Location {
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: String,
    /// Where the database, the secrets and the caches are kept [default: in ~/.local/share, or /var/lib for root]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(after_help = "Settings come from the environment: see docs/service.md.")]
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
    sandbox: OptOut,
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
    /// How this process reaches its own server.
    pub local_url: String,
    listener: TcpListener,
    store: Store,
    cluster: Option<PrivateCluster>,
    stop: CancellationToken,
}

impl Service {
    pub async fn start(location: Location, default_name: &str, github: GitHubSettings) -> anyhow::Result<Self> {
        let public_url = web_address("PHOTOFINISH_PUBLIC_URL")?;
        // First, so that a port in use fails before anything is made.
        let listener = TcpListener::bind(&location.listen).await.map_err(|error| match error.kind() {
            std::io::ErrorKind::AddrInUse => {
                anyhow!("cannot listen on {}: the port is already in use; pass another with --listen", location.listen)
            }
            _ => anyhow!(
                "cannot listen on {}: {error}; --listen takes HOST:PORT, such as 127.0.0.1:8080",
                location.listen
            ),
        })?;
        let local_url = local_url(listener.local_addr()?);
        let data_dir = data_dir::create(&location.data_dir.map_or_else(|| data_dir::default_data(default_name), Ok)?)?;
        let settings = Settings {
            admin_token: ADMIN_TOKEN.load_or_generate(&data_dir)?,
            runner_token: RUNNER_TOKEN.load_or_generate(&data_dir)?,
            webhook_secret: WEBHOOK_SECRET.load_or_generate(&data_dir)?,
            public_url: public_url.unwrap_or_else(|| local_url.clone()),
            github,
            mirrors: data_dir.join("mirrors"),
        };
        let (store, cluster) = match variable("DATABASE_URL") {
            Some(url) => {
                anyhow::ensure!(url.starts_with("postgres"), "DATABASE_URL must start with postgres://");
                let options: PgConnectOptions = url.parse().context("DATABASE_URL is not valid")?;
                (Store::open(options).await.context("cannot open the database in DATABASE_URL")?, None)
            }
            None => {
                let cluster = PrivateCluster::start(&data_dir).await?;
                (Store::open(cluster.connect_options()).await?, Some(cluster))
            }
        };
        Ok(Self { settings, data_dir, local_url, listener, store, cluster, stop: signals::stop_token()? })
    }

    /// It uses the same API as any other, with the runner token.
    pub fn built_in_runner(&self, labels: Vec<Label>, sandbox: &OptOut) -> anyhow::Result<Runner> {
        Ok(Runner {
            client: Client::new(&self.local_url, self.settings.runner_token.expose())?,
            identity: LeaseRequest {
                runner: "the built-in runner".parse().map_err(anyhow::Error::msg)?,
                labels,
                other_labels: Vec::new(),
            },
            cache: sandbox::cache(self.data_dir.join("runner"))?,
            sandbox: sandbox.runner_settings(&self.data_dir)?,
            once: false,
            calibration: calibrate::runner_settings()?,
        })
    }

    /// Serves until a signal comes, or `alongside` fails.
    pub async fn run(
        self,
        runner: Option<Runner>,
        alongside: impl Future<Output = anyhow::Result<()>>,
    ) -> anyhow::Result<()> {
        let Self { settings, data_dir, local_url, listener, store, cluster, stop } = self;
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
        let running = async {
            let _stop_the_server = stop_server.drop_guard_ref();
            match &runner {
                Some(runner) => runner.run(&stop).await,
                None => {
                    stop.cancelled().await;
                    Ok(())
                }
            }
        };
        let accompanying =
            async { stop.run_until_cancelled(alongside).await.unwrap_or(Ok(())).inspect_err(|_| stop.cancel()) };
        let (served, ran, accompanied) = tokio::join!(serving, running, accompanying);
        let _ = tokio::time::timeout(std::time::Duration::from_secs(5), store.close()).await;
        drop(cluster);
        served.context("the server failed")?;
        ran.context("the built-in runner failed")?;
        accompanied
    }
}

fn local_url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    format!("http://{address}")
}

pub fn web_address(name: &str) -> anyhow::Result<Option<String>> {
    let Some(value) = variable(name) else { return Ok(None) };
    let is_valid = url::Url::parse(&value).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    anyhow::ensure!(is_valid, "{name} must be an address that starts with http:// or https://, not {value:?}");
    Ok(Some(value.trim_end_matches('/').to_owned()))
}

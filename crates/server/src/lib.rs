//! The web service: routes, pages and background work. Its only state is in the store.

mod access;
mod background;
mod error;
mod git;
mod github;
mod inbox;
mod limits;
mod metrics;
mod pages;
mod picks;
mod routes;
mod secret;
mod unpaired;

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use github::GitHubSettings;
use photofinish_store::{Store, StoreError};
pub use secret::Secret;
use tokio::net::TcpListener;
use tokio::sync::{Notify, Semaphore};
use tokio_util::sync::CancellationToken;

/// For requests in flight to end, once we are asked to stop.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

pub struct Settings {
    pub admin_token: Secret,
    /// Good for leasing and reporting jobs, and for nothing else.
    pub runner_token: Secret,
    /// The built-in runner's. It never leaves the process.
    pub built_in_token: Secret,
    pub webhook_secret: Secret,
    /// The address in links that leave the service, with no slash at the end.
    pub public_url: String,
    pub github: GitHubSettings,
    /// A cache of git mirrors, for planning.
    pub mirrors: PathBuf,
    /// How long raw samples, logs and payloads are kept; `None` is for ever.
    pub retention: Option<Duration>,
    /// Requests a second from one address.
    pub rate_limit: Option<NonZeroU32>,
}

#[derive(Clone)]
struct App {
    store: Store,
    settings: Arc<Settings>,
    github: Arc<github::GitHub>,
    /// Wakes the background work early. It also polls, for the tasks of other servers.
    new_tasks: Arc<Notify>,
    traffic: Arc<inbox::Traffic>,
    /// A crowd of reports must leave connections for heartbeats, and time for deliveries.
    reports: Arc<Semaphore>,
    /// Anyone can send a large body before its signature is known to be wrong.
    large_deliveries: Arc<Semaphore>,
    rates: Option<Arc<limits::rates::Rates>>,
    metrics: Arc<metrics::Metrics>,
}

/// Lists the runner token of `settings` among those that can be revoked. To be called before [`serve`].
pub async fn prepare(store: &Store, settings: &Settings) -> Result<(), StoreError> {
    store.add_shared_runner_token(&access::token_hash(settings.runner_token.expose())).await
}

/// Serves until `stop` is cancelled.
pub async fn serve(
    listener: TcpListener,
    store: Store,
    settings: Settings,
    stop: CancellationToken,
) -> std::io::Result<()> {
    let github = Arc::new(github::GitHub::new(&settings.github).map_err(std::io::Error::other)?);
    let app = App {
        store,
        github,
        rates: settings.rate_limit.map(|rate| Arc::new(limits::rates::Rates::new(rate))),
        settings: Arc::new(settings),
        new_tasks: Arc::default(),
        traffic: Arc::default(),
        reports: Arc::new(Semaphore::new(2)),
        large_deliveries: Arc::new(Semaphore::new(2)),
        metrics: Arc::new(metrics::Metrics::new()),
    };
    let service = routes::router(app.clone()).into_make_service_with_connect_info::<SocketAddr>();
    let http = axum::serve(listener, service).with_graceful_shutdown(stop.clone().cancelled_owned());
    let http = async {
        let result = tokio::select! {
            result = http.into_future() => result,
            () = async { stop.cancelled().await; tokio::time::sleep(SHUTDOWN_GRACE).await } => Ok(()),
        };
        stop.cancel();
        result
    };
    tokio::join!(http, background::run(&app, &stop)).0
}

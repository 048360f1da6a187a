//! The web service: routes, pages and background work. Its only state is in the store.

mod access;
mod background;
mod error;
mod git;
mod github;
mod pages;
mod picks;
mod routes;
mod secret;
mod unpaired;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use github::GitHubSettings;
use photofinish_store::Store;
pub use secret::Secret;
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

/// For requests in flight to end, once we are asked to stop.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

pub struct Settings {
    pub admin_token: Secret,
    /// Good for leasing and reporting jobs, and for nothing else.
    pub runner_token: Secret,
    pub webhook_secret: Secret,
    /// The address in links that leave the service, with no slash at the end.
    pub public_url: String,
    pub github: GitHubSettings,
    /// A cache of git mirrors, for planning.
    pub mirrors: PathBuf,
}

#[derive(Clone)]
struct App {
    store: Store,
    settings: Arc<Settings>,
    github: Arc<github::GitHub>,
    /// Wakes the background work early. It also polls, for the tasks of other servers.
    new_tasks: Arc<Notify>,
}

/// Serves until `stop` is cancelled.
pub async fn serve(
    listener: TcpListener,
    store: Store,
    settings: Settings,
    stop: CancellationToken,
) -> std::io::Result<()> {
    let github = Arc::new(github::GitHub::new(&settings.github).map_err(std::io::Error::other)?);
    let app = App { store, github, settings: Arc::new(settings), new_tasks: Arc::default() };
    let http =
        axum::serve(listener, routes::router(app.clone())).with_graceful_shutdown(stop.clone().cancelled_owned());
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

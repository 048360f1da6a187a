//! Starts and stops the server.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use photofinish_store::{Store, StoreError};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::auth::tokens;
use crate::http::rates::Rates;
use crate::http::router;
use crate::tasks::worker;
use crate::{App, Settings, app, metrics};

/// For requests in flight to end, once we are asked to stop.
pub(crate) const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

/// Lists the runner token of `settings` among those that can be revoked. To be called before [`serve`].
pub async fn prepare(store: &Store, settings: &Settings) -> Result<(), StoreError> {
    store.add_shared_runner_token(&tokens::token_hash(settings.runner_token.expose())).await
}

/// Serves until `stop` is cancelled.
pub async fn serve(
    listener: TcpListener,
    store: Store,
    settings: Settings,
    stop: CancellationToken,
) -> std::io::Result<()> {
    let github = Arc::new(app::GitHub::new(&settings.github).map_err(std::io::Error::other)?);
    let app = App {
        store,
        github,
        rates: settings.rate_limit.map(|rate| Arc::new(Rates::new(rate))),
        settings: Arc::new(settings),
        new_tasks: Arc::default(),
        inbox_load: Arc::default(),
        reports: Arc::new(Semaphore::new(2)),
        large_deliveries: Arc::new(Semaphore::new(2)),
        metrics: Arc::new(metrics::Metrics::new()),
    };
    let service = router::router(app.clone()).into_make_service_with_connect_info::<SocketAddr>();
    let http = axum::serve(listener, service).with_graceful_shutdown(stop.clone().cancelled_owned());
    let http = async {
        let result = tokio::select! {
            result = http.into_future() => result,
            () = async { stop.cancelled().await; tokio::time::sleep(SHUTDOWN_GRACE).await } => Ok(()),
        };
        stop.cancel();
        result
    };
    tokio::join!(http, worker::run(&app, &stop)).0
}

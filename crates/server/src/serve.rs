//! Starts and stops the server.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use photofinish_store::{Store, StoreError, TaskKind};
use strum::VariantArray;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::app::GitHub;
use crate::auth::token_hash;
use crate::capacity::Capacity;
use crate::github::{inbox, reconciler};
use crate::http::rates::Rates;
use crate::http::router;
use crate::tasks::{timers, worker};
use crate::{App, Settings, metrics};

/// How long requests in flight get to finish, once we are asked to stop.
pub(crate) const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

/// Lists the runner token of `settings` among those that can be revoked. To be called before [`serve`].
pub async fn prepare(store: &Store, settings: &Settings) -> Result<(), StoreError> {
    store.add_shared_runner_token(&token_hash(settings.runner_token.expose())).await
}

/// Serves until `stop` is cancelled.
pub fn serve(
    listener: TcpListener,
    store: Store,
    settings: Settings,
    stop: CancellationToken,
) -> BoxFuture<'static, std::io::Result<()>> {
    // An async function is compiled in the crate that polls it. The box keeps the server's code out of the last crate.
    run(listener, store, settings, stop).boxed()
}

async fn run(listener: TcpListener, store: Store, settings: Settings, stop: CancellationToken) -> std::io::Result<()> {
    let github = Arc::new(GitHub::new(&settings.github).map_err(std::io::Error::other)?);
    let app = App {
        store,
        github,
        rates: settings.rate_limit.map(|rate| Arc::new(Rates::new(rate))),
        settings: Arc::new(settings),
        new_tasks: Arc::default(),
        inbox_load: Arc::default(),
        reports: Arc::new(Semaphore::new(2)),
        large_deliveries: Arc::new(Semaphore::new(2)),
        capacity: Arc::new(Capacity::new()?),
        metrics: Arc::new(metrics::Metrics::new()),
    };
    // Each loop is a tokio task of its own, so that slow work in one cannot delay a request.
    let mut loops = JoinSet::new();
    // A second loop keeps one slow clone, or one large suite, from holding up every repository.
    for kind in TaskKind::VARIANTS.iter().chain(&[TaskKind::Plan, TaskKind::Judge, TaskKind::Index]) {
        loops.spawn_on(worker::work_on(*kind, app.clone(), stop.clone()).map(Ok), &app.capacity.workers);
    }
    let periodic = [
        reconciler::reconcile_periodically(app.clone()).boxed(),
        timers::expire_and_schedule(app.clone()).boxed(),
        timers::apply_retention(app.clone()).boxed(),
        inbox::drain_backlog(app.clone()).boxed(),
    ];
    for work in periodic {
        loops.spawn_on(stop.clone().run_until_cancelled_owned(work).map(|_| Ok(())), &app.capacity.workers);
    }
    loops.spawn(answer_requests(listener, app, stop.clone()));
    stop_together(loops, &stop).await
}

async fn answer_requests(listener: TcpListener, app: App, stop: CancellationToken) -> std::io::Result<()> {
    let service = router::router(app).into_make_service_with_connect_info::<SocketAddr>();
    let http = axum::serve(listener, service).with_graceful_shutdown(stop.clone().cancelled_owned());
    tokio::select! {
        result = http.into_future() => result,
        () = async { stop.cancelled().await; tokio::time::sleep(SHUTDOWN_GRACE).await } => Ok(()),
    }
}

/// When one loop ends or panics, the others are stopped. A server without its planner must not look healthy.
async fn stop_together(mut loops: JoinSet<std::io::Result<()>>, stop: &CancellationToken) -> std::io::Result<()> {
    let mut outcome = Ok(());
    while let Some(ended) = loops.join_next().await {
        stop.cancel();
        outcome = outcome.and(ended.unwrap_or_else(|panic| Err(std::io::Error::other(panic))));
    }
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_loop_that_panics_stops_the_others_and_fails_the_server() {
        let (mut loops, stop) = (JoinSet::new(), CancellationToken::new());
        loops.spawn(stop.clone().cancelled_owned().map(Ok));
        loops.spawn(async { panic!("a bug in the planner") });
        let error = stop_together(loops, &stop).await.unwrap_err();
        assert!(error.to_string().contains("a bug in the planner"), "{error}");
    }
}

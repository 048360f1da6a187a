//! Health probes for a supervisor or a load balancer, and the Prometheus endpoint.

use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use axum::extract::{MatchedPath, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use super::{Error, Result};
use crate::App;
use crate::metrics::Labels;

pub(crate) async fn alive() -> &'static str {
    "ok\n"
}

/// Ready means that a delivery could be stored.
pub(crate) async fn ready(State(app): State<App>) -> Result<&'static str> {
    if let Some(cause) = app.store.superseded() {
        return Err(Error::new(StatusCode::SERVICE_UNAVAILABLE, format!("This server is stepping aside: {cause}.")));
    }
    let is_writable = app.store.is_writable().await?;
    is_writable
        .then_some("ok\n")
        .ok_or_else(|| Error::new(StatusCode::SERVICE_UNAVAILABLE, "The database is read-only."))
}

pub(crate) const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// How long a scrape waits for the database. It is well inside Prometheus's time-out.
pub(crate) const DATABASE_TIMEOUT: Duration = Duration::from_secs(3);

/// The metrics read from the database, which are the same on every server: the name, the label and the help text.
pub(crate) const SHARED: [(&str, &str, &str); 7] = [
    ("jobs_queued", "pool", "Jobs that wait for a runner"),
    ("jobs_running", "pool", "Jobs that a runner holds"),
    ("oldest_queued_job_seconds", "pool", "How long the oldest job has waited"),
    ("runners", "pool", "Runners that are connected and take jobs"),
    ("tasks", "kind", "The servers' own work that is waiting or under way"),
    ("failing_tasks", "kind", "Tasks whose last attempt failed"),
    ("waiting_deliveries", "event", "Deliveries that are stored and not yet acted on"),
];

/// Middleware that records each request by its route's pattern, since an address can hold a private name or a code.
pub(crate) async fn observe(State(app): State<App>, request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let started = Instant::now();
    let response = next.run(request).await;
    let (status, seconds) = (response.status().as_u16(), started.elapsed().as_secs_f64());
    tracing::debug!(route, status, seconds, "answered a request");
    let mut labels = vec![("route", route)];
    app.metrics.seconds.get_or_create(&labels).observe(seconds);
    labels.push(("status", status.to_string()));
    app.metrics.requests.get_or_create(&labels).inc();
    response
}

pub(crate) async fn metrics(State(app): State<App>) -> Result<Response> {
    let readings =
        tokio::time::timeout(DATABASE_TIMEOUT, app.store.readings()).await.ok().and_then(std::result::Result::ok);
    let mut registry = Registry::with_prefix("photofinish");
    registry.register("http_requests", "Requests that this server has answered", app.metrics.requests.clone());
    registry.register("http_request_seconds", "How long it took", app.metrics.seconds.clone());
    registry.register("jobs_ended", "Attempts whose end this server has recorded", app.metrics.jobs_ended.clone());
    let is_up = Gauge::<i64>::default();
    is_up.set(readings.is_some().into());
    registry.register("database_up", "Whether the database answers", is_up);
    for (name, label, help) in SHARED {
        let gauges = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        for reading in readings.iter().flatten().filter(|reading| reading.metric == name) {
            gauges.get_or_create(&vec![(label, reading.label.clone())]).set(reading.value);
        }
        registry.register(name, help, gauges);
    }
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).map_err(Error::internal)?;
    Ok(([(CONTENT_TYPE, MEDIA_TYPE)], text).into_response())
}

//! Probes for a supervisor or a load balancer.

use axum::extract::State;
use axum::http::StatusCode;

use crate::App;
use crate::error::{Error, Result};

pub(super) async fn alive() -> &'static str {
    "ok\n"
}

/// Ready means that a delivery could be stored.
pub(super) async fn ready(State(app): State<App>) -> Result<&'static str> {
    let is_writable = app.store.is_writable().await?;
    is_writable
        .then_some("ok\n")
        .ok_or_else(|| Error::new(StatusCode::SERVICE_UNAVAILABLE, "The database is read-only."))
}

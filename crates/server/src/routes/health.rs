//! Probes for a supervisor or a load balancer.

use axum::extract::State;

use crate::App;
use crate::error::Result;

pub(super) async fn alive() -> &'static str {
    "ok\n"
}

/// Ready means that a delivery could be stored.
pub(super) async fn ready(State(app): State<App>) -> Result<&'static str> {
    app.store.ping().await?;
    Ok("ok\n")
}

//! How large a request's body may be.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::EXPECT;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;

use crate::error::Error;

pub(crate) const USUAL_BYTES: usize = 2 << 20;
const DISCARDING_TIME: Duration = Duration::from_secs(5);

/// Middleware for one route. A body that states its length is refused unread.
pub(crate) async fn enforce(State(limit): State<usize>, request: Request, next: Next) -> Response {
    let refusal = || {
        Error::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("The body is too large: the limit here is {} MiB.", limit >> 20),
        )
    };
    if request.body().size_hint().lower() > limit as u64 {
        if !request.headers().contains_key(EXPECT) {
            tokio::spawn(tokio::time::timeout(DISCARDING_TIME, discard(request.into_body())));
        }
        return refusal().into_response();
    }
    let response = next.run(request).await;
    if response.status() == StatusCode::PAYLOAD_TOO_LARGE { refusal().into_response() } else { response }
}

/// A client that is still sending would see a reset in place of the answer.
async fn discard(mut body: Body) {
    while let Some(Ok(_)) = body.frame().await {}
}

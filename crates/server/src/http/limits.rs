//! Refuses requests that are too many or too large before any work is done, and keeps the rest out of deliveries' way.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::{EXPECT, RETRY_AFTER};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, LengthLimitError};
use tokio::task::JoinSet;

use super::{Error, Result};
use crate::App;
use crate::auth::bearer_token;

pub(crate) const USUAL_BYTES: usize = 2 << 20;
const DISCARDING_TIME: Duration = Duration::from_secs(5);

/// Middleware that limits one route's body. A body that states too great a length is refused unread.
pub(crate) async fn limit_body(State(limit): State<usize>, request: Request, next: Next) -> Response {
    let refusal = || {
        let message = format!("The body is too large: the limit here is {} MiB.", limit >> 20);
        Error::new(StatusCode::PAYLOAD_TOO_LARGE, message).into_response()
    };
    if request.body().size_hint().lower() > limit as u64 {
        if !request.headers().contains_key(EXPECT) {
            tokio::spawn(tokio::time::timeout(DISCARDING_TIME, discard(request.into_body())));
        }
        return refusal();
    }
    let response = next.run(request).await;
    if response.status() == StatusCode::PAYLOAD_TOO_LARGE { refusal() } else { response }
}

/// The next piece of a body that has a limit.
pub(crate) async fn next_bytes(body: &mut Body) -> Result<Option<Bytes>> {
    let frame = body.frame().await.transpose().map_err(|error| match error.into_inner().is::<LengthLimitError>() {
        true => Error::new(StatusCode::PAYLOAD_TOO_LARGE, "The body is too large."),
        false => Error::bad_request("The body ended early."),
    })?;
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

/// Drains a refused body. Otherwise a client that is still sending would see a reset in place of the answer.
async fn discard(mut body: Body) {
    while let Some(Ok(_)) = body.frame().await {}
}

/// Neither rate-limited nor handed to the workers: GitHub never retries a delivery, and a refused probe takes the server out of service.
const EXEMPT: [&str; 3] = ["/webhooks/github", "/healthz", "/readyz"];

/// Middleware that moves a request to the workers, unless it is a delivery or a health check.
pub(crate) async fn hand_to_workers(State(app): State<App>, request: Request, next: Next) -> Response {
    if EXEMPT.contains(&request.uri().path()) {
        return next.run(request).await;
    }
    // The set ends the work if the client goes away.
    let mut work = JoinSet::new();
    work.spawn_on(next.run(request), &app.capacity.workers);
    match work.join_next().await {
        Some(Ok(response)) => response,
        failure => {
            Error::internal(format!("its handler ended early: {:?}", failure.and_then(std::result::Result::err)))
                .into_response()
        }
    }
}

/// Middleware that answers 429 when an address exceeds its rate.
pub(crate) async fn limit_rate(
    State(app): State<App>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let token = bearer_token(request.headers());
    let is_exempt = EXEMPT.contains(&request.uri().path())
        || token.is_some_and(|token| app.settings.admin_token.is(token) || app.settings.built_in_token.is(token));
    if let Some(rates) = app.rates.as_ref().filter(|_| !is_exempt) {
        let (rate, limiter) = &rates.limits[usize::from(token.is_some())];
        if limiter.check_key(&sender(peer.ip(), request.headers())).is_err() {
            let message = format!("Too many requests: the limit is {rate} a second from one address.");
            return ([(RETRY_AFTER, "1")], Error::new(StatusCode::TOO_MANY_REQUESTS, message)).into_response();
        }
    }
    next.run(request).await
}

/// The address to rate-limit. A peer on a private network counts as a proxy, which appends to `X-Forwarded-For`.
pub(crate) fn sender(peer: IpAddr, headers: &HeaderMap) -> IpAddr {
    let is_near = match peer.to_canonical() {
        IpAddr::V4(address) => address.is_loopback() || address.is_private(),
        IpAddr::V6(address) => address.is_loopback() || address.is_unique_local(),
    };
    let forwarded = || {
        headers.get_all("x-forwarded-for").iter().next_back()?.to_str().ok()?.rsplit(',').next()?.trim().parse().ok()
    };
    match is_near.then(forwarded).flatten().unwrap_or(peer).to_canonical() {
        // One subscriber has a whole /64.
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

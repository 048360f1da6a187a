//! How many requests one address may send.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::RETRY_AFTER;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use crate::App;
use crate::access::bearer_in;
use crate::error::Error;

/// GitHub never sends a delivery again, and a probe that is refused takes the server out of service.
const EXEMPT: [&str; 3] = ["/webhooks/github", "/healthz", "/readyz"];
const BURST_SECONDS: u32 = 10;
/// A whole fleet can stand behind one address.
const FACTOR_WITH_A_TOKEN: u32 = 20;

pub(crate) struct Rates {
    /// With no token, and with one: the rate, and who has used how much of it.
    limits: [(NonZeroU32, DefaultKeyedRateLimiter<IpAddr>); 2],
}

impl Rates {
    pub fn new(a_second: NonZeroU32) -> Self {
        let times = |rate: NonZeroU32, factor| NonZeroU32::new(rate.get().saturating_mul(factor)).unwrap_or(rate);
        let limit = |rate| (rate, RateLimiter::keyed(Quota::per_second(rate).allow_burst(times(rate, BURST_SECONDS))));
        Self { limits: [a_second, times(a_second, FACTOR_WITH_A_TOKEN)].map(limit) }
    }

    pub fn forget_quiet_addresses(&self) {
        self.limits.iter().for_each(|(_, limiter)| limiter.retain_recent());
    }
}

/// Middleware.
pub(crate) async fn enforce(
    State(app): State<App>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let token = bearer_in(request.headers());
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

/// A peer on a private network is taken for a proxy, which adds its own peer last.
fn sender(peer: IpAddr, headers: &HeaderMap) -> IpAddr {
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

//! How many requests one address may send.

use std::net::IpAddr;
use std::num::NonZeroU32;

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

const BURST_SECONDS: u32 = 10;
/// Requests with a token get a higher limit, since a whole fleet can share one address.
const FACTOR_WITH_A_TOKEN: u32 = 20;

pub(crate) struct Rates {
    /// The rate and its limiter, for requests without a token and then for those with one.
    pub limits: [(NonZeroU32, DefaultKeyedRateLimiter<IpAddr>); 2],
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

//! How long leases last, and the periods derived from that. Expiry is measured by Postgres's clock.

use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct Timings {
    /// A job or a task that has not been renewed for this long goes back to its queue.
    pub lease: Duration,
}

impl Default for Timings {
    fn default() -> Self {
        Self { lease: Duration::from_secs(30) }
    }
}

impl Timings {
    /// The period of a runner's heartbeats, and of the server's checks for expired leases.
    pub fn heartbeat(self) -> Duration {
        self.lease / 15
    }

    /// The period at which a task's lease is renewed.
    pub fn renewal(self) -> Duration {
        self.lease / 6
    }

    /// The pause after a task has failed this often: 2 s, 4 s, 8 s and so on, with the usual lease.
    pub fn back_off(self, attempts: i32) -> Duration {
        self.lease / 30 * (1 << attempts.clamp(0, 20))
    }
}

//! What the tests share: a fake GitHub, throwaway repositories, and the real service as a process.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's helper fails by panicking")]

mod github;
pub mod payloads;
mod repo;
mod service;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use github::{FakeGitHub, PostedStatus};
pub use repo::Repo;
pub use service::{ADMIN_TOKEN, Process, Service, WEBHOOK_SECRET};

/// Long enough for a lease to run out on a loaded machine. It only bounds a failing test.
const PATIENCE: Duration = Duration::from_secs(150);

/// Polls until `probe` gives something.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe().await {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// The Python that `scripts/test` has given pytest and its plugins.
pub fn python() -> PathBuf {
    let python = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join("target/python/bin/python");
    assert!(python.exists(), "{} is missing: run scripts/test once", python.display());
    python
}

/// Whether a process exists, and is not merely waiting to be reaped.
pub fn is_alive(pid: i32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat"))
        .is_ok_and(|stat| !stat.rsplit(')').next().unwrap().starts_with(" Z"))
}

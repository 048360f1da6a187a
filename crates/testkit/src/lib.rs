//! What the tests share: a fake GitHub, throwaway repositories, and the real service as a process.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test's helper fails by panicking")]

mod github;
pub mod payloads;
mod receiver;
mod repo;
mod service;
mod visitor;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use github::world::{PostedStatus, TOKEN as GITHUB_TOKEN};
pub use github::{FakeGitHub, Fault, World};
pub use payloads::WEBHOOK_SECRET;
pub use receiver::Receiver;
pub use repo::Repo;
pub use service::{ADMIN_TOKEN, Process, Service};
pub use visitor::Visitor;

/// How long `eventually` waits. It lets a lease run out on a loaded machine, and only a failing test waits it out.
const TIMEOUT: Duration = Duration::from_secs(150);

/// Shortens the lease, for a test that waits for one to run out. A loaded machine still has time for a heartbeat.
pub const SHORT_LEASE: (&str, &str) = ("PHOTOFINISH_TEST_LEASE", "9s");

/// Polls until `probe` gives something.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe().await {
            return found;
        }
        assert!(started.elapsed() < TIMEOUT, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// The Python in which `scripts/test` has installed pytest and its plugins.
pub fn python() -> PathBuf {
    let python = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join("target/python/bin/python");
    assert!(python.exists(), "{} is missing: run scripts/test once", python.display());
    python
}

/// Adds the paths that [`python`] needs in a sandbox to `PHOTOFINISH_EXPOSE` in `variables`.
pub fn with_python_exposed(variables: &[(&str, &str)]) -> Vec<(String, String)> {
    const EXPOSE: &str = "PHOTOFINISH_EXPOSE";
    let python = python();
    let homes =
        [python.clone(), python.canonicalize().unwrap()].map(|path| path.ancestors().nth(2).unwrap().to_owned());
    let (exposed, others): (Vec<_>, Vec<_>) = variables.iter().copied().partition(|(name, _)| *name == EXPOSE);
    let paths = homes.iter().map(|home| home.to_str().unwrap()).chain(exposed.into_iter().map(|(_, paths)| paths));
    let others = others.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned()));
    others.chain([(EXPOSE.to_owned(), paths.collect::<Vec<_>>().join(","))]).collect()
}

/// The ids of this machine's live processes, sandboxed or not, that have `argument` on their command line.
pub fn processes_with(argument: &str) -> Vec<i32> {
    let ids = std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let has_it = |line: Vec<u8>| line.split(|byte| *byte == 0).any(|word| word == argument.as_bytes());
    ids.filter(|id| std::fs::read(format!("/proc/{id}/cmdline")).is_ok_and(has_it) && is_alive(*id)).collect()
}

/// An argument for `sleep` that no other process has.
pub fn unique_pause() -> String {
    format!("600.{}", fastrand::u64(..))
}

/// A directory that a job's user can write to, and its entry for `PHOTOFINISH_EXPOSE`.
pub fn shared_directory() -> (tempfile::TempDir, String) {
    let directory = tempfile::TempDir::new().unwrap();
    std::fs::set_permissions(directory.path(), std::os::unix::fs::PermissionsExt::from_mode(0o777)).unwrap();
    let entry = format!("{}:rw", directory.path().display());
    (directory, entry)
}

/// Whether a process exists, and is not merely waiting to be reaped.
pub fn is_alive(pid: i32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat"))
        .is_ok_and(|stat| !stat.rsplit(')').next().unwrap().starts_with(" Z"))
}

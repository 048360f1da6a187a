//! Keeps disk space free. A runner whose disk is full would fail every job in the queue, one after another.

use photofinish_engine::cache::Cache;
use photofinish_sandbox::files::free_bytes;

pub const LEAST_FREE_BYTES: u64 = 256 << 20;

/// Empties the cache if that may help. False if the disk is full even so.
pub(crate) async fn make_room(cache: &Cache) -> bool {
    let is_full = || free_bytes(&cache.directory).is_some_and(|free| free < LEAST_FREE_BYTES);
    if is_full() {
        let emptied = Cache { most_bytes: 0, ..cache.clone() };
        let _ = tokio::task::spawn_blocking(move || emptied.trim()).await;
    }
    !is_full()
}

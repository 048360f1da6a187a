//! Shares the server out, so that large inputs cannot hold up deliveries, health checks or other people's pages.

use std::sync::{Arc, LazyLock};

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Enough that the few large tasks which have a turn leave a thread for small ones.
const LEAST_THREADS: usize = 4;

/// The threads for all but deliveries and health checks. They last as long as the process, since the store's
/// connections are tied to them.
static WORKERS: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().map_or(0, usize::from).max(LEAST_THREADS);
    Builder::new_multi_thread().worker_threads(threads).enable_all().build()
});

/// The right to go ahead, until it is dropped.
pub(crate) type Turn = Option<OwnedSemaphorePermit>;

/// A line in which one kind of work waits.
pub(crate) struct Line(Arc<Semaphore>);

impl Line {
    fn new(at_once: usize) -> Self {
        Self(Arc::new(Semaphore::new(at_once)))
    }

    pub async fn turn(&self) -> Turn {
        Arc::clone(&self.0).acquire_owned().await.ok()
    }
}

pub(crate) struct Capacity {
    pub workers: Handle,
    /// Reading a comparison. Viewers wait here, so that they never use up the database's connections.
    pub views: Line,
    /// Requests that read all of a large run or comparison.
    pub large_reads: Line,
    /// Parsing and storing large bodies.
    pub large_bodies: Line,
    /// Large answers that wait in a temporary file for their reader.
    pub downloads: Line,
}

impl Capacity {
    pub fn new() -> std::io::Result<Self> {
        let workers = WORKERS.as_ref().map_err(std::io::Error::other)?.handle().clone();
        let [views, large_reads, large_bodies, downloads] = [3, 1, 2, 8].map(Line::new);
        Ok(Self { workers, views, large_reads, large_bodies, downloads })
    }
}

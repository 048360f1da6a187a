//! How a running server learns that it must step aside.

use tokio::time::{sleep, timeout};

use super::fence::by_notice;
use crate::{Store, Superseded};

impl Store {
    /// Set once this server has found that it must step aside.
    pub fn superseded(&self) -> Option<Superseded> {
        *self.fence.superseded.borrow()
    }

    /// Returns when this server must step aside. A database that is down is no reason to.
    pub async fn until_superseded(&self) -> Superseded {
        loop {
            let look = async { by_notice(&mut *self.inbox_pool.acquire().await?, self.fence.version).await };
            if let Ok(Ok(Some(cause))) = timeout(self.timings.renewal(), look).await {
                self.fence.superseded.send_replace(Some(cause));
            }
            if let Some(cause) = self.superseded() {
                return cause;
            }
            sleep(self.timings.heartbeat()).await;
        }
    }
}
